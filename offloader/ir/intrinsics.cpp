#include "offloader/ir/intrinsics.h"

namespace clocl::ir {

const Intrinsic* find_intrinsic(std::string_view name) {
  // clang-format off
  static constexpr Intrinsic kIntrinsics[] = {
      {"sqrt", 1, true}, {"fabs", 1, true}, {"floor", 1, true}, {"ceil", 1, true}, {"trunc", 1, true},
      {"round", 1, true}, {"rint", 1, true}, {"fmin", 2, true}, {"fmax", 2, true}, {"fdim", 2, true},
      {"fmod", 2, true}, {"remainder", 2, true}, {"copysign", 2, true}, {"nextafter", 2, true}, {"fma", 3, true},
      {"exp", 1}, {"exp2", 1}, {"exp10", 1}, {"expm1", 1}, {"log", 1}, {"log2", 1}, {"log10", 1}, {"log1p", 1},
      {"pow", 2}, {"cbrt", 1}, {"hypot", 2}, {"sin", 1}, {"cos", 1}, {"tan", 1}, {"asin", 1}, {"acos", 1},
      {"atan", 1}, {"atan2", 2}, {"sinh", 1}, {"cosh", 1}, {"tanh", 1}, {"asinh", 1}, {"acosh", 1}, {"atanh", 1},
      {"erf", 1}, {"erfc", 1}, {"tgamma", 1}, {"lgamma", 1},
      {"isnan", 1, true, true}, {"isinf", 1, true, true}, {"isfinite", 1, true, true}, {"signbit", 1, true, true},
  };
  // clang-format on
  for (const Intrinsic& intrinsic : kIntrinsics) {
    if (intrinsic.name == name) return &intrinsic;
  }
  return nullptr;
}

}  // namespace clocl::ir
