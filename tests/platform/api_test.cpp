// Rejected calls and optional features.
#include "tests/platform/harness.h"

namespace clocl::test {
namespace {

// `call` returns a status, or throws.
#define EXPECT_REJECTED(call, status, reason) \
  EXPECT_THAT(rejection([&] { check_result(call); }), ::testing::Pair(status, HasSubstr(reason)))

void check_result(cl_int status) { detail::check(status); }
void check_result(const void*) {}

TEST(Api, ARejectedCallExplainsItselfToTheContextsCallback) {
  const Rig rig(kOneFake), other(kOneFake);
  const Buffer<char> buffer(rig.context, 4096), foreign(other.context, 16);
  cl_context context = rig.context.get();
  cl_command_queue queue = rig.queue();
  cl_mem memory = buffer.get();
  cl_kernel kernel = rig.add.get();
  char host[64] = "";
  const size_t ten = 10, three = 3;
  const cl_buffer_region misaligned{4, 4};

  EXPECT_REJECTED(clEnqueueReadBuffer(queue, memory, CL_TRUE, 4096, 64, host, 0, nullptr, nullptr), CL_INVALID_VALUE,
                  "clEnqueueReadBuffer returned CL_INVALID_VALUE: offset 4096 + size 64 exceeds a 4096-byte buffer");
  EXPECT_REJECTED(clEnqueueReadBuffer(queue, memory, CL_TRUE, SIZE_MAX, 2, host, 0, nullptr, nullptr), CL_INVALID_VALUE,
                  "exceeds");
  EXPECT_REJECTED(clEnqueueReadBuffer(queue, foreign.get(), CL_TRUE, 0, 1, host, 0, nullptr, nullptr),
                  CL_INVALID_CONTEXT, "different contexts");
  EXPECT_REJECTED(
      clEnqueueReadBuffer(queue, reinterpret_cast<cl_mem>(kernel), CL_TRUE, 0, 1, host, 0, nullptr, nullptr),
      CL_INVALID_MEM_OBJECT, "not a memory object");
  EXPECT_REJECTED(clEnqueueMarkerWithWaitList(queue, 1, nullptr, nullptr), CL_INVALID_EVENT_WAIT_LIST,
                  "its length is 1");
  EXPECT_REJECTED(clEnqueueCopyBuffer(queue, memory, memory, 0, 8, 16, 0, nullptr, nullptr), CL_MEM_COPY_OVERLAP,
                  "overlap");
  EXPECT_REJECTED(clEnqueueFillBuffer(queue, memory, host, 3, 0, 9, 0, nullptr, nullptr), CL_INVALID_VALUE, "pattern");
  EXPECT_REJECTED(clEnqueueUnmapMemObject(queue, memory, host, 0, nullptr, nullptr), CL_INVALID_VALUE, "not a mapping");
  EXPECT_REJECTED(create(clCreateBuffer, context, 0, SIZE_MAX, nullptr), CL_INVALID_BUFFER_SIZE, "no device");
  EXPECT_REJECTED(create(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 4, nullptr), CL_INVALID_HOST_PTR,
                  "host pointer");
  EXPECT_REJECTED(create(clCreateSubBuffer, memory, 0, CL_BUFFER_CREATE_TYPE_REGION, &misaligned),
                  CL_MISALIGNED_SUB_BUFFER_OFFSET, "origin 4");
  EXPECT_REJECTED(create(clCreateKernel, rig.program.get(), "ad"), CL_INVALID_KERNEL_NAME, "it has: add sum");
  EXPECT_REJECTED(clBuildProgram(rig.program.get(), 0, nullptr, "", nullptr, nullptr), CL_INVALID_OPERATION,
                  "kernels are attached");
  EXPECT_REJECTED(clSetKernelArg(kernel, 2, 4, host), CL_INVALID_ARG_INDEX, "add has 2 arguments");
  EXPECT_REJECTED(clSetKernelArg(kernel, 0, 4, host), CL_INVALID_ARG_SIZE, "is a memory object");
  EXPECT_REJECTED(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &ten, nullptr, 0, nullptr, nullptr),
                  CL_INVALID_KERNEL_ARGS, "argument 0 of add has not been set");
  EXPECT_REJECTED(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &ten, &three, 0, nullptr, nullptr),
                  CL_INVALID_WORK_GROUP_SIZE, "3 does not divide global size 10");
  EXPECT_REJECTED(clGetMemObjectInfo(memory, CL_MEM_SIZE, 1, host, nullptr), CL_INVALID_VALUE, "needs 8 bytes");
}

TEST(Api, TheLogSettingExplainsOnStandardError) {
  const auto misuse = [] { rejection([] { Buffer<char>(Context(kOneFake), 0); }); };
  in_new_process({{"CLOCL_LOG", "1"}}, misuse,
                 "clocl: clCreateBuffer returned CL_INVALID_BUFFER_SIZE: a buffer cannot be empty");
  in_new_process({{"CLOCL_LOG", ""}, {"CLOCL_VENDORS", kFakeLibrary}}, misuse, "^$");
}

// PoCL ends the process on some of them.
TEST(Api, UnsupportedQueuePropertiesNeverReachADriver) {
  const Context context(kPocl);
  const auto queue_with = [&](cl_queue_properties name, cl_queue_properties value) {
    const cl_queue_properties list[] = {name, value, 0};
    return create(clCreateCommandQueueWithProperties, context.get(), context.devices()[0].id(), list);
  };
  EXPECT_REJECTED(queue_with(CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                  CL_INVALID_QUEUE_PROPERTIES, "not supported");
  EXPECT_REJECTED(queue_with(CL_QUEUE_PROPERTIES, 1 << 20), CL_INVALID_VALUE, "not queue properties");
  EXPECT_REJECTED(queue_with(CL_QUEUE_SIZE, 64), CL_INVALID_VALUE, "has a size");
}

TEST(Api, OptionalFeaturesAreAbsentInQueriesAndCallsAlike) {
  const Context context("SELECT ALL");
  for (const Device& device : context.devices()) {
    for (const cl_device_info name :
         {CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, CL_DEVICE_PIPE_SUPPORT,
          CL_DEVICE_MAX_PIPE_ARGS, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, CL_DEVICE_IL_VERSION}) {
      EXPECT_EQ(info<cl_ulong>(clGetDeviceInfo, device.id(), name), 0) << device.name() << " " << name;
    }
    EXPECT_THAT(text_info(clGetDeviceInfo, device.id(), CL_DEVICE_VERSION), ::testing::StartsWith("OpenCL 3.0 "));
    EXPECT_THAT(text_info(clGetDeviceInfo, device.id(), CL_DEVICE_EXTENSIONS),
                ::testing::Not(::testing::ContainsRegex("spir|il_program|command_buffer")));
  }
  EXPECT_EQ(clSVMAlloc(context.get(), CL_MEM_READ_WRITE, 64, 0), nullptr);
  EXPECT_REJECTED(create(clCreatePipe, context.get(), 0, 4, 4, nullptr), CL_INVALID_OPERATION, "optional feature");
  EXPECT_REJECTED(create(clCreateProgramWithIL, context.get(), "il", 2), CL_INVALID_OPERATION, "optional feature");
}

}  // namespace
}  // namespace clocl::test
