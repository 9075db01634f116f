// Replays the search for a nest's knobs on recorded landscapes, beside random sampling with as many routines.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "offloader/process/files.h"
#include "offloader/search/landscape.h"

namespace clocl::search {
namespace {

constexpr int kSearches = 100;
constexpr std::array<size_t, 3> kAllowances = {10, 20, 40};  // routines
constexpr double kNoise = 0.02;

// A routine whose kernels have settings of their own takes the sum of their recorded times.
class Terrain {
 public:
  explicit Terrain(Landscape landscape) : landscape_(std::move(landscape)) {}

  const Landscape& landscape() const { return landscape_; }

  Identity identify(const schedule::Choices& choices) const {
    Identity identity;
    for (const auto& [kernel, form] : routine_at(choices, std::nullopt).forms) {
      identity.routine += " " + (identity.kernels[kernel] = std::to_string(form_of(choices, kernel)));
    }
    return identity;
  }

  RoutineTime time(const schedule::Choices& choices) const {
    const Landscape::Routine& routine = routine_at(choices, std::nullopt);
    RoutineTime time{routine.pauses};
    for (const auto& [kernel, form] : routine.forms) {
      time.seconds += time.kernels[kernel] = landscape_.forms[form_of(choices, kernel)];
    }
    return time;
  }

  // In each family, every kernel takes its best form.
  double least_seconds() const {
    struct Least {
      double pauses = kFailed;
      std::map<int, double> kernels;
    };
    std::map<schedule::Choices, Least> families;
    for (size_t number = 0; number < landscape_.settings.size(); ++number) {
      schedule::Choices shared = setting_at(landscape_.knobs, number);
      for (const std::string& knob : landscape_.kernel_knobs) shared.erase(knob);
      Least& least = families[shared];
      const Landscape::Routine& routine = landscape_.routines[landscape_.settings[number]];
      least.pauses = std::min(least.pauses, routine.pauses);
      for (const auto& [kernel, form] : routine.forms) {
        double& seconds = least.kernels.try_emplace(kernel, kFailed).first->second;
        seconds = std::min(seconds, landscape_.forms[form]);
      }
    }
    double best = kFailed;
    for (auto& [shared, least] : families) {
      for (const auto& [kernel, seconds] : least.kernels) least.pauses += seconds;
      best = std::min(best, least.pauses);
    }
    return best;
  }

 private:
  // Of the setting that `kernel` sees.
  const Landscape::Routine& routine_at(const schedule::Choices& choices, std::optional<int> kernel) const {
    size_t number = 0, stride = 1;
    for (const schedule::Knob& knob : landscape_.knobs) {
      const bool own = kernel && landscape_.kernel_knobs.contains(knob.name);
      auto choice = own ? choices.find(for_kernel(knob.name, *kernel)) : choices.end();
      if (choice == choices.end()) choice = choices.find(knob.name);
      number += stride * (std::ranges::find(knob.values, choice->second) - knob.values.begin());
      stride *= knob.values.size();
    }
    return landscape_.routines[landscape_.settings[number]];
  }

  size_t form_of(const schedule::Choices& choices, int kernel) const {
    const std::map<int, size_t>& forms = routine_at(choices, kernel).forms;
    return (forms.contains(kernel) ? forms : routine_at(choices, std::nullopt).forms).at(kernel);
  }

  Landscape landscape_;
};

// Builds so many routines, a batch at a time, and times them with noise. The search's last merged routines count too.
class Replay : public Workbench {
 public:
  Replay(const Terrain& terrain, size_t allowance, uint64_t seed)
      : terrain_(terrain), allowance_(allowance), random_(seed) {}

  Identity identify(const schedule::Choices& choices) override { return terrain_.identify(choices); }

  size_t room() override { return built_.size() + (kept_for_merging_ ? 1 : 0) < allowance_ ? 1 : 0; }
  void keep_one_for_merging() { kept_for_merging_ = true; }

  std::vector<RoutineTime> measure(const std::vector<schedule::Choices>& routines) override {
    std::vector<RoutineTime> times;
    for (const schedule::Choices& choices : routines) {
      const std::string name = identify(choices).routine;
      if (!built_.contains(name) && built_.size() == allowance_) break;
      built_.insert(name);
      RoutineTime& time = times.emplace_back(terrain_.time(choices));
      if (time.seconds == kFailed) continue;
      time.seconds = time.pauses();
      for (auto& [kernel, seconds] : time.kernels) {
        time.seconds += seconds *= std::lognormal_distribution<double>(0, kNoise)(random_);
      }
    }
    return times;
  }

 private:
  const Terrain& terrain_;
  size_t allowance_;
  Random random_;
  std::set<std::string> built_;
  bool kept_for_merging_ = false;
};

// The geometric mean over many seeds.
double seconds_found(const Terrain& terrain, Settings::Strategy strategy, size_t allowance) {
  double logarithms = 0;
  for (uint64_t seed = 1; seed <= kSearches; ++seed) {
    Replay replay(terrain, allowance, seed);
    if (strategy == Settings::Strategy::Genetic) replay.keep_one_for_merging();
    const TuningResult result =
        tune_kernels(terrain.landscape().knobs, {}, {.seed = seed, .strategy = strategy}, replay);
    logarithms += std::log(result.shortlist.empty() ? kFailed : terrain.time(result.shortlist[0].choices).seconds);
  }
  return std::exp(logarithms / kSearches);
}

// The first guess, then random sampling and the genetic search at each allowance.
std::vector<double> compare_on(const Terrain& terrain) {
  std::vector<double> ratios = {terrain.time(setting_at(terrain.landscape().knobs, 0)).seconds};
  for (const size_t allowance : kAllowances) {
    for (const auto strategy : {Settings::Strategy::Random, Settings::Strategy::Genetic}) {
      ratios.push_back(seconds_found(terrain, strategy, allowance));
    }
  }
  for (const double least = terrain.least_seconds(); double& ratio : ratios) ratio /= least;
  return ratios;
}

void print_row(const std::string& head, const std::vector<double>& ratios) {
  fmt::print("| {} | {:.2f} |", head, ratios[0]);
  for (size_t index = 1; index < ratios.size(); index += 2) {
    fmt::print(" {:.2f} / {:.2f} |", ratios[index], ratios[index + 1]);
  }
  fmt::print("\n");
}

void compare_all(const std::vector<std::filesystem::path>& files) {
  fmt::print("Time found over the best possible, random / genetic: geometric means of {} searches\n\n", kSearches);
  fmt::print("| Landscape | Kernels | Routines | First guess |");
  for (const size_t allowance : kAllowances) fmt::print(" After {} |", allowance);
  fmt::print("\n| --- | --- | --- | --- | --- | --- | --- |\n");
  std::vector<double> means(1 + 2 * kAllowances.size(), 1);
  for (const std::filesystem::path& file : files) {
    const Terrain terrain(landscape_from_json(process::read_file(file)));
    const std::vector<Landscape::Routine>& routines = terrain.landscape().routines;
    const std::vector<double> ratios = compare_on(terrain);
    print_row(fmt::format("{} | {} | {}", file.stem().string(), routines[0].forms.size(), routines.size()), ratios);
    for (size_t index = 0; index < means.size(); ++index) {
      means[index] *= std::pow(ratios[index], 1 / static_cast<double>(files.size()));
    }
  }
  print_row("Geometric mean | |", means);
}

}  // namespace
}  // namespace clocl::search

int main(int argc, char** argv) try {
  if (argc < 2) {
    fmt::print(stderr, "usage: landscape_bench FILE...\nclocl-offload --landscapes DIR writes such files.\n");
    return 2;
  }
  clocl::search::compare_all({argv + 1, argv + argc});
} catch (const std::exception& error) {
  fmt::print(stderr, "landscape_bench: cannot use a landscape: {}\n", error.what());
  return 1;
}
