// Building, linking, binaries, the cache and kernels.
#include <fstream>

#include "tests/platform/harness.h"

namespace clocl::test {
namespace {

cl_program from_source(const Context& context, const char* source) {
  return create(clCreateProgramWithSource, context.get(), 1, &source, nullptr);
}

void expect_adds(const Context& context, const Kernel& add) {
  for (const Device& device : context.devices()) {
    const Buffer buffer(context, iota(1024));
    add({device, {1024}}, buffer, 3);
    EXPECT_EQ(buffer.read(), iota(1024, 3)) << device.name();
  }
}

TEST(Programs, ABuildErrorComesWithEveryDevicesLog) {
  const Context context(kRealDevices);
  cl_program program = from_source(context, "kernel void broken() { undeclared = 1; }");
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  for (const Device& device : context.devices()) {
    EXPECT_EQ(info<cl_build_status>(clGetProgramBuildInfo, program, device.id(), CL_PROGRAM_BUILD_STATUS),
              CL_BUILD_ERROR);
    EXPECT_THAT(text_info(clGetProgramBuildInfo, program, device.id(), CL_PROGRAM_BUILD_LOG), HasSubstr("undeclared"));
  }
  EXPECT_EQ(rejection([&] { Kernel(program, "broken"); }).first, CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_CL(clReleaseProgram(program));
}

TEST(Programs, AKernelWithoutParametersDoesNotBreakItsProgram) {
  const Context context(kRealDevices);
  const Program program(context, kAddAndSum + "kernel void nothing() {}");
  expect_adds(context, program.kernel("add"));
  for (const Device& device : context.devices()) program.kernel("nothing")({device, {1}}).wait();
}

TEST(Programs, CompilesWithHeadersAndLinks) {
  const Context context(kRealDevices + " AND name != oclgrind");
  cl_program header = from_source(context, "int plus(int a, int b);");
  const char* header_name = "plus.h";
  const cl_program parts[] = {
      from_source(context, "int plus(int a, int b) { return a + b; } kernel void nothing() {}"),
      from_source(context,
                  "#include \"plus.h\"\n"
                  "kernel void add(global int* to, int n) { to += get_global_id(0); *to = plus(*to, n); }")};
  for (cl_program part : parts)
    ASSERT_CL(clCompileProgram(part, 0, nullptr, "", 1, &header, &header_name, nullptr, nullptr));
  cl_program linked = create(clLinkProgram, context.get(), 0, nullptr, "", 2, parts, nullptr, nullptr);
  expect_adds(context, Kernel(linked, "add"));
  for (cl_program program : {header, parts[0], parts[1], linked}) EXPECT_CL(clReleaseProgram(program));
}

TEST(Programs, BinariesRunAgainAndDamagedOnesAreRefused) {
  const Rig rig(kRealDevices);
  std::vector<cl_device_id> devices;
  for (const Device& device : rig.context.devices()) devices.push_back(device.id());
  const auto sizes = info<std::array<size_t, 16>>(clGetProgramInfo, rig.program.get(), CL_PROGRAM_BINARY_SIZES);
  std::vector<std::vector<unsigned char>> binaries(devices.size());
  std::vector<const unsigned char*> pointers;
  for (size_t i = 0; i < devices.size(); ++i) {
    binaries[i].resize(sizes[i]);
    pointers.push_back(binaries[i].data());
  }
  ASSERT_CL(clGetProgramInfo(rig.program.get(), CL_PROGRAM_BINARIES, pointers.size() * sizeof(void*), pointers.data(),
                             nullptr));
  const auto load = [&] {
    return create(clCreateProgramWithBinary, rig.context.get(), devices.size(), devices.data(), sizes.data(),
                  pointers.data(), nullptr);
  };
  for (const bool built : {true, false}) {
    cl_program program = load();
    EXPECT_CL(built ? clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr) : CL_SUCCESS);
    expect_adds(rig.context, Kernel(program, "add"));
    EXPECT_CL(clReleaseProgram(program));
  }
  binaries[0][sizes[0] / 2] ^= 1;
  EXPECT_THAT(rejection(load), ::testing::Pair(CL_INVALID_BINARY, HasSubstr("damaged")));
}

TEST(Programs, DescribesKernelsAndArguments) {
  const Context context(kPocl);
  const std::string source = "__attribute__((reqd_work_group_size(2,1,1))) kernel void k(global const float* in) {}";
  const Kernel kernel = Program(context, source, "-cl-kernel-arg-info").kernel("k");
  EXPECT_EQ(text_info(clGetKernelInfo, kernel.get(), CL_KERNEL_ATTRIBUTES), "reqd_work_group_size(2,1,1)");
  EXPECT_EQ(text_info(clGetKernelArgInfo, kernel.get(), 0, CL_KERNEL_ARG_NAME), "in");
  EXPECT_EQ(text_info(clGetKernelArgInfo, kernel.get(), 0, CL_KERNEL_ARG_TYPE_NAME), "float*");
  EXPECT_THAT(rejection([] { text_info(clGetKernelArgInfo, Rig(kOneFake).add.get(), 0, CL_KERNEL_ARG_NAME); }),
              ::testing::Pair(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, HasSubstr("-cl-kernel-arg-info")));
}

TEST(Programs, ACloneStartsWithTheSameArgumentsAndThenHasItsOwn) {
  const Rig rig(kOneFake);
  const Buffer buffer(rig.context, Ints(4));
  rig.add({rig[0], {4}}, buffer, 1);
  cl_kernel clone = create(clCloneKernel, rig.add.get());
  rig.add({rig[0], {4}}, buffer, 10);
  const size_t count = 4;
  ASSERT_CL(clEnqueueNDRangeKernel(rig.queue(), clone, 1, nullptr, &count, nullptr, 0, nullptr, nullptr));
  EXPECT_THAT(buffer.read(), Each(12));
  EXPECT_CL(clReleaseKernel(clone));
}

void expect_compilations(
    size_t count, const std::string& source, const std::string& options = "",
    const std::function<void()>& first = [] {}) {
  in_new_process({{"CLOCL_CACHE_DIR", scratch() / "cache"}}, [&] {
    first();
    const Context context(kOneFake);
    expect_adds(context, Program(context, source, options).kernel("add"));
    EXPECT_EQ(fake().devices[0].builds, count) << source << " " << options;
  });
}

TEST(Programs, TheCacheServesTheSameSourceAndOptionsInALaterProcess) {
  expect_compilations(1, "one");
  expect_compilations(0, "one");
  expect_compilations(1, "two");
  expect_compilations(1, "one", "-DX");
  expect_compilations(1, "one", "", [] { setenv("CLOCL_CACHE", "0", 1); });
}

TEST(Programs, TheCacheLeavesOutSourcesThatReadFiles) {
  for (const char* source : {"# include <a.h>", "#inc\\\nlude <a.h>", "#/*\n*/include <a.h>"}) {
    for (int run = 0; run < 2; ++run) expect_compilations(1, source);
  }
}

TEST(Programs, ADamagedOrUnwritableCacheCostsOnlyTime) {
  expect_compilations(1, "one");
  expect_compilations(1, "one", "", [] {
    for (const auto& entry : std::filesystem::directory_iterator(scratch() / "cache")) resize_file(entry, 40);
  });
  expect_compilations(0, "one");
  expect_compilations(1, "one", "", [] { setenv("CLOCL_CACHE_DIR", "/dev/null/cache", 1); });
}

}  // namespace
}  // namespace clocl::test
