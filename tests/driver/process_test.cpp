#include "offloader/process/process.h"

#include <fcntl.h>
#include <sys/file.h>

#include <atomic>
#include <csignal>

#include "tests/driver/scratch.h"

namespace clocl::process {
namespace {

using Process = InScratch;

TEST_F(Process, GetsItsArgumentsFolderInputAndEnvironment) {
  const Exit exit = run({.arguments = {"sh", "-c", R"(cat; echo "$0 $WORD ${HOME-gone}"; ls in; exit 3)", "a; $b"},
                         .directory = at(""),
                         .environment = {{"WORD", "w"}, {"HOME", ""}},
                         .input = put("in", "text "),
                         .output = at("out")});
  EXPECT_EQ(exit.describe(), "exited with status 3");
  EXPECT_EQ(read_file(at("out")), "text a; $b w gone\nin\n");
}

TEST_F(Process, TellsACrashFromAFailureToStart) {
  EXPECT_THAT(run({.arguments = {"sh", "-c", "kill -TERM $$"}}).describe(), testing::HasSubstr("signal 15"));
  EXPECT_THROW(run({.arguments = {at("absent")}}), std::system_error);
}

TEST_F(Process, TheLimitEndsItsChildrenToo) {
  const Exit exit =
      run({.arguments = {"sh", "-c", R"(flock "$0" sleep 900 & wait)", at("lock")}, .limit_seconds = 0.5});
  EXPECT_EQ(exit.kind, Exit::Kind::TimedOut);
  EXPECT_EQ(flock(Descriptor(at("lock"), O_RDONLY | O_CREAT).get(), LOCK_EX), 0);  // blocks while a child lives
}

TEST_F(Process, CanBeStopped) {
  std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(run({.arguments = {"sleep", "900"}, .stop = stop.get_token()}).kind, Exit::Kind::TimedOut);
}

TEST(InParallel, DoesEachOnceAndPassesOnAFailure) {
  std::atomic<size_t> sum = 0;
  in_parallel(100, 4, [&](size_t index) { sum += index; });
  EXPECT_EQ(sum, 4950);
  EXPECT_THROW(in_parallel(9, 2, [](size_t) { throw std::range_error("failed"); }), std::range_error);
}

}  // namespace
}  // namespace clocl::process
