// How close the genetic search gets to the best placement, beside random sampling with as many trials. The programs are
// modelled, so that the best placement is known and a thousand searches take a second.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "offloader/search/genetic.h"

namespace clocl::search {
namespace {

constexpr std::array<size_t, 3> kKnobSizes = {6, 4, 3};
constexpr int kPrograms = 200;
constexpr double kNoise = 0.02;

// A chain of nests. On the device, each knob multiplies a nest's time by a factor that is partly the same for all
// nests, and that is a little smaller for the knob's first value. Neighbours in different places pay for a copy.
class ModelledProgram {
 public:
  ModelledProgram(size_t nests, Random& random) : factors_(nests) {
    std::normal_distribution<double> normal;
    std::vector<Site> sites(nests, {.options = {{}}, .runs = 1});
    for (size_t knob = 0; knob < kKnobSizes.size(); ++knob) {
      schedule::Knob described{std::to_string(knob)};
      for (size_t value = 0; value < kKnobSizes[knob]; ++value) {
        described.values.push_back(std::to_string(value));
        const double shared = 0.25 * normal(random) - (value == 0 ? 0.25 : 0);
        for (auto& nest : factors_) nest[knob].push_back(std::exp(shared + 0.25 * normal(random)));
      }
      for (Site& site : sites) site.options[0].knobs.push_back(described);
    }
    for (Site& site : sites) {
      site.seconds = std::exp(normal(random));
      device_seconds_.push_back(site.seconds / std::exp(2.5 + 1.5 * normal(random)));
    }
    space_ = Space(sites);
  }

  const Space& space() const { return space_; }

  double seconds(const Genome& genome) const {
    double total = 0;
    for (size_t nest = 0; nest < genome.size(); ++nest) {
      double own = genome[nest].option ? device_seconds_[nest] : space_.sites()[nest].seconds;
      for (size_t knob = 0; knob < genome[nest].values.size(); ++knob) {
        own *= factors_[nest][knob][genome[nest].values[knob]];
      }
      total += own + (nest > 0 && genome[nest].option != genome[nest - 1].option ? kCopySeconds : 0);
    }
    return total;
  }

  double least_seconds() const {
    double least = kFailed;
    for (size_t on_device = 0; on_device < size_t{1} << factors_.size(); ++on_device) {
      Genome genome = space_.all_host();
      for (size_t nest = 0; nest < genome.size(); ++nest) {
        if ((on_device >> nest & 1) == 0) continue;
        genome[nest].option = 0;
        for (const auto& knob : factors_[nest])
          genome[nest].values.push_back(std::ranges::min_element(knob) - knob.begin());
      }
      least = std::min(least, seconds(genome));
    }
    return least;
  }

 private:
  static constexpr double kCopySeconds = 0.05;

  Space space_{{}};
  std::vector<double> device_seconds_;
  std::vector<std::array<std::vector<double>, kKnobSizes.size()>> factors_;
};

// Allows so many noisy measurements, and remembers the true time of the one that looked best.
class NoisyTrials : public Measurer {
 public:
  NoisyTrials(const ModelledProgram& program, int trials) : program_(program), left_(trials) {}

  std::optional<double> cost(const Genome& genome, int /*generation*/) override {
    if (left_-- <= 0) return std::nullopt;
    const double seconds = program_.seconds(genome);
    const double seen = seconds * std::lognormal_distribution<double>(0, kNoise)(random_);
    best_ = std::min(best_, {seen, seconds});
    return seen;
  }

  double result() const { return best_.second; }

 private:
  const ModelledProgram& program_;
  int left_;
  Random random_;
  std::pair<double, double> best_{kFailed, kFailed};
};

void compare(size_t nests, int trials) {
  std::array<double, 3> logarithms{};
  Random random(nests);
  for (uint64_t number = 0; number < kPrograms; ++number) {
    const ModelledProgram program(nests, random);
    const Space& space = program.space();
    const std::vector<Genome> seeds = {space.all_host(), space.all_on(0)};
    NoisyTrials genetic(program, trials), sampling(program, trials);
    evolve(space, seeds, {.seed = number}, genetic);
    for (const Genome& seed : seeds) sampling.cost(seed, 0);
    const double guess = sampling.result();
    for (Random sampler(number); sampling.cost(space.random(sampler), 1);) {
    }
    const std::array results = {guess, sampling.result(), genetic.result()};
    for (size_t method = 0; method < results.size(); ++method) {
      logarithms[method] += std::log(results[method] / program.least_seconds()) / kPrograms;
    }
  }
  fmt::print("{:5} {:6} {:11.2f} {:8.2f} {:8.2f}\n", nests, trials, std::exp(logarithms[0]), std::exp(logarithms[1]),
             std::exp(logarithms[2]));
}

}  // namespace
}  // namespace clocl::search

int main() {
  fmt::print("Time of the placement found over the best possible: geometric mean of {} modelled programs\n",
             clocl::search::kPrograms);
  fmt::print("nests trials seeds alone   random  genetic\n");
  for (const size_t nests : {1, 3, 8}) {
    for (const int trials : {20, 50, 100}) clocl::search::compare(nests, trials);
  }
}
