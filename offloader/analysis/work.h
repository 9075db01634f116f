// How much a nest computes, as a formula that the host can evaluate before it runs.
#pragma once

#include "offloader/analysis/affine.h"

namespace clocl::analysis {

// An I64 count of statements, long and costly ones counting as several. Null if a trip count depends on data.
Expr estimate_work(const Nest& nest, const Affine& affine);

}  // namespace clocl::analysis
