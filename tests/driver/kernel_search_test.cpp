#include "offloader/search/kernel_search.h"

#include <gmock/gmock.h>

#include "offloader/search/landscape.h"

namespace clocl::search {
namespace {

using schedule::Choices;

// Schedule 0 has two kernels, and schedule 1 three that are faster. Kernel N is at its best with tile N + 1 and
// group 2. Group 4 does not build, and `idle` changes nothing.
struct ModelledNest : Workbench {
  static int value(const Choices& choices, const std::string& knob, int kernel) {
    const auto own = choices.find(for_kernel(knob, kernel));
    return std::stoi(own != choices.end() ? own->second : choices.at(knob));
  }

  Identity identify(const Choices& choices) override {
    Identity identity;
    for (int kernel = 0; kernel < 2 + std::stoi(choices.at("schedule")); ++kernel) {
      identity.routine += identity.kernels[kernel] = choices.at("schedule") +
                                                     std::to_string(value(choices, "tile", kernel)) +
                                                     std::to_string(value(choices, "group", kernel));
    }
    return identity;
  }

  RoutineTime time(const Choices& choices) {
    RoutineTime time{0};
    for (const auto& [kernel, form] : identify(choices).kernels) {
      if (value(choices, "group", kernel) == 4) return {};
      time.seconds += time.kernels[kernel] = (choices.at("schedule") == "1" ? 1 : 3) +
                                             std::abs(value(choices, "tile", kernel) - kernel - 1) +
                                             std::abs(value(choices, "group", kernel) - 2);
    }
    return time;
  }

  size_t room() override { return std::min(batch, allowed - std::min(allowed, built.size())); }

  std::vector<RoutineTime> measure(const std::vector<Choices>& routines) override {
    std::vector<RoutineTime> times;
    for (const Choices& choices : routines) {
      built.insert(identify(choices).routine);
      times.push_back(time(choices));
    }
    return times;
  }

  const std::vector<schedule::Knob> knobs = {{"schedule", {"0", "1"}},
                                             {"tile", {"0", "1", "2", "3", "4", "5"}},
                                             {"group", {"0", "1", "2", "3", "4"}},
                                             {"idle", {"0", "1"}}};
  size_t batch = 1;
  size_t allowed = SIZE_MAX;
  std::set<std::string> built;
};

TEST(TuneKernels, GivesEachKernelItsOwnBestKnobs) {
  for (const size_t batch : {1, 8}) {
    for (uint64_t seed = 1; seed <= 3; ++seed) {
      ModelledNest nest;
      nest.batch = batch;
      const TuningResult result = tune_kernels(nest.knobs, {}, {.seed = seed}, nest);
      EXPECT_EQ(nest.identify(result.shortlist.at(0).choices).routine, "112122132");
      EXPECT_EQ(result.shortlist[0].seconds, 3);
      EXPECT_EQ(result.guess_seconds, 13);
      EXPECT_EQ(result.shortlist.back().choices.at("schedule"), "0");
    }
  }
}

TEST(TuneKernels, StopsWhenThereIsNoRoomAndKeepsTheBestSoFar) {
  ModelledNest nest;
  nest.allowed = 2;
  const TuningResult result = tune_kernels(nest.knobs, {{{"tile", "2"}, {"group", "2"}, {"gone", "1"}}}, {}, nest);
  EXPECT_EQ(result.stop, SearchResult::Stop::Time);
  EXPECT_EQ(nest.built, (std::set<std::string>{"000000", "022022"}));
  EXPECT_EQ(result.shortlist.at(0).seconds, 7);
}

TEST(TuneKernels, GoesOnWhenTheFirstGuessFails) {
  ModelledNest nest;
  const TuningResult result = tune_kernels({{"schedule", {"0"}}, {"tile", {"0"}}, {"group", {"4", "2"}}}, {}, {}, nest);
  EXPECT_EQ(result.guess_seconds, kFailed);
  EXPECT_EQ(result.shortlist.at(0).choices.at("group"), "2");
}

TEST(Landscape, HoldsEachRoutineOnceAndSurvivesItsFile) {
  ModelledNest nest;
  const Landscape landscape = landscape_from_json(to_json(record_landscape(nest.knobs, nest).value()));
  EXPECT_THAT(landscape.kernel_knobs, testing::ElementsAre("group", "tile"));
  EXPECT_EQ(landscape.routines.size(), 2 * 6 * 5);
  for (size_t number = 0; number < count_settings(nest.knobs); ++number) {
    const Landscape::Routine& routine = landscape.routines[landscape.settings[number]];
    double seconds = routine.pauses;
    for (const auto& [kernel, form] : routine.forms) seconds += landscape.forms[form];
    EXPECT_DOUBLE_EQ(seconds, nest.time(setting_at(nest.knobs, number)).seconds);
  }
  EXPECT_THROW(landscape_from_json(to_json(Landscape{})), std::runtime_error);
}

}  // namespace
}  // namespace clocl::search
