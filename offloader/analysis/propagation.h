// Expresses integer variables through the loop counters and the inputs, so that indices can be analysed.
#pragma once

#include "offloader/analysis/vocabulary.h"

namespace clocl::analysis {

// Replaces each read of an integer variable whose value follows from counters and inputs alone, gives induction
// variables (`k++`, `p += stride`) and wrap-around ones (`previous = i`) a closed form, and forwards copies. Needs
// normalised loops, and leaves dead assignments behind.
//
// An input that the nest assigns gets a twin, a new input that keeps its value on entry. Returns each twin's original.
std::map<VariableId, VariableId> propagate_values(Nest& nest);

}  // namespace clocl::analysis
