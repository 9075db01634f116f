// The pure functions that a nest may call.
#pragma once

#include <string_view>

namespace clocl::ir {

// Named as in C's <math.h>, without a type suffix. All arguments have one floating-point type, which is also the
// result's, unless the function is a test.
struct Intrinsic {
  std::string_view name;
  int arity;
  bool exact;  // every conforming implementation gives the same bits
  bool test;   // gives a Bool
};

// Null if there is none of that name.
const Intrinsic* find_intrinsic(std::string_view name);

}  // namespace clocl::ir
