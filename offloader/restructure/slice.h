// Parts of a loop's body, and copies of them that can stand elsewhere in the nest.
#pragma once

#include "offloader/analysis/vocabulary.h"

namespace clocl::restructure {

// The statements that decide what the `wanted` variables are at the end of `body`, which nothing escapes from. No store
// is among them, so they give the same values only if they load nothing that `body` stores.
Body slice_of(const Nest& nest, Body body, const VariableSet& wanted);

// Those that `slice` reads before it assigns them, of the variables that `body` assigns.
VariableSet taken_from_earlier_iterations(const Body& slice, const Body& body);

using Renaming = std::map<VariableId, VariableId>;

// In reads, assignments and loops.
Body renamed(const Nest& nest, Body body, const Renaming& renaming);

// A copy with counters and labels of its own, and the variables of `renaming` replaced.
Body duplicate(Nest& nest, Body body, Renaming renaming);
// Likewise, and every other variable that it assigns is new too.
Body isolate(Nest& nest, Body body, Renaming renaming);

ir::LabelId new_label(Nest& nest);

}  // namespace clocl::restructure
