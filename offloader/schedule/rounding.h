// Where a mapping adds or multiplies floating-point numbers in another order than the original.
#pragma once

#include "offloader/schedule/mapping.h"

namespace clocl::schedule {

// Those of the kernel's axes, and of its team loops.
std::vector<analysis::Reduction> reordered_reductions(const Nest& nest, const Kernel& kernel);

// Whether later iterations of a sequential loop compute with such a result. An unstable algorithm then amplifies a
// difference in the last bit without limit, as Gram-Schmidt does on a singular matrix.
bool feeds_on_reordered_result(const Mapping& mapping);

// As sentences for the report.
std::set<std::string> describe_reordering(const Mapping& mapping);

}  // namespace clocl::schedule
