#include "offloader/search/samples.h"

#include <algorithm>
#include <cmath>

namespace clocl::search {

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

double advantage(double incumbent, double challenger) {
  if (incumbent == challenger) return 1;
  const double ratio = 1 + std::abs(incumbent - challenger) / std::min(std::abs(incumbent), std::abs(challenger));
  return challenger < incumbent ? ratio : 1 / ratio;
}

bool clearly_wins(const std::vector<double>& incumbent, const std::vector<double>& challenger) {
  const size_t fewest = std::min(incumbent.size(), challenger.size());
  if (fewest == 0) return false;
  size_t won = 0;
  for (const double theirs : incumbent) {
    won += std::ranges::count_if(challenger, [&](double ours) { return ours < theirs; });
  }
  const double margin = fewest == 1 ? 1.5 : fewest == 2 ? 1.1 : kLeastMargin;
  const auto pairs = static_cast<double>(incumbent.size() * challenger.size());
  // The standard deviation of Mann and Whitney's U between equals.
  const double deviation = std::sqrt(pairs * static_cast<double>(incumbent.size() + challenger.size() + 1) / 12);
  const bool beyond_chance = static_cast<double>(won) >= pairs / 2 + 3 * deviation;
  return (10 * won >= 9 * incumbent.size() * challenger.size() || beyond_chance) &&
         advantage(median(incumbent), median(challenger)) >= margin;
}

bool may_yet_win(const std::vector<double>& leader, const std::vector<double>& rival) {
  return advantage(std::ranges::max(leader), std::ranges::min(rival)) >= kLeastMargin && !clearly_wins(rival, leader);
}

}  // namespace clocl::search
