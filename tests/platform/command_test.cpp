// Rectangles, fills, images and native kernels, each written on one device and read on the next.
#include "tests/platform/harness.h"

namespace clocl::test {
namespace {

using Triple = std::array<size_t, 3>;

void for_each_pair(const Context& context, const std::function<void(const Device&, const Device&)>& body) {
  const auto& devices = context.devices();
  for (size_t i = 0; i < devices.size(); ++i) {
    const Device& next = devices[(i + 1) % devices.size()];
    SCOPED_TRACE(devices[i].name() + " then " + next.name());
    body(devices[i], next);
  }
}

TEST(Commands, ARectangleLeavesTheBytesBetweenItsRows) {
  const Context context(kRealDevices);
  for_each_pair(context, [&](const Device& first, const Device& second) {
    const Buffer<char> buffer(context, 16);
    ASSERT_CL(clEnqueueFillBuffer(first.get(), buffer.get(), ".-", 2, 0, 16, 0, nullptr, nullptr));
    context.finish();
    const Triple origin{}, inside{1, 0, 0}, below{2, 2, 0}, region{2, 2, 1};
    ASSERT_CL(clEnqueueWriteBufferRect(second.get(), buffer.get(), CL_TRUE, inside.data(), origin.data(), region.data(),
                                       4, 0, 0, 0, "abcd", 0, nullptr, nullptr));
    ASSERT_CL(clEnqueueCopyBufferRect(first.get(), buffer.get(), buffer.get(), inside.data(), below.data(),
                                      region.data(), 4, 0, 4, 0, 0, nullptr, nullptr));
    EXPECT_EQ(std::string(buffer.read().data(), 16), ".ab-.cd-.-ab.-cd");
    std::string corner(4, ' ');
    ASSERT_CL(clEnqueueReadBufferRect(second.get(), buffer.get(), CL_TRUE, origin.data(), origin.data(), region.data(),
                                      4, 0, 0, 0, corner.data(), 0, nullptr, nullptr));
    EXPECT_EQ(corner, ".a.c");
  });
}

TEST(Commands, ImagesAndSamplersWorkAcrossDevices) {
  const Context context(kRealDevices);
  const Kernel sample = Program(context, R"(
      kernel void sample(read_only image2d_t image, sampler_t sampler, global int* out) {
        out[get_global_id(0)] = read_imagei(image, sampler, (int2)(get_global_id(0), 1)).x;
      })")
                            .kernel("sample");
  cl_sampler sampler = create(clCreateSampler, context.get(), CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
  for_each_pair(context, [&](const Device& first, const Device& second) {
    const cl_image_format format{CL_RGBA, CL_SIGNED_INT32};
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, 3, 2};
    Ints pixels = iota(3 * 2 * 4);
    cl_mem image = create(clCreateImage, context.get(), CL_MEM_COPY_HOST_PTR, &format, &shape, pixels.data());
    const Triple origin{1, 1, 0}, region{1, 1, 1};
    const cl_int colour[] = {-1, -2, -3, -4};
    ASSERT_CL(clEnqueueFillImage(first.get(), image, colour, origin.data(), region.data(), 0, nullptr, nullptr));
    context.finish();

    const Buffer<cl_int> out(context, 4);
    ASSERT_CL(clSetKernelArg(sample.get(), 0, sizeof(cl_mem), &image));
    ASSERT_CL(clSetKernelArg(sample.get(), 1, sizeof(cl_sampler), &sampler));
    cl_mem memory = out.get();
    ASSERT_CL(clSetKernelArg(sample.get(), 2, sizeof(cl_mem), &memory));
    const size_t count = 4;
    ASSERT_CL(clEnqueueNDRangeKernel(second.get(), sample.get(), 1, nullptr, &count, nullptr, 0, nullptr, nullptr));
    EXPECT_THAT(out.read(), ElementsAre(12, -1, 20, 20));

    size_t pitch = 0;
    void* mapped = create(clEnqueueMapImage, second.get(), image, CL_TRUE, CL_MAP_READ, origin.data(), region.data(),
                          &pitch, nullptr, 0, nullptr, nullptr);
    EXPECT_EQ(static_cast<cl_int*>(mapped)[3], -4);
    EXPECT_CL(clEnqueueUnmapMemObject(second.get(), image, mapped, 0, nullptr, nullptr));
    EXPECT_CL(clReleaseMemObject(image));
  });
  EXPECT_CL(clReleaseSampler(sampler));
}

TEST(Commands, ANativeKernelSeesWhatAGpuWrote) {
  const Rig rig("name = fake-0 OR (type = cpu AND name != oclgrind)");
  const Buffer buffer(rig.context, Ints{20});
  const Event written = rig.add({rig[0], {1}}, buffer, 1);
  cl_event after = written.get();
  cl_mem memory = buffer.get(), arguments = memory;
  const void* place = &arguments;
  const auto twice = [](void* pointer) { **static_cast<cl_int**>(pointer) *= 2; };
  ASSERT_CL(
      clEnqueueNativeKernel(rig.queue(1), twice, &arguments, sizeof(cl_mem), 1, &memory, &place, 1, &after, nullptr));
  EXPECT_THAT(buffer.read(), ElementsAre(42));
}

}  // namespace
}  // namespace clocl::test
