// Takes machine arithmetic out of indices and bounds.
#pragma once

#include "offloader/analysis/affine.h"

namespace clocl::analysis {

// Rewrites each index, loop bound and integer test that depends only on counters and inputs as I64 arithmetic. Where
// the original could wrap around, a requirement that it does not is added to the nest; where that cannot be put as a
// requirement, or wrapping looks intended, the expression stays as it is.
void widen_indices(Nest& nest, Affine& affine);

}  // namespace clocl::analysis
