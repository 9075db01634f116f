#include "tests/support/harness.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <sstream>

namespace clocl::test {
namespace {

std::string file_text(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

}  // namespace

Outcome Offloaded::attempt(const std::function<void()>& body) const {
  std::string folder = testing::TempDir() + "clocl-support-XXXXXX";
  EXPECT_NE(mkdtemp(folder.data()), nullptr);
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    if (!std::freopen((folder + "/out").c_str(), "w", stdout) ||
        !std::freopen((folder + "/err").c_str(), "w", stderr)) {
      _exit(2);
    }
    for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
    if (statistics) setenv(launch::kStatisticsVariable, (folder + "/statistics").c_str(), 1);
    if (traced) setenv("CLOCL_TRACE", (folder + "/trace").c_str(), 1);
    start(placement, flags);
    body();
    std::exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  Outcome outcome{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), file_text(folder + "/out"),
                  file_text(folder + "/err")};
  if (const std::string json = file_text(folder + "/statistics"); !json.empty()) {
    outcome.statistics = launch::statistics_from_json(json);
  }
  outcome.trace = file_text(folder + "/trace");
  std::filesystem::remove_all(folder);
  return outcome;
}

Outcome Offloaded::run(const std::function<void()>& body) const {
  Outcome outcome = attempt(body);
  EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors << outcome.statistics.device_error;
  return outcome;
}

std::vector<double> ramp(int64_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0.0);
  return values;
}

double* mapped_ramp(int64_t count) {
  auto* values = static_cast<double*>(
      mmap(nullptr, count * sizeof(double), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::iota(values, values + count, 0.0);
  return values;
}

testing::AssertionResult is_ramp(const double* a, double offset, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    if (a[i] != static_cast<double>(i) + offset) return testing::AssertionFailure() << "[" << i << "] is " << a[i];
  }
  return testing::AssertionSuccess();
}

}  // namespace clocl::test
