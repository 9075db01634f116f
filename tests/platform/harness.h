// The platform as applications see it: through the system's ICD loader.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <clocl/clocl.hpp>
#include <filesystem>
#include <functional>
#include <map>

#include "tests/platform/fake_driver.h"

#define ASSERT_CL(call) ASSERT_EQ((call), CL_SUCCESS)
#define EXPECT_CL(call) EXPECT_EQ((call), CL_SUCCESS)

namespace clocl::test {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Ints = std::vector<cl_int>;
using Environment = std::map<std::string, std::string>;

inline const std::string kLibrary = CLOCL_BUILD_DIR "/lib/libclocl.so";
inline const std::string kFakeLibrary = CLOCL_BUILD_DIR "/tests/lib/libfake_driver.so";

// Unless a test says otherwise, the platform has the fake driver's devices, the machine's (PoCL's twice) and
// Oclgrind's.
inline const std::string kTwoFakes = "SELECT TOP 2 WHERE vendor = fake";
inline const std::string kOneFake = "SELECT TOP 1 WHERE vendor = fake";
inline const std::string kRealDevices = "vendor != fake";
inline const std::string kPocl = "SELECT TOP 1 WHERE type = cpu AND name != oclgrind";

// The kernels that the fake driver has, for real ones.
inline const std::string kAddAndSum = R"(
kernel void add(global uint* to, int value) { to[get_global_id(0)] += value; }
kernel void sum(global uint* to, global const uint* from) { to[get_global_id(0)] += from[get_global_id(0)]; })";

FakeDriverState& fake();

// An empty folder that belongs to the current test, also in the processes that it starts.
std::filesystem::path scratch();

// The platform reads its settings once, so a test with its own runs `body` in a new process. That process repeats the
// test up to this call, except for earlier calls. Its standard error must match the regular expression `errors`.
void in_new_process(const Environment& environment, const std::function<void()>& body, const std::string& errors = "");

bool is_new_process();

// Whether `condition` comes true within a minute.
bool eventually(const std::function<bool()>& condition);

Ints iota(size_t size, cl_int first = 0);
cl_int status_of(const Event& event);
Event user_event(const Context& context);
// The status and the message of the Error that `action` throws.
std::pair<cl_int, std::string> rejection(const std::function<void()>& action);

// Calls a function that returns an object and takes a pointer to its status last.
template <class Function, class... Arguments>
auto create(Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto object = function(arguments..., &status);
  detail::check(status);
  return object;
}

template <class T, class Function, class... Arguments>
T info(Function function, Arguments... arguments) {
  T value{};
  detail::check(function(arguments..., sizeof(T), &value, nullptr));
  return value;
}

template <class Function, class... Arguments>
std::string text_info(Function function, Arguments... arguments) {
  return info<std::array<char, 4096>>(function, arguments...).data();
}

// A context with `add` and `sum`.
struct Rig {
  explicit Rig(const std::string& query) : context(query) {}

  const Device& operator[](size_t index) const { return context.devices().at(index); }
  cl_command_queue queue(size_t index = 0) const { return (*this)[index].get(); }
  // Launches `add` on an OpenCL object, without an event.
  cl_int add_to(cl_command_queue on, cl_mem memory, size_t count, cl_int value) const;

  Context context;
  Program program{context, kAddAndSum};
  Kernel add = program.kernel("add");
  Kernel sum = program.kernel("sum");
};

}  // namespace clocl::test
