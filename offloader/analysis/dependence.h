// Whether the iterations of a loop communicate through an array.
#pragma once

#include "offloader/analysis/accesses.h"

namespace clocl::analysis {

// `accesses` are those of one array within one loop, which has `depth` loops around it. Gives the values of the inputs
// for which one iteration writes an element that another reads or writes.
isl::set inputs_with_dependence(const std::vector<const Access*>& accesses, size_t depth);

// Names the two accesses of such a dependence, a true one if there is any.
ir::Obstacle explain_dependence(const Nest& nest, const std::vector<const Access*>& accesses, size_t depth);

}  // namespace clocl::analysis
