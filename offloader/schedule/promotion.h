// Keeps an array element in a variable while a loop updates it, as in `c[i][j] += ...` over k.
#pragma once

#include "offloader/analysis/affine.h"

namespace clocl::schedule {

// This saves memory traffic, and lets the loop be recognised as a reduction.
Nest promote_elements(const Nest& nest, analysis::Affine& affine);

}  // namespace clocl::schedule
