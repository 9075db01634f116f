// Comparing output whose layout is unknown.
#pragma once

#include <set>
#include <string_view>

#include "offloader/check/comparison.h"

namespace clocl::check {

bool looks_binary(std::string_view bytes);

struct BinaryMask {
  static constexpr size_t kWordSize = 8;
  std::set<size_t> words;  // a time stamp's bytes are masked together, since some of them repeat by chance
  bool everything = false;
};

// What differs between two runs of the original.
BinaryMask find_binary_mask(std::string_view first, std::string_view second);

// Bytes must be equal, unless `expected` reads as an array of doubles (or floats, if the tolerance has them) after a
// header of any length, and every element is within the tolerance.
Comparison compare_binary(std::string_view expected, std::string_view actual, const BinaryMask& mask,
                          const Tolerance& tolerance);

}  // namespace clocl::check
