#include <gtest/gtest.h>

#include <random>

#include "scheduler/directory.h"
#include "scheduler/eviction.h"

namespace clocl::scheduler {
namespace {

using Plan = std::vector<Transfer>;

TEST(Directory, UnwrittenBytesNeverMove) {
  Directory directory(100);
  EXPECT_EQ(directory.plan(1, {0, 100}), Plan{});
  directory.record_write(kHost, {10, 20});
  EXPECT_EQ(directory.plan(1, {0, 100}), (Plan{{kHost, 1, {10, 20}}}));
}

TEST(Directory, GathersFromEachHolderAndUploadsOnce) {
  Directory directory(100);
  directory.record_write(1, {0, 50});
  directory.record_write(2, {50, 100});
  EXPECT_EQ(directory.plan(3, {40, 60}), (Plan{{1, kHost, {40, 50}}, {2, kHost, {50, 60}}, {kHost, 3, {40, 60}}}));
  EXPECT_EQ(directory.plan(1, {0, 50}), Plan{});
}

TEST(Directory, EvictionSavesOnlyTheLastCopy) {
  Directory directory(100);
  directory.record_write(1, {0, 100});
  directory.record({1, kHost, {0, 30}});
  EXPECT_EQ(directory.plan_eviction(1), (Plan{{1, kHost, {30, 100}}}));
}

TEST(Directory, SegmentsJoinAgain) {
  Directory directory(1000);
  for (size_t at = 0; at < 1000; at += 2) directory.record_write(1, {at, at + 1});
  for (size_t at = 1; at < 1000; at += 2) directory.record_write(1, {at, at + 1});
  EXPECT_EQ(directory.segment_count(), 1);
}

TEST(Directory, PlansDeliverTheLatestBytesAndNoOthers) {
  constexpr size_t kSize = 64, kLocations = 4;
  std::mt19937 random(1);
  Directory directory(kSize);
  std::array<int, kSize> latest{};
  std::array<std::array<int, kSize>, kLocations> memories{};
  for (int version = 1; version < 3000; ++version) {
    const Location location = random() % kLocations;
    const size_t begin = random() % kSize;
    const Range range{begin, begin + 1 + random() % (kSize - begin)};
    if (random() % 3 == 0) {
      for (size_t at = range.begin; at < range.end; ++at) latest[at] = memories[location][at] = version;
      directory.record_write(location, range);
      continue;
    }
    for (const Transfer& step : directory.plan(location, range)) {
      for (size_t at = step.range.begin; at < step.range.end; ++at) {
        ASSERT_NE(memories[step.to][at], latest[at]) << "a needless transfer";
        memories[step.to][at] = memories[step.from][at];
      }
      directory.record(step);
    }
    for (size_t at = range.begin; at < range.end; ++at) ASSERT_EQ(memories[location][at], latest[at]);
    ASSERT_TRUE(directory.current(location, range));
  }
}

TEST(Eviction, TakesIdleBeforeBusyAndOldBeforeNew) {
  const Resident residents[] = {{10, 1, true}, {10, 3, false}, {10, 2, false}};
  EXPECT_EQ(choose_victims(residents, 5), (std::vector<size_t>{2}));
  EXPECT_EQ(choose_victims(residents, 21), (std::vector<size_t>{2, 1, 0}));
  EXPECT_TRUE(choose_victims(residents, 31).empty());
}

}  // namespace
}  // namespace clocl::scheduler
