// Start, exit, threads, fork and devices that fail.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sysexits.h>

#include <cfenv>
#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include "tests/support/harness.h"

namespace clocl::test {
namespace {

using testing::HasSubstr;

TEST(Process, EmptyPlacementNeverLoadsThePlatform) {
  const Outcome outcome = Offloaded{.placement = {}}.run([] {
    std::vector<double> a = ramp();
    EXPECT_FALSE(bump(a.data(), kCount));
    clocl_site site{"bump"};
    EXPECT_FALSE(clocl_begin(&site));
    EXPECT_TRUE(site.idle);
    EXPECT_THAT((std::ostringstream() << std::ifstream("/proc/self/status").rdbuf()).str(), HasSubstr("Threads:\t1\n"));
    EXPECT_THAT((std::ostringstream() << std::ifstream("/proc/self/maps").rdbuf()).str(),
                testing::Not(HasSubstr("libclocl.so")));
  });
  EXPECT_EQ(outcome.errors, "");
}

TEST(Process, MissingDeviceIsMentionedOnce) {
  Offloaded program{.statistics = false};
  for (auto& [id, nest] : program.placement.nests) nest.device = "name = no_such_device";
  const auto body = [] {
    std::vector<double> a = ramp();
    EXPECT_FALSE(bump(a.data(), kCount) || bump(a.data(), kCount) || evens(a.data(), 1));
  };
  EXPECT_THAT(program.run(body).errors,
              testing::MatchesRegex("clocl: running the original loops; no usable device: [^\n]*\n"));

  program.statistics = true;
  const Outcome outcome = program.run(body);
  EXPECT_EQ(outcome.errors, "");
  EXPECT_THAT(outcome.statistics.device_error, HasSubstr("no usable device"));
  EXPECT_THAT(outcome["bump"], fell_back("the device cannot be used", 2));
}

TEST(Process, FailedBuildCostsOnlyItsNest) {
  Offloaded program;
  program.placement.nests["bump"].routine.build_options = "-Dpartial=undefined_name+";
  const Outcome outcome = program.run([] {
    std::vector<double> a = ramp();
    EXPECT_FALSE(bump(a.data(), kCount));
    EXPECT_TRUE(evens(a.data(), 10));
  });
  EXPECT_THAT(outcome.statistics.device_error,
              testing::AllOf(HasSubstr("bump: its kernels do not build"), HasSubstr("error")));
}

TEST(Process, NestOnDemandIsBuiltOnlyWhenReached) {
  Offloaded program;
  program.placement.start_before_main = true;
  program.placement.nests["evens"].routine.build_options = "-Dpartial=undefined_name+";
  for (auto& [id, nest] : program.placement.nests) nest.built_on_demand = true;
  const Outcome outcome = program.run([] {
    std::vector<double> a = ramp();
    EXPECT_TRUE(bump(a.data(), kCount));
  });
  EXPECT_EQ(outcome.statistics.device_error, "");
}

TEST(Process, UnreadablePlacementMeansOriginalLoops) {
  const Outcome outcome = Offloaded{.environment = {{launch::kPlacementVariable, "/nonexistent/plan.json"}}}.run([] {
    std::vector<double> a = ramp();
    EXPECT_FALSE(bump(a.data(), kCount));
  });
  EXPECT_EQ(outcome.statistics.device_error, "cannot read the placement: cannot open /nonexistent/plan.json");
}

TEST(Process, EachProcessWritesItsOwnStatisticsIntoAFolder) {
  const Offloaded program{
      .placement = {}, .environment = {{launch::kStatisticsVariable, testing::TempDir()}}, .statistics = false};
  const std::string pid = program.run([] { std::printf("%d", getpid()); }).output;
  EXPECT_EQ(unlink((testing::TempDir() + pid + ".json").c_str()), 0);
}

TEST(Process, ExitDuringStartUpKeepsStatusHandlersAndOutput) {
  for (const int milliseconds : {0, 2, 10, 30, 60, 100, 200, 400}) {
    Offloaded program;
    program.placement.nests["bump"].routine.build_options = "-DNEVER_CACHED=" + std::to_string(getpid());
    const Outcome outcome = program.attempt([&] {
      std::atexit([] { std::printf("handler"); });
      std::printf("main ");
      std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
      std::exit(42);
    });
    EXPECT_EQ(outcome.status, 42) << "after " << milliseconds << " ms: " << outcome.errors;
    EXPECT_EQ(outcome.output, "main handler");
  }
}

// Start-up opens this "vendor library", a named pipe, and gets no further until the test has opened its other end.
TEST(Process, ShortRunsDoNotWaitForStartUp) {
  const std::string gate = testing::TempDir() + "clocl-gate-" + std::to_string(getpid()) + ".so";
  ASSERT_EQ(mkfifo(gate.c_str(), S_IRWXU), 0);
  Offloaded program;
  program.environment["CLOCL_VENDORS"] = gate + ":libpocl.so.2";
  program.placement.startup_seconds = 1;
  program.placement.nests["bump"].routine.work = launch::Formula::slot(0);
  program.placement.nests["evens"].routine.work = launch::Formula::constant(int64_t{1} << 40);
  const Outcome outcome = program.run([&] {
    std::vector<double> a = ramp();
    EXPECT_FALSE(bump(a.data(), kCount) || bump(a.data(), kCount));
    EXPECT_TRUE(is_ramp(a.data(), 2));
    close(open(gate.c_str(), O_WRONLY));
    EXPECT_TRUE(evens(a.data(), 10));
  });
  unlink(gate.c_str());
  EXPECT_THAT(outcome["bump"], fell_back("the device was still starting, and the loop takes less time than that", 2));
}

TEST(Process, ExitHandlersStillGetTheirData) {
  const Outcome outcome = Offloaded().run([] {
    static double* const data = new double[kCount]();
    std::atexit([] {
      bump(data, kCount);
      clocl_object(data, CLOCL_READ);
      std::printf("%g", data[5]);
    });
    bump(data, kCount);
  });
  EXPECT_EQ(outcome.output, "2");
  EXPECT_EQ(outcome["bump"].device_runs, 2);
}

TEST(Process, ErrnoAndFloatingPointFlagsAreUntouched) {
  Offloaded().run([] {
    std::vector<double> a = ramp();
    std::feclearexcept(FE_ALL_EXCEPT);
    std::feraiseexcept(FE_UNDERFLOW);
    errno = EDOM;
    const bool taken = bump(a.data(), kCount);
    clocl_object(mapped_ramp(1), CLOCL_WRITE);
    EXPECT_EQ(errno, EDOM);
    EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), FE_UNDERFLOW);
    EXPECT_TRUE(taken);
  });
}

TEST(Process, SignalsAreLeftForTheProgramsThreads) {
  Offloaded().run([] {
    std::vector<double> a = ramp();
    EXPECT_TRUE(bump(a.data(), kCount));
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGALRM);
    sigprocmask(SIG_BLOCK, &wanted, nullptr);
    kill(getpid(), SIGALRM);  // would end the process on any thread that lets it through
    EXPECT_EQ(sigwaitinfo(&wanted, nullptr), SIGALRM);
  });
}

TEST(Process, CopyBackLeavesAnotherThreadsElementsAlone) {
  for (const char* zero_copy : {"0", "1"}) {
    const Offloaded program{.environment = {{"CLOCL_OFFLOAD_ZERO_COPY", zero_copy}}, .flags = CLOCL_COPY_BACK};
    const Outcome outcome = program.run([] {
      std::vector<double> a(kCount);
      std::atomic<bool> done = false;
      double increments = 0;
      std::thread neighbour([&] {
        for (volatile double& odd = a[kCount / 2 + 1]; !done; ++increments) odd = odd + 1;
      });
      const auto run_nests = [&] {
        for (int step = 0; step < 20; ++step) evens(a.data(), kCount / 2);
      };
      std::thread second(run_nests);
      run_nests();
      second.join();
      done = true;
      neighbour.join();
      EXPECT_EQ(clocl_resident, 0);
      EXPECT_EQ(a[kCount / 2], 40);
      EXPECT_EQ(a[kCount / 2 + 1], increments);
    });
    EXPECT_EQ(outcome["evens"].device_runs, 40);
  }
}

TEST(Process, ForkedChildRunsOriginalLoops) {
  const Outcome outcome = Offloaded{.flags = CLOCL_COPY_BACK}.run([] {
    std::vector<double> a = ramp();
    bump(a.data(), kCount);
    const pid_t child = fork();
    if (child == 0) std::exit(!bump(a.data(), kCount) && is_ramp(a.data(), 2) ? 0 : 1);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    bump(a.data(), kCount);
  });
  EXPECT_EQ(outcome["bump"].device_runs, 2);
}

void bump_three_times() {
  std::vector<double> a = ramp();
  std::printf("before");
  for (int step = 0; step < 3; ++step) bump(a.data(), kCount);
  clocl_object(a.data(), CLOCL_READ);
  EXPECT_TRUE(is_ramp(a.data(), 3));
}

TEST(Process, DeviceErrorFallsBackWhileTheDataCanBeHad) {
  for (const auto& [variable, launch] :
       {std::pair{"CLOCL_OFFLOAD_REJECT_LAUNCH", 2}, {"CLOCL_OFFLOAD_LOSE_DEVICE", 1}}) {
    Offloaded program;
    program.environment[variable] = std::to_string(launch);
    const Outcome outcome = program.run(bump_three_times);
    EXPECT_EQ(outcome["bump"].device_runs, launch - 1);
    EXPECT_THAT(outcome["bump"], fell_back("the device cannot be used", 4 - launch));
    EXPECT_THAT(outcome.statistics.device_error, HasSubstr("clEnqueueNDRangeKernel failed"));
  }
}

TEST(Process, LosingTheOnlyCopyEndsTheProgram) {
  for (const auto& [zero_copy, launch] : {std::pair{"0", "2"}, {"1", "1"}}) {
    const Offloaded program{
        .environment = {{"CLOCL_OFFLOAD_ZERO_COPY", zero_copy}, {"CLOCL_OFFLOAD_LOSE_DEVICE", launch}}};
    const Outcome outcome = program.attempt(bump_three_times);
    EXPECT_EQ(outcome.status, EX_SOFTWARE);
    EXPECT_EQ(outcome.output, "before");
    EXPECT_THAT(outcome.errors, HasSubstr("held the only copy"));
  }
}

}  // namespace
}  // namespace clocl::test
