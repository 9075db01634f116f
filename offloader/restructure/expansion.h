// Scalar expansion. A variable that links an inner loop to the statements around it, as a row's sum does, ties them to
// one schedule. With an element of its own for each iteration, they can be scheduled apart.
#pragma once

#include "offloader/analysis/affine.h"

namespace clocl::restructure {

// Both nests are in normal form. Nothing if no variable qualifies. Throws isl::exception or TooComplex.
std::optional<Nest> expand_scalars(const Nest& nest, analysis::Affine& affine);

}  // namespace clocl::restructure
