// Telling a win from noise. Samples are costs: times, or negated rates.
#pragma once

#include <vector>

namespace clocl::search {

// A smaller ratio counts as a tie.
constexpr double kLeastMargin = 1.03;

// Needs at least one sample.
double median(std::vector<double> samples);

// How many times better `challenger` is: the ratio of two times or two rates. Below 1 if it is worse.
double advantage(double incumbent, double challenger);

// The fewer the samples, the wider the margin must be: 1.5 with one of either, 1.1 with two, 1.03 with more. The
// challenger must also win nine in ten of the comparisons between single samples, or, with many samples, three
// standard deviations more than an equal would.
bool clearly_wins(const std::vector<double>& incumbent, const std::vector<double>& challenger);

// Whether more samples could put `rival` ahead by a margin that counts. Needs samples of both.
bool may_yet_win(const std::vector<double>& leader, const std::vector<double>& rival);

}  // namespace clocl::search
