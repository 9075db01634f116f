// What it takes for two results to be the same, and what a comparison found.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace clocl::check {

struct Tolerance {
  std::optional<double> rtol;  // default: 1e-9 for double, 1e-4 for float
  std::optional<double> atol;  // default: rtol times the largest magnitude of the array
  bool has_float = false;      // offloaded code computes in single precision

  double relative() const { return rtol.value_or(has_float ? 1e-4 : 1e-9); }
};

struct Comparison {
  std::string mismatch;          // the first one, as a sentence; empty if the results are the same
  int64_t rounded_numbers = 0;   // those that differ within the tolerance
  double largest_deviation = 0;  // relative, among the floating-point numbers that are outside it

  bool same() const { return mismatch.empty(); }
};

}  // namespace clocl::check
