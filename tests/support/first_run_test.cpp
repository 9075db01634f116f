// What is done ahead of a run or beside it: kernels for usual sizes, the warm-up, and transfers on a second queue.
#include <regex>

#include "tests/support/harness.h"

namespace clocl::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

constexpr int64_t kLargeCount = 300'000;
constexpr int64_t kLargeBytes = kLargeCount * sizeof(double);

// Only `bump`, in groups of one work-item, as a CPU's kernels are.
Offloaded bump_alone(int64_t usual_count) {
  Offloaded program{.traced = true};
  std::erase_if(program.placement.nests, [](const auto& nest) { return nest.first != "bump"; });
  launch::Routine& routine = program.placement.nests["bump"].routine;
  routine.inputs[0].usual = usual_count;
  routine.work = routine.steps[0].groups[0] = launch::Formula::slot(0);
  routine.steps[0].group_size = {1};
  return program;
}

// The queue of each event with this name and category, in the order of their starts.
std::vector<std::string> queues_of(const Outcome& outcome, const std::string& name, const std::string& category) {
  const std::regex event(R"("name":")" + name + R"(","cat":")" + category + R"(".*?"tid":(\d+))");
  return {std::sregex_token_iterator(outcome.trace.begin(), outcome.trace.end(), event, 1), {}};
}

TEST(UsualSizes, OtherSizesGetTheGeneralKernels) {
  const Outcome outcome = bump_alone(100).run([] {
    std::vector<double> a = ramp();
    for (const int64_t count : {100, 200, 100, 50}) EXPECT_TRUE(bump(a.data(), count));
    clocl_everything(CLOCL_READ);
    EXPECT_THAT((std::vector{a[49], a[50], a[100], a[200]}), ElementsAre(53, 53, 101, 200));
  });
  EXPECT_THAT(outcome["bump"].steady_inputs, ElementsAre());
}

TEST(UsualSizes, SteadyInputsAreReported) {
  const Outcome outcome = Offloaded().run([] {
    const std::vector<double> a = ramp();
    double total = 0;
    EXPECT_TRUE(sum(total, a.data(), 30) && sum(total, a.data(), 30));
  });
  EXPECT_THAT(outcome["sum"].steady_inputs, ElementsAre(Pair("n", 30)));
}

TEST(UsualSizes, AShortRunOfAnotherSizeWaitsForNoBuild) {
  Offloaded program = bump_alone(100);
  program.placement.start_before_main = true;
  program.placement.startup_seconds = 1e-5;
  program.run([] {
    std::vector<double> a = ramp();
    EXPECT_TRUE(bump(a.data(), 100));
    EXPECT_FALSE(bump(a.data(), 2000));
    EXPECT_TRUE(bump(a.data(), 2000));
    EXPECT_TRUE(bump(a.data(), 10));
  });
}

TEST(WarmUp, LoadsKernelsAndTouchesNoData) {
  Offloaded program = bump_alone(kLargeCount);
  program.placement.start_before_main = true;
  const Outcome outcome = program.run([] {
    std::vector<double> a = ramp(kLargeCount);
    EXPECT_TRUE(bump(a.data(), kLargeCount));
    clocl_everything(CLOCL_READ);
    EXPECT_TRUE(is_ramp(a.data(), 1, kLargeCount));
  });
  EXPECT_EQ(queues_of(outcome, "bump", "warm-up").size(), 1);
  EXPECT_EQ(queues_of(outcome, "bump", "kernel").size(), 1);
  EXPECT_EQ(queues_of(outcome, "upload", "transfer").size(), 1);
  EXPECT_EQ(outcome["bump"].launches, 1);
  EXPECT_EQ(outcome.statistics.bytes_to_device, kLargeBytes);
}

void bump_two_large_arrays() {
  std::vector<double> a = ramp(kLargeCount);
  std::vector<double> b = ramp(kLargeCount);
  EXPECT_TRUE(bump(a.data(), kLargeCount) && bump(b.data(), kLargeCount) && bump(b.data(), kLargeCount));
  clocl_everything(CLOCL_WRITE);
  EXPECT_TRUE(is_ramp(a.data(), 1, kLargeCount));
  EXPECT_TRUE(is_ramp(b.data(), 2, kLargeCount));
}

TEST(Overlap, TransfersPassKernelsThatDoNotUseTheirArray) {
  const Outcome outcome = Offloaded{.traced = true}.run(bump_two_large_arrays);
  const std::string main = queues_of(outcome, "bump", "kernel").at(0);
  EXPECT_THAT(queues_of(outcome, "upload", "transfer"), ElementsAre(testing::Ne(main), testing::Ne(main)));
  EXPECT_THAT(queues_of(outcome, "download", "transfer"), testing::UnorderedElementsAre(testing::Ne(main), main));
  EXPECT_EQ(outcome.statistics.bytes_to_host, 2 * kLargeBytes);
}

TEST(Overlap, AnUploadStaysBehindKernelsThatUseItsBuffer) {
  const Outcome outcome = Offloaded{.traced = true}.run([] {
    std::vector<double> result(kLargeCount);
    shift(result.data(), ramp(kLargeCount).data(), kLargeCount);  // its source's buffer goes back to the pool
    std::vector<double> other(kLargeCount);
    bump(other.data(), kLargeCount);
    clocl_everything(CLOCL_READ);
    EXPECT_TRUE(is_ramp(result.data(), 1, kLargeCount));
  });
  const std::string main = queues_of(outcome, "bump", "kernel").at(0);
  EXPECT_THAT(queues_of(outcome, "upload", "transfer"), ElementsAre(testing::Ne(main), main));
}

TEST(Overlap, ARejectedLaunchLosesNothing) {
  Offloaded program;
  program.environment["CLOCL_OFFLOAD_REJECT_LAUNCH"] = "2";
  program.run([] {
    std::vector<double> a = ramp(kLargeCount);
    std::vector<double> b = ramp(kLargeCount);
    EXPECT_TRUE(bump(a.data(), kLargeCount));
    EXPECT_FALSE(bump(b.data(), kLargeCount));
    EXPECT_TRUE(is_ramp(a.data(), 1, kLargeCount));
    EXPECT_TRUE(is_ramp(b.data(), 1, kLargeCount));
  });
}

}  // namespace
}  // namespace clocl::test
