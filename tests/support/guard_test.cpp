// When the original loop runs instead, and why.
#include <sys/mman.h>

#include <cfenv>
#include <numeric>
#include <span>

#include "tests/support/harness.h"

namespace clocl::test {
namespace {

TEST(Guard, OverlapFallsBackAndAdjacencyDoesNot) {
  Offloaded program;
  program.environment["CLOCL_OFFLOAD_LOG"] = "1";
  const Outcome outcome = program.run([] {
    std::vector<double> a(kCount);
    EXPECT_TRUE(shift(&a[100], a.data(), 100));
    shift(&a[99], a.data(), 100);
    shift(&a[1], a.data(), kCount - 1);
    EXPECT_TRUE(is_ramp(a.data(), 0));
  });
  EXPECT_THAT(outcome["shift"], fell_back("`dst` and `src` overlap", 2));
  EXPECT_EQ(outcome.errors, "clocl: shift runs on the host: `dst` and `src` overlap\n");
}

TEST(Guard, RoutinesOwnGuardGivesItsReason) {
  Offloaded program;
  const launch::Formula enough{launch::Formula::Op::Lt, 0, {launch::Formula::constant(5), launch::Formula::slot(0)}};
  program.placement.nests["bump"].routine.guards = {{enough, "too few iterations"}};
  const Outcome outcome = program.run([] {
    std::vector<double> a = ramp();
    EXPECT_TRUE(bump(a.data(), 6));
    EXPECT_FALSE(bump(a.data(), 5));
  });
  EXPECT_THAT(outcome["bump"], fell_back("too few iterations"));
}

TEST(Guard, UnusableAddressesAreRefused) {
  const Outcome outcome = Offloaded().run([] {
    std::vector<double> a = ramp();
    void* forbidden = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    clocl_site site{"bump"};
    clocl_value n{10};
    for (void* address : {static_cast<void*>(reinterpret_cast<char*>(a.data()) + 4), forbidden}) {
      enter(site, &n, {address}, [] {});
    }
    EXPECT_FALSE(clocl_begin(&site) && clocl_probe(forbidden, 4, 0));
    EXPECT_FALSE(clocl_begin(&site) && clocl_probe(nullptr, 4, 0));
  });
  EXPECT_THAT(
      outcome["bump"].fallbacks,
      testing::ElementsAre(testing::Pair("`a` does not point to valid memory", 1),
                           testing::Pair("`a` is not aligned for its type", 1),
                           testing::Pair("a value that it would need is behind a pointer that is not valid", 2)));
}

TEST(Guard, ProbedScalarsMustStandApart) {
  Offloaded().run([] {
    std::vector<double> a = ramp();
    std::vector<double> b(kCount);
    double scalar = 0;
    const auto runs = [&](const std::vector<std::pair<const double*, int>>& probes) {
      static clocl_site site{"shift"};
      clocl_value n{100};
      const std::vector<const volatile void*> addresses{b.data(), a.data()};
      EXPECT_TRUE(clocl_begin(&site));
      for (const auto& [address, assigns] : probes) EXPECT_TRUE(clocl_probe(address, sizeof *address, assigns));
      return clocl_run(&site, &n, addresses.data()) != 0;
    };
    EXPECT_TRUE(runs({{&a[5], 0}, {&a[5], 0}, {&b[100], 1}, {&scalar, 1}}));
    EXPECT_FALSE(runs({{&b[99], 0}}));
    EXPECT_EQ(b[99], 100);
    EXPECT_FALSE(runs({{&a[5], 1}}));
    EXPECT_FALSE(runs({{&scalar, 1}, {&scalar, 0}}));
  });
}

TEST(Guard, InexactSpanIsClippedToItsObject) {
  Offloaded program;
  launch::ArrayUse& use = program.placement.nests["bump"].routine.arrays[0];
  use.touched = {launch::Formula::constant(-1), launch::Formula::constant(1 << 30)};
  use.exact = false;
  const Outcome outcome = program.run([] {
    std::vector<double> a = ramp();
    EXPECT_TRUE(bump(a.data(), kCount));
    bump(mapped_ramp(), kCount);
    EXPECT_TRUE(is_ramp(a.data(), 1));
  });
  EXPECT_EQ(outcome.statistics.bytes_to_device, kBytes);
  EXPECT_THAT(outcome["bump"], fell_back("the extent of `a` is not known"));
}

TEST(Guard, SpanThatKernelsReadAheadIsNeverClipped) {
  Offloaded program;
  launch::ArrayUse& use = program.placement.nests["bump"].routine.arrays[0];
  use.touched->last = launch::Formula::slot(0);
  use.exact = false;
  use.read_ahead = true;
  const Outcome outcome = program.run([] {
    std::vector<double> a = ramp();
    EXPECT_TRUE(bump(a.data(), kCount - 1));
    bump(a.data(), kCount);
  });
  EXPECT_THAT(outcome["bump"], fell_back("the extent of `a` is not known"));
}

TEST(Guard, PointerBetweenTwoArraysIsNotGuessedAt) {
  const Outcome outcome = Offloaded().run([] {
    static std::array<double, 200> both;
    std::iota(both.begin(), both.end(), 0.0);
    clocl_static_object(both.data(), 800);
    clocl_static_object(&both[100], 800);
    std::vector<double> dst(1);
    const std::vector<int32_t> at{1};
    EXPECT_TRUE(gather(dst.data(), &both[100], at.data(), 1));
    EXPECT_FALSE(gather(dst.data(), &both[99], at.data(), 1));
    EXPECT_EQ(dst[0], 100);
  });
  EXPECT_THAT(outcome["gather"], fell_back("the extent of `src` is not known"));
}

TEST(Guard, FailedSpeculationIsUndone) {
  for (const char* zero_copy : {"0", "1"}) {
    const Outcome outcome = Offloaded{.environment = {{"CLOCL_OFFLOAD_ZERO_COPY", zero_copy}}}.run([] {
      // With room before it, so that `src - 1` cannot be the end of another object.
      static std::array<double, kCount + 8> memory;
      const std::span<double> src = std::span(memory).last(kCount);
      std::iota(src.begin(), src.end(), 0.0);
      clocl_static_object(src.data(), src.size_bytes());
      std::vector<double> dst(kCount);
      std::vector<int32_t> at(kCount);
      std::iota(at.begin(), at.end(), 1);
      EXPECT_TRUE(gather(dst.data(), src.data() - 1, at.data(), kCount));
      bump(dst.data(), kCount);

      clocl_site site{"gather"};
      clocl_value n{kCount};
      enter(site, &n, {dst.data(), src.data() + 5, at.data()}, [&] { EXPECT_TRUE(is_ramp(dst.data(), 1)); });
    });
    EXPECT_THAT(outcome["gather"], fell_back("an index is out of range"));
  }
}

TEST(Guard, FieldsOfRecordsMayInterleave) {
  const Outcome outcome = Offloaded().run([] {
    std::vector<Particle> known(kCount, {7, 0.5});
    auto* unknown = std::copy(known.begin(), known.end(), reinterpret_cast<Particle*>(mapped_ramp())) - kCount;
    for (Particle* p : {known.data(), unknown}) {
      clocl_site site{"fields"};
      clocl_value n{kCount};
      enter(site, &n, {&p->id, &p->x}, [] {});
      clocl_object(p, CLOCL_READ);
      EXPECT_TRUE(std::all_of(p, p + kCount, [](const Particle& q) { return q.id == 8 && q.x == 1.5; }));
    }
  });
  EXPECT_EQ(outcome["fields"].device_runs, 2);
}

TEST(Guard, ChangedRoundingFallsBack) {
  const Outcome outcome = Offloaded().run([] {
    std::vector<double> a = ramp();
    std::fesetround(FE_UPWARD);
    bump(a.data(), kCount);
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
  });
  EXPECT_THAT(outcome["bump"], fell_back("the program has changed the rounding mode"));
}

}  // namespace
}  // namespace clocl::test
