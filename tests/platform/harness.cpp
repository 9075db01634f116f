#include "tests/platform/harness.h"

#include <dlfcn.h>

#include <numeric>
#include <thread>

#include "devices/opencl/registry.h"

namespace clocl::test {
namespace {

constexpr const char* kInherited = "CLOCL_TEST_ENVIRONMENT";

class PlatformEnvironment : public ::testing::Environment {
  void SetUp() override {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    if (is_new_process()) return;
    std::string vendors = kFakeLibrary + ":";
    for (const std::string& library : devices::opencl::registered_libraries()) vendors += library + ":";
    const test::Environment defaults = {{kInherited, "1"},
                                        {"CLOCL_VENDORS", vendors + OCLGRIND_ICD},
                                        {"OCL_ICD_VENDORS", kLibrary},
                                        {"OCL_ICD_FILENAMES", kLibrary},
                                        {"CLOCL_DEVICES", ""},
                                        {"CLOCL_CACHE_DIR", CLOCL_BUILD_DIR "/tests/cache/clocl"},
                                        {"POCL_CACHE_DIR", CLOCL_BUILD_DIR "/tests/cache/pocl"},
                                        {"POCL_DEVICES", "pthread pthread"}};
    for (const auto& [name, value] : defaults) setenv(name.c_str(), value.c_str(), 1);
  }
};

const auto* const platform_environment = ::testing::AddGlobalTestEnvironment(new PlatformEnvironment);

// GoogleTest is silent in the new process.
[[noreturn]] void run_and_exit(const Environment& environment, const std::function<void()>& body) {
  for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
  try {
    body();
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
  const ::testing::TestResult& result = *::testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
  std::exit(result.Failed() ? 1 : 0);
}

}  // namespace

bool is_new_process() {
  static const bool inherited = std::getenv(kInherited) != nullptr;
  return inherited;
}

FakeDriverState& fake() {
  static void* const lookup = dlsym(dlopen(kFakeLibrary.c_str(), RTLD_NOW), "clGetExtensionFunctionAddress");
  return *static_cast<FakeDriverState*>(reinterpret_cast<void* (*)(const char*)>(lookup)("state"));
}

std::filesystem::path scratch() {
  static std::filesystem::path emptied;
  const std::filesystem::path folder = std::filesystem::path(CLOCL_BUILD_DIR) / "tests" / "scratch" /
                                       ::testing::UnitTest::GetInstance()->current_test_info()->name();
  if (!is_new_process() && std::exchange(emptied, folder) != folder) remove_all(folder);
  create_directories(folder);
  return folder;
}

void in_new_process(const Environment& environment, const std::function<void()>& body, const std::string& errors) {
  EXPECT_EXIT(run_and_exit(environment, body), ::testing::ExitedWithCode(0), errors);
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

Ints iota(size_t size, cl_int first) {
  Ints values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

cl_int status_of(const Event& event) {
  return info<cl_int>(clGetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS);
}

Event user_event(const Context& context) { return Event(create(clCreateUserEvent, context.get())); }

std::pair<cl_int, std::string> rejection(const std::function<void()>& action) try {
  action();
  return {CL_SUCCESS, ""};
} catch (const Error& error) {
  return {error.status, error.what()};
}

cl_int Rig::add_to(cl_command_queue on, cl_mem memory, size_t count, cl_int value) const {
  detail::check(clSetKernelArg(add.get(), 0, sizeof(cl_mem), &memory));
  detail::check(clSetKernelArg(add.get(), 1, sizeof value, &value));
  return clEnqueueNDRangeKernel(on, add.get(), 1, nullptr, &count, nullptr, 0, nullptr, nullptr);
}

}  // namespace clocl::test

// For builds with AddressSanitizer: PoCL's compiler leaks, and Oclgrind deletes images as if they were buffers.
extern "C" __attribute__((visibility("default"))) const char* __lsan_default_suppressions() {
  return "leak:libLLVM\nleak:libpocl\n";
}
extern "C" __attribute__((visibility("default"))) const char* __asan_default_options() {
  return "new_delete_type_mismatch=0:print_suppressions=0";
}
