#include "offloader/search/kernel_search.h"

#include <algorithm>
#include <cmath>

namespace clocl::search {
namespace {

using schedule::Choices;
using schedule::Knob;

constexpr size_t kSeededValues = 3;         // of each knob that makes families
constexpr double kNewFamilyRate = 0.25;     // children that change such a knob
constexpr double kMixingRate = 0.4;         // children with two parents
constexpr double kSecondTurnRate = 0.2;     // children with a further mutation
constexpr size_t kParents = 4;              // for each kernel
constexpr double kNegligibleKernel = 0.02;  // of its routine's time
constexpr int kTriesPerKernel = 12;
constexpr int kTriesPerRoutine = 12;
constexpr size_t kShortlist = 3;
constexpr double kCloseBehind = 1.3;
constexpr int kFinalRounds = 2;

// Choices here hold only the values that are not a knob's first.
struct Recipe {
  Choices shared;
  std::map<int, Choices> own;  // by kernel
};

// How often each value of each knob has been drawn.
using Draws = std::map<std::pair<std::string, size_t>, int>;

struct KernelPool {
  std::multimap<double, Choices> ranking;
  std::set<std::string> seen;
  std::set<std::string> working;
  std::map<std::string, double> blame;  // for failed routines
  Draws draws;

  double seconds() const { return ranking.empty() ? 0 : ranking.begin()->first; }
};

struct Family {
  Choices shared;
  std::map<int, KernelPool> kernels;
  double pauses = kFailed;  // a run's time outside its kernels
  int idle = 0;             // children since the last gain

  // With every kernel at its best.
  double seconds() const {
    double total = pauses;
    for (const auto& [number, pool] : kernels) total += pool.seconds();
    return total;
  }
  Recipe best() const {
    Recipe recipe{shared};
    for (const auto& [number, pool] : kernels) {
      recipe.own[number] = pool.ranking.empty() ? Choices{} : pool.ranking.begin()->second;
    }
    return recipe;
  }
  // The best choices of its longest kernel, for all.
  Choices essence() const {
    const auto longest = std::ranges::max_element(kernels, {}, [](const auto& pool) { return pool.second.seconds(); });
    Choices choices = shared;
    if (longest != kernels.end()) choices.merge(best().own.at(longest->first));
    return choices;
  }
};

void set_value(Choices& choices, const Knob& knob, size_t value) {
  choices.erase(knob.name);
  if (value > 0) choices[knob.name] = knob.values[value];
}

size_t value_of(const Choices& choices, const Knob& knob) {
  const auto choice = choices.find(knob.name);
  if (choice == choices.end()) return 0;
  return static_cast<size_t>(std::ranges::find(knob.values, choice->second) - knob.values.begin()) % knob.values.size();
}

class KernelSearch {
 public:
  KernelSearch(const std::vector<Knob>& knobs, const Settings& settings, Workbench& workbench)
      : knobs_(knobs), settings_(settings), workbench_(workbench), random_(settings.seed) {}

  TuningResult run(const std::vector<Choices>& hints) {
    TuningResult result{.stop = search(hints)};
    hold_finals(result);
    result.routines = measured_.size();
    return result;
  }

 private:
  using Stop = SearchResult::Stop;

  struct Measured {
    Recipe recipe;
    double seconds = kFailed;
  };

  bool samples() const { return settings_.strategy == Settings::Strategy::Random; }

  // What all kernels agree on is written once.
  Choices spell(const Recipe& recipe) const {
    Choices choices;
    for (const Knob& knob : knobs_) {
      const bool shared = recipe.shared.contains(knob.name) || recipe.own.empty();
      const size_t common = value_of(shared ? recipe.shared : recipe.own.begin()->second, knob);
      choices[knob.name] = knob.values[common];
      for (const auto& [number, own] : recipe.own) {
        const size_t value = value_of(own, knob);
        if (!shared && value != common) choices[for_kernel(knob.name, number)] = knob.values[value];
      }
    }
    return choices;
  }

  std::string identity_of(const Recipe& recipe) { return workbench_.identify(spell(recipe)).routine; }

  void classify_knobs(const Choices& shared) {
    for (const Knob& knob : knobs_) {
      if (makes_families_.contains(knob.name)) continue;
      if (const auto by_kernel = acts_by_kernel(knob, spell({shared}), workbench_)) {
        makes_families_[knob.name] = !*by_kernel;
      }
    }
  }

  // One that has had no effect yet counts as the kernels'.
  std::vector<const Knob*> knobs_of(bool families) const {
    std::vector<const Knob*> found;
    for (const Knob& knob : knobs_) {
      const bool theirs = makes_families_.contains(knob.name) && makes_families_.at(knob.name);
      if (theirs == families && knob.values.size() > 1) found.push_back(&knob);
    }
    return found;
  }

  Choices part_of(const Choices& choices, bool families) const {
    Choices part;
    for (const Knob* knob : knobs_of(families)) set_value(part, *knob, value_of(choices, *knob));
    return part;
  }

  Family& family_of(const Choices& shared) {
    const Identity identity = workbench_.identify(spell({shared}));
    const auto [family, is_new] = families_.try_emplace(identity.routine, Family{shared});
    if (is_new) {
      for (const auto& [number, kernel] : identity.kernels) family->second.kernels[number];
      classify_knobs(shared);
    }
    return family->second;
  }

  // The same choices for every kernel.
  Recipe uniform(const Choices& choices) {
    family_of(part_of(choices, true));  // which may show that further knobs make families
    Recipe recipe{part_of(choices, true)};
    for (const auto& [number, pool] : family_of(recipe.shared).kernels) recipe.own[number] = part_of(choices, false);
    return recipe;
  }

  std::vector<Recipe> seeds(const std::vector<Choices>& hints) {
    std::vector<Recipe> seeds = {uniform({})};
    if (samples()) return seeds;
    for (const Choices& hint : hints) seeds.push_back(uniform(hint));
    for (size_t value = 1; value < kSeededValues; ++value) {
      for (const Knob* knob : knobs_of(true)) {
        if (value >= knob->values.size()) continue;
        seeds.push_back(uniform({{knob->name, knob->values[value]}}));
        ++family_draws_[{knob->name, value}];
      }
    }
    return seeds;
  }

  // Takes the routine and its kernels as seen, and says whether the routine was new.
  bool claim(const Recipe& recipe) {
    const Identity identity = workbench_.identify(spell(recipe));
    for (const auto& [number, kernel] : identity.kernels) family_of(recipe.shared).kernels[number].seen.insert(kernel);
    return claimed_.insert(identity.routine).second;
  }

  // Every value of a knob gets its turn before any has a second one.
  void turn_a_knob(Choices& choices, const std::vector<const Knob*>& knobs, Draws& draws) {
    if (knobs.empty()) return;
    const Knob& knob = *knobs[pick(knobs.size(), random_)];
    std::vector<size_t> values;
    const size_t first = pick(knob.values.size(), random_);
    for (size_t step = 0; step < knob.values.size(); ++step) values.push_back((first + step) % knob.values.size());
    std::erase(values, value_of(choices, knob));
    const size_t value = std::ranges::min(values, {}, [&](size_t value) { return draws[{knob.name, value}]; });
    ++draws[{knob.name, value}];
    set_value(choices, knob, value);
  }

  Choices breed_kernel(KernelPool& pool) {
    const auto parent = [&](int rivals) {
      size_t rank = kParents;
      while (rivals-- > 0) rank = std::min(rank, pick(std::min(kParents, pool.ranking.size()), random_));
      return std::next(pool.ranking.begin(), static_cast<ptrdiff_t>(rank))->second;
    };
    const std::vector<const Knob*> knobs = knobs_of(false);
    Choices child = parent(4);
    if (chance(kMixingRate, random_)) {
      const Choices first = child, second = parent(1);
      for (const Knob* knob : knobs) set_value(child, *knob, value_of(chance(0.5, random_) ? first : second, *knob));
      if (child != first && child != second) return child;
      child = first;
    }
    do {
      turn_a_knob(child, knobs, pool.draws);
    } while (chance(kSecondTurnRate, random_));
    return child;
  }

  // Each kernel that matters gets a form that it has not had, if one is found.
  Recipe breed_in(Family& family) {
    Recipe recipe = family.best();
    std::set<int> open;
    for (const auto& [number, pool] : family.kernels) {
      if (pool.seconds() > kNegligibleKernel * family.seconds()) open.insert(number);
    }
    for (int attempt = 0; attempt < kTriesPerKernel && !open.empty(); ++attempt) {
      for (const int number : open) recipe.own[number] = breed_kernel(family.kernels[number]);
      Identity identity = workbench_.identify(spell(recipe));
      std::erase_if(open, [&](int number) { return !family.kernels[number].seen.contains(identity.kernels[number]); });
    }
    for (const int number : open) recipe.own[number] = family.best().own[number];
    return recipe;
  }

  double best_seconds() const {
    double best = kFailed;
    for (const auto& [identity, family] : families_) best = std::min(best, family.seconds());
    return best;
  }

  // One that is twice as slow as the best gets about a quarter as many children.
  Family* select_family() {
    Family* chosen = nullptr;
    double weights = 0;
    for (auto& [identity, family] : families_) {
      if (family.seconds() == kFailed) continue;
      const double weight = std::pow((best_seconds() + 1e-9) / (family.seconds() + 1e-9), 4) / (4 + family.idle);
      weights += weight;
      if (chance(weight / weights, random_)) chosen = &family;
    }
    return chosen;
  }

  Recipe breed() {
    Family* family = samples() ? nullptr : select_family();
    if (family == nullptr) {
      Choices choices;
      for (const Knob& knob : knobs_) set_value(choices, knob, pick(knob.values.size(), random_));
      return uniform(choices);
    }
    ++family->idle;
    if (!chance(kNewFamilyRate, random_)) return breed_in(*family);
    Choices choices = family->essence();
    turn_a_knob(choices, knobs_of(true), family_draws_);
    return uniform(choices);
  }

  std::optional<Recipe> new_child() {
    const int tries = kTriesPerRoutine * (samples() ? kTriesPerKernel : 1);
    for (int attempt = 0; attempt < tries; ++attempt) {
      if (Recipe recipe = breed(); claim(recipe)) return recipe;
    }
    return std::nullopt;
  }

  // Any kernel in a new form may be at fault. Each can be bred again until its blame adds up to a whole failure.
  static void share_blame(Family& family, Identity failed) {
    std::erase_if(failed.kernels,
                  [&](const auto& one) { return family.kernels[one.first].working.contains(one.second); });
    for (const auto& [number, form] : failed.kernels) {
      KernelPool& pool = family.kernels[number];
      if ((pool.blame[form] += 1 / static_cast<double>(failed.kernels.size())) < 1) pool.seen.erase(form);
    }
  }

  void record(const Recipe& recipe, const RoutineTime& time) {
    Measured& known = measured_.try_emplace(identity_of(recipe), Measured{recipe}).first->second;
    known.seconds = std::min(known.seconds, time.seconds);
    Family& family = family_of(recipe.shared);
    const Identity identity = workbench_.identify(spell(recipe));
    if (time.seconds == kFailed) return share_blame(family, identity);
    for (const auto& [number, form] : identity.kernels) family.kernels[number].working.insert(form);
    const double before = family.seconds();
    for (const auto& [number, seconds] : time.kernels) {
      family.kernels[number].ranking.emplace(seconds, recipe.own.contains(number) ? recipe.own.at(number) : Choices{});
    }
    family.pauses = std::min(family.pauses, time.pauses());
    if (family.seconds() * kRealGain < before) family.idle = 0;
  }

  bool measure(const std::vector<Recipe>& recipes) {
    std::vector<Choices> routines;
    for (const Recipe& recipe : recipes) routines.push_back(spell(recipe));
    const std::vector<RoutineTime> times = workbench_.measure(routines);
    for (size_t index = 0; index < times.size(); ++index) record(recipes[index], times[index]);
    return times.size() == recipes.size();
  }

  Stop search(const std::vector<Choices>& hints) {
    std::vector<Recipe> waiting = seeds(hints);
    std::erase_if(waiting, [&](const Recipe& seed) { return !claim(seed); });
    const auto routines_in = [&](int generations) { return static_cast<size_t>(generations) * settings_.population; };
    const size_t most = waiting.size() + routines_in(settings_.generations);
    double record = kFailed;
    for (size_t last_gain = 0; measured_.size() < most;) {
      const size_t room = std::min(workbench_.room(), most - measured_.size());
      if (room == 0) return Stop::Time;
      const auto end = waiting.begin() + static_cast<ptrdiff_t>(std::min(room, waiting.size()));
      std::vector<Recipe> batch(waiting.begin(), end);
      waiting.erase(waiting.begin(), end);
      while (batch.size() < room && !measured_.empty()) {
        std::optional<Recipe> child = new_child();
        if (!child) break;
        batch.push_back(std::move(*child));
      }
      if (batch.empty()) return Stop::Exhausted;
      if (!measure(batch)) return Stop::Time;
      if (best_seconds() * kRealGain < record) {
        record = best_seconds();
        last_gain = measured_.size();
      }
      if (!samples() && measured_.size() - last_gain >= routines_in(settings_.patience)) return Stop::Converged;
    }
    return Stop::Generations;
  }

  // The fastest measured routine of each family that is close to the best, and of `favoured` in any case.
  std::vector<Measured> leaders(const Family* favoured = nullptr) {
    std::vector<Measured> all, leaders;
    for (const auto& [identity, measured] : measured_) all.push_back(measured);
    std::ranges::stable_sort(all, {}, &Measured::seconds);
    std::set<const Family*> present;
    for (const Measured& measured : all) {
      if (measured.seconds == kFailed) break;
      const Family* family = &family_of(measured.recipe.shared);
      const bool close = leaders.size() < kShortlist && measured.seconds <= kCloseBehind * all[0].seconds;
      if ((close || family == favoured) && present.insert(family).second) leaders.push_back(measured);
    }
    return leaders;
  }

  // A family's best kernels may not have been in one routine yet.
  void hold_finals(TuningResult& result) {
    std::vector<Recipe> merged;
    for (const auto& [identity, family] : families_) {
      if (!samples() && family.seconds() < kCloseBehind * best_seconds()) merged.push_back(family.best());
    }
    std::ranges::stable_sort(merged, {}, [&](const Recipe& recipe) { return family_of(recipe.shared).seconds(); });
    merged.resize(std::min(merged.size(), kShortlist));
    std::erase_if(merged, [&](const Recipe& recipe) { return measured_.contains(identity_of(recipe)); });
    measure(merged);
    for (int round = 0; round < kFinalRounds && measured_.size() > 1; ++round) {
      std::vector<Recipe> again;
      for (const Measured& leader : leaders()) again.push_back(leader.recipe);
      measure(again);
    }
    for (const Measured& leader : leaders(&family_of({}))) {
      if (result.shortlist.empty()) result.hint = family_of(leader.recipe.shared).essence();
      result.shortlist.push_back({spell(leader.recipe), leader.seconds});
    }
    if (const auto guess = measured_.find(identity_of({})); guess != measured_.end()) {
      result.guess_seconds = guess->second.seconds;
    }
  }

  const std::vector<Knob>& knobs_;
  const Settings& settings_;
  Workbench& workbench_;
  Random random_;
  std::map<std::string, bool> makes_families_;  // by knob, once it has had an effect
  std::map<std::string, Family> families_;      // by the identity of their first routine
  Draws family_draws_;
  std::set<std::string> claimed_;             // identities of routines
  std::map<std::string, Measured> measured_;  // by identity
};

}  // namespace

std::string for_kernel(const std::string& knob, int number) { return knob + "@" + std::to_string(number); }

double RoutineTime::pauses() const {
  double rest = seconds;
  for (const auto& [number, own] : kernels) rest -= own;
  return std::max(rest, 0.0);
}

std::optional<bool> acts_by_kernel(const Knob& knob, const Choices& choices, Workbench& workbench) {
  const Identity identity = workbench.identify(choices);
  for (const std::string& value : knob.values) {
    Choices at_once = choices, one_by_one = choices;
    at_once[knob.name] = value;
    const std::string changed = workbench.identify(at_once).routine;
    if (changed == identity.routine) continue;
    for (const auto& [number, kernel] : identity.kernels) one_by_one[for_kernel(knob.name, number)] = value;
    return workbench.identify(one_by_one).routine == changed;
  }
  return std::nullopt;
}

TuningResult tune_kernels(const std::vector<Knob>& knobs, const std::vector<Choices>& hints, const Settings& settings,
                          Workbench& workbench) {
  return KernelSearch(knobs, settings, workbench).run(hints);
}

}  // namespace clocl::search
