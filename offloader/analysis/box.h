// The rectangle around a set of elements, as formulas of the inputs.
#pragma once

#include "offloader/analysis/delinearise.h"

namespace clocl::analysis {

// Both ends are included.
struct Range {
  Expr first;
  Expr last;
};

struct Box {
  Expr used;                                 // whether the set has any element; the ranges mean nothing otherwise
  std::vector<std::optional<Range>> ranges;  // absent where the set is unbounded
};

Box box_of(const isl::set& elements, const Affine& affine);
Box box_of(const std::vector<PlacedIndex>& indices, const Dimensions& dimensions, Affine& affine);

// The smallest and largest offset in the box, over the dimensions from `skipped` on.
std::optional<Range> offsets_of(const Box& box, const std::vector<Expr>& strides, size_t skipped = 0);

// Whether distinct points of the box, over the dimensions from `skipped` on, have distinct offsets. An unbounded
// dimension is one that the program declared, and is trusted to stay within its declaration.
Expr rows_are_apart(const Box& box, const std::vector<Expr>& strides, size_t skipped = 0);

}  // namespace clocl::analysis
