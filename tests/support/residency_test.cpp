// What moves between host and device, and when.
#include <numeric>

#include "tests/support/harness.h"

namespace clocl::test {
namespace {

TEST(Residency, TimeLoopMovesEachArrayOnce) {
  const Outcome outcome = Offloaded().run([] {
    std::vector<double> a = ramp();
    std::vector<double> b(kCount);
    for (int step = 0; step < 700; ++step) {
      shift(b.data(), a.data(), kCount);
      shift(a.data(), b.data(), kCount);
    }
    EXPECT_TRUE(is_ramp(a.data(), 0));
    clocl_object(&a[kCount / 2], CLOCL_READ);
    EXPECT_TRUE(is_ramp(a.data(), 1400));
  });
  EXPECT_EQ(outcome["shift"].device_runs, 1400);
  EXPECT_EQ(outcome["shift"].launches, 1400);
  EXPECT_EQ(outcome.statistics.bytes_to_device, kBytes);  // `b` is overwritten
  EXPECT_EQ(outcome.statistics.bytes_to_host, kBytes);    // and freed unread
}

TEST(Residency, OnlyTouchedAndStaleBytesAreUploaded) {
  const Outcome outcome = Offloaded().run([] {
    std::vector<double> a = ramp();
    bump(&a[100], 100);
    bump(a.data(), 300);
    clocl_everything(CLOCL_READ);
    EXPECT_THAT((std::vector{a[99], a[100], a[299], a[300]}), testing::ElementsAre(100, 102, 300, 300));
    bump(a.data(), 300);
  });
  EXPECT_EQ(outcome.statistics.bytes_to_device, 300 * 8);
  EXPECT_EQ(outcome.statistics.bytes_to_host, 300 * 8);
}

TEST(Residency, TinyNoticeMovesOnePage) {
  const Outcome outcome = Offloaded().run([] {
    std::vector<double> a = ramp();
    bump(a.data(), kCount);
    clocl_bytes(&a[5000], 8, CLOCL_WRITE);
    a[5000] += 10;
    bump(a.data(), kCount);
    clocl_bytes(&a[5000], 8, CLOCL_READ);
    EXPECT_EQ(a[5000], 5012);
  });
  EXPECT_EQ(outcome.statistics.bytes_to_device, kBytes + 4096);
  EXPECT_EQ(outcome.statistics.bytes_to_host, 2 * 4096);
}

TEST(Residency, NoticesElementByElementMoveEachByteOnce) {
  const Outcome outcome = Offloaded().run([] {
    std::vector<double> a = ramp();
    bump(a.data(), kCount);
    for (int64_t i = kCount - 1; i >= 0; --i) {
      clocl_bytes(&a[i], 8, CLOCL_READ);
      ASSERT_EQ(a[i], i + 1);
    }
  });
  EXPECT_EQ(outcome.statistics.bytes_to_host, kBytes);
}

TEST(Residency, WriteNoticeCountsAfterAReadNotice) {
  const Outcome outcome = Offloaded().run([] {
    std::vector<double> a = ramp();
    bump(a.data(), kCount);
    clocl_object(a.data(), CLOCL_READ);
    clocl_object(a.data(), CLOCL_WRITE);
    clocl_clock();
    EXPECT_EQ(clocl_resident, 0);
    std::iota(a.begin(), a.end(), 50.0);
    bump(a.data(), kCount);
    clocl_object(a.data(), CLOCL_READ);
    EXPECT_TRUE(is_ramp(a.data(), 51));
  });
  EXPECT_EQ(outcome.statistics.bytes_to_device, 2 * kBytes);
}

TEST(Residency, PointersJustOutsideReachTheirObjectAndStrangeOnesEverything) {
  Offloaded().run([] {
    std::vector<double> a = ramp();
    int runs = 0;
    const auto reaches = [&](const void* pointer) {
      EXPECT_TRUE(bump(a.data(), kCount));
      clocl_object(pointer, CLOCL_READ);
      return a[0] == ++runs;
    };
    static int in_data;
    const std::vector<double> other = ramp();
    EXPECT_TRUE(reaches(a.data() + kCount));
    EXPECT_TRUE(reaches(a.data() - 1));
    EXPECT_TRUE(reaches(mapped_ramp() + 100));
    EXPECT_FALSE(reaches(nullptr));
    EXPECT_FALSE(reaches(&runs));
    EXPECT_FALSE(reaches(&in_data));
    EXPECT_FALSE(reaches("a literal"));
    EXPECT_FALSE(reaches(&other[100]));
  });
}

TEST(Residency, EveryAllocatorsBlocksAreKnown) {
  const Outcome outcome = Offloaded().run([] {
    void* aligned = nullptr;
    ASSERT_EQ(posix_memalign(&aligned, 4096, 40), 0);
    for (void* block : {malloc(40), calloc(5, 8), realloc(malloc(8), 40), reallocarray(nullptr, 5, 8),
                        aligned_alloc(64, 64), valloc(40), aligned}) {
      std::fill_n(static_cast<double*>(block), 5, 0.0);
      bump(static_cast<double*>(block), 5);
      free(block);
    }
  });
  EXPECT_EQ(outcome["bump"].device_runs, 7);
  EXPECT_EQ(outcome.statistics.bytes_to_host, 0);
}

TEST(Residency, ReusedAddressStartsAfreshAndReallocKeepsResults) {
  Offloaded().run([] {
    auto* a = static_cast<double*>(calloc(kCount, 8));
    EXPECT_TRUE(bump(a, kCount));
    free(a);
    a = static_cast<double*>(malloc(kBytes));
    std::iota(a, a + kCount, 0.0);
    EXPECT_TRUE(bump(a, kCount));
    a = static_cast<double*>(realloc(a, 100 * kBytes));
    EXPECT_TRUE(is_ramp(a, 1));
    free(a);
  });
}

TEST(Residency, AnnouncedArraysStayUntilTheirScopeEnds) {
  const Outcome outcome = Offloaded().run([] {
    static std::array<double, kCount> global;
    clocl_static_object(global.data(), sizeof global);
    clocl_static_object(global.data(), sizeof global);
    for (int round = 0; round < 2; ++round) {
      std::array<double, kCount> local{};
      void* token = clocl_stack_object(local.data(), sizeof local);
      std::iota(local.begin(), local.end(), 10.0 * round);
      bump(local.data(), kCount);
      shift(global.data(), local.data(), kCount);
      clocl_leave_scope(&token);
    }
    clocl_object(global.data(), CLOCL_READ);
    EXPECT_TRUE(is_ramp(global.data(), 12));
  });
  EXPECT_EQ(outcome.statistics.bytes_to_device, 2 * kBytes);
  EXPECT_EQ(outcome.statistics.bytes_to_host, kBytes);
}

TEST(Residency, UnknownMemoryIsBackAfterEachNest) {
  const Outcome outcome = Offloaded().run([] {
    double* a = mapped_ramp();
    bump(a, kCount);
    bump(a, kCount);
    EXPECT_TRUE(is_ramp(a, 2));
  });
  EXPECT_EQ(outcome.statistics.bytes_to_device, 2 * kBytes);
}

TEST(Residency, OutputsComeBackWithoutTheArrays) {
  const Outcome outcome = Offloaded().run([] {
    std::vector<double> a = ramp();
    bump(a.data(), kCount);
    double total = 0.5;
    sum(total, a.data(), kCount);
    sum(total, a.data(), 3);
    sum(total, nullptr, 0);
    EXPECT_EQ(total, 0.5 + 50005000 + 6);
  });
  EXPECT_EQ(outcome["sum"].launches, 3 + 3 + 2);
  EXPECT_EQ(outcome.statistics.bytes_to_host, 0);
}

TEST(Residency, CpuDeviceWorksInPlace) {
  const Outcome outcome = Offloaded{.environment = {}}.run([] {
    std::vector<double> a = ramp();
    double* b = mapped_ramp();
    for (int round = 1; round <= 20; ++round) {
      for (int step = 0; step < 10; ++step) bump(a.data(), kCount);
      clocl_bytes(&a[7], 8, CLOCL_WRITE);
      ASSERT_EQ(a[7], 7 + 10 * round);
      a[7] -= 1;
      bump(&a[7], 1);
    }
    shift(b, a.data(), kCount);
    EXPECT_TRUE(is_ramp(b, 201));
    bump(a.data(), kCount);  // freeing must wait for it
  });
  EXPECT_EQ(outcome["bump"].device_runs, 221);
  EXPECT_EQ(outcome.statistics.bytes_to_device + outcome.statistics.bytes_to_host, 0);
}

TEST(Residency, FullDeviceEvictsOrFallsBack) {
  Offloaded program;
  program.environment["CLOCL_OFFLOAD_MEMORY"] = std::to_string(kBytes * 5 / 2);
  const Outcome outcome = program.run([] {
    std::vector<std::vector<double>> arrays(3, ramp());
    for (std::vector<double>& a : arrays) EXPECT_TRUE(bump(a.data(), kCount));
    EXPECT_TRUE(is_ramp(arrays[0].data(), 1));
    EXPECT_TRUE(is_ramp(arrays[1].data(), 0));
    std::vector<double> large = ramp(3 * kCount);
    EXPECT_TRUE(bump(large.data(), 10));  // the part that is used fits
    bump(large.data(), 3 * kCount);
    EXPECT_TRUE(is_ramp(large.data(), 2, 10));
  });
  EXPECT_THAT(outcome["bump"], fell_back("its data does not fit on the device"));
}

TEST(Residency, DataFollowsNestsFromDeviceToDevice) {
  Offloaded program;
  program.environment["POCL_DEVICES"] = "pthread pthread";
  program.placement.nests["bump"].device = "SELECT POS 2 WHERE type = cpu";
  const Outcome outcome = program.run([] {
    std::vector<double> a = ramp();
    std::vector<double> b(kCount);
    EXPECT_TRUE(shift(b.data(), a.data(), kCount) && bump(b.data(), kCount) && shift(a.data(), b.data(), kCount));
    clocl_everything(CLOCL_READ);
    EXPECT_TRUE(is_ramp(a.data(), 3));
  });
  EXPECT_EQ(outcome.statistics.bytes_to_device, 3 * kBytes);
}

TEST(Residency, CheapNestRunsWhereItsDataIs) {
  Offloaded program;
  program.placement.nests["bump"].follows_data = true;
  program.run([] {
    std::vector<double> a = ramp();
    std::vector<double> b(kCount);
    EXPECT_FALSE(bump(a.data(), kCount));
    shift(b.data(), a.data(), kCount);
    EXPECT_TRUE(bump(b.data(), kCount));
    EXPECT_FALSE(bump(a.data(), kCount));
    EXPECT_TRUE(is_ramp(b.data(), 3));
  });
}

TEST(Residency, SmallRunOfALargeNestRunsWhereItsDataIs) {
  Offloaded program;
  program.placement.nests["bump"].routine.work = launch::Formula::slot(0);
  program.placement.nests["bump"].least_work = 1000;
  program.run([] {
    std::vector<double> a = ramp();
    std::vector<double> b = ramp();
    EXPECT_FALSE(bump(a.data(), 999));
    EXPECT_TRUE(bump(a.data(), 1000));
    EXPECT_TRUE(bump(a.data(), 10));
    EXPECT_FALSE(bump(b.data(), 10));
    EXPECT_TRUE(is_ramp(a.data(), 3, 10));
  });
}

TEST(Residency, RegionEndsWithEverythingOnTheHost) {
  Offloaded{.flags = CLOCL_REGION_ONLY}.run([] {
    std::vector<double> a = ramp();
    EXPECT_FALSE(bump(a.data(), kCount));
    int outer = clocl_enter_region();
    int inner = clocl_enter_region();
    EXPECT_TRUE(bump(a.data(), kCount));
    clocl_leave_region(&inner);
    EXPECT_TRUE(is_ramp(a.data(), 1));
    clocl_leave_region(&outer);
    EXPECT_TRUE(is_ramp(a.data(), 2));
    EXPECT_EQ(clocl_resident, 0);
  });
}

}  // namespace
}  // namespace clocl::test
