// Recovers the dimensions of flat indices such as i * n + j.
#pragma once

#include "offloader/analysis/accesses.h"

namespace clocl::analysis {

// For each index k, the sum over d of subscripts[k][d] * strides[d] equals it. Strides are invariant, largest first.
struct Dimensions {
  std::vector<Expr> strides;
  std::vector<std::vector<Expr>> subscripts;
};

struct PlacedIndex {
  Expr index;  // I64
  const Position* position;
};

// Nothing unless every subscript comes out affine. Whether distinct subscripts mean distinct elements is for a guard.
std::optional<Dimensions> find_dimensions(const std::vector<PlacedIndex>& indices, Affine& affine);

// Splits each array dimension that hides several.
void delinearise(Nest& nest, Affine& affine);

}  // namespace clocl::analysis
