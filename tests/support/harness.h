// Runs a piece of code as an offloaded program and returns what it reports.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "offloader/launch/statistics.h"
#include "tests/support/nests.h"

namespace clocl::test {

constexpr int64_t kCount = 10000;
constexpr int64_t kBytes = kCount * sizeof(double);

struct Outcome {
  int status = -1;  // the exit status, or 128 plus a signal
  std::string output;
  std::string errors;
  launch::Statistics statistics;
  std::string trace;

  const launch::NestStatistics& operator[](const std::string& id) const { return statistics.nests.at(id); }
};

struct Offloaded {
  launch::Placement placement = standard_placement();
  // Without zero copy, data that is not brought back is seen to be stale.
  std::map<std::string, std::string> environment = {{"CLOCL_OFFLOAD_ZERO_COPY", "0"}};
  int flags = 0;
  bool statistics = true;
  bool traced = false;

  // `body` runs in a child process. Its failed expectations make the status 1.
  Outcome attempt(const std::function<void()>& body) const;
  // Expects status 0.
  Outcome run(const std::function<void()>& body) const;
};

// 0, 1, 2 and so on, in a heap block.
std::vector<double> ramp(int64_t count = kCount);
// Memory that the library does not know, likewise filled.
double* mapped_ramp(int64_t count = kCount);
// Whether a[i] == i + offset, with no notice.
testing::AssertionResult is_ramp(const double* a, double offset, int64_t count = kCount);

inline auto fell_back(const std::string& reason, int64_t times = 1) {
  return testing::Field(&launch::NestStatistics::fallbacks, testing::ElementsAre(testing::Pair(reason, times)));
}

}  // namespace clocl::test
