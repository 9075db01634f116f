// Profile mode and check mode.
#include <cmath>
#include <thread>

#include "tests/support/harness.h"

namespace clocl::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Profile, CountsEveryRunAndNeverMissesALongOne) {
  const Outcome outcome = Offloaded{.placement = {}, .environment = {{launch::kProfileVariable, "1"}}}.run([] {
    clocl_site outer{"outer"};
    clocl_site inner{"inner"};
    enter(outer, nullptr, {}, [&] {
      for (int run = 0; run < 100000; ++run) enter(inner, nullptr, {}, [] {});
      enter(inner, nullptr, {}, [] { std::this_thread::sleep_for(std::chrono::milliseconds(300)); });
    });
  });
  EXPECT_EQ(outcome["outer"].host_runs, 1);
  EXPECT_EQ(outcome["inner"].host_runs, 100001);
  EXPECT_GE(outcome["outer"].host_seconds, 0.3);
  EXPECT_GE(outcome["inner"].host_seconds, 0.1);
}

Offloaded checked(const char* zero_copy = "0") {
  return {.environment = {{launch::kCheckVariable, "1"}, {"CLOCL_OFFLOAD_ZERO_COPY", zero_copy}}};
}

TEST(Check, SampledRunsHappenBothWaysAndCountOnce) {
  for (const char* zero_copy : {"0", "1"}) {
    const Outcome outcome = checked(zero_copy).run([] {
      std::vector<double> a = ramp();
      std::vector<int> sampled;
      for (int run = 1; run <= 20; ++run) {
        if (!bump(a.data(), kCount)) sampled.push_back(run);
      }
      EXPECT_THAT(sampled, ElementsAre(1, 2, 3, 4, 8, 16));
      clocl_object(a.data(), CLOCL_READ);
      EXPECT_TRUE(is_ramp(a.data(), 20));
    });
    EXPECT_EQ(outcome["bump"].checked_runs, 6);
    EXPECT_EQ(outcome["bump"].checked_values, 6 * kCount);
    EXPECT_THAT(outcome["bump"].mismatches, IsEmpty());
    EXPECT_THAT(outcome["bump"].fallbacks, IsEmpty());
  }
}

// The original differs from the kernel by `change`.
Outcome check_evens(const Offloaded& program, const std::function<void(std::vector<double>&)>& change) {
  return program.run([&] {
    std::vector<double> a = ramp(100);
    a[10] = NAN;
    a[12] = INFINITY;
    clocl_site site{"evens"};
    clocl_value n{50};
    enter(site, &n, {a.data()}, [&] {
      EXPECT_FALSE(bump(a.data(), 0));  // nests inside stay on the host
      for (int i = 0; i < 100; i += 2) a[i] += 1;
      change(a);
    });
  });
}

TEST(Check, ToleranceScalesWithTheArray) {
  const auto nudge = [](std::vector<double>& a) {
    a[0] += 5e-8;
    a[10] = -NAN;
  };
  Offloaded program = checked();
  const Outcome outcome = check_evens(program, nudge);
  EXPECT_THAT(outcome["evens"].mismatches, IsEmpty());
  EXPECT_NEAR(outcome["evens"].largest_error, 0.5, 1e-3);

  program.environment[launch::kAtolVariable] = "0";
  EXPECT_THAT(check_evens(program, nudge)["evens"].mismatches,
              ElementsAre("`a[0]` is 1 on the device and 1.00000005 in the original"));
  program.environment[launch::kRtolVariable] = "1e-7";
  EXPECT_THAT(check_evens(program, nudge)["evens"].mismatches, IsEmpty());
}

TEST(Check, SeesGapsAndValuesThatAreNotFinite) {
  const Outcome outcome = check_evens(checked(), [](std::vector<double>& a) {
    a[3] = 0.25;
    a[10] = 1;
    a[12] = -INFINITY;
  });
  EXPECT_THAT(outcome["evens"].mismatches, ElementsAre("`a[3]` is 3 on the device and 0.25 in the original",
                                                       "`a[10]` is nan on the device and 1 in the original",
                                                       "`a[12]` is inf on the device and -inf in the original"));
}

TEST(Check, EachFieldIsComparedInItsOwnType) {
  const Outcome outcome = checked().run([] {
    std::vector<Particle> p(100, {1 << 30, 0.5});
    clocl_site site{"fields"};
    clocl_value n{100};
    enter(site, &n, {&p[0].id, &p[0].x}, [&] {
      for (Particle& q : p) q = {q.id + 1, std::nextafter(q.x + 1, 2.0F)};
      p[42].id += 1;
    });
  });
  EXPECT_THAT(outcome["fields"].mismatches,
              ElementsAre("`id[42]` is 1073741825 on the device and 1073741826 in the original"));
}

TEST(Check, OutputsAreComparedUnlessLeftAsTheyWere) {
  const Outcome outcome = checked().run([] {
    const std::vector<double> a = ramp(4);
    clocl_site site{"sum"};
    std::vector<clocl_value> values{{.i = 4}, {.f64 = 1}};
    enter(site, values.data(), {a.data()}, [] {});
    values[1].f64 = 1;
    enter(site, values.data(), {a.data()}, [&] { values[1].f64 = 8; });
  });
  EXPECT_EQ(outcome["sum"].checked_runs, 2);
  EXPECT_THAT(outcome["sum"].mismatches, ElementsAre("`total` is 7 on the device and 8 in the original"));
}

}  // namespace
}  // namespace clocl::test
