// Passes that bring control flow into the few shapes which the later ones know.
#pragma once

#include "offloader/analysis/vocabulary.h"

namespace clocl::analysis {

// Turns the exits of `continue`, `switch` and inlined returns into branches where that copies no code, drops blocks
// that nothing leaves and branches that are decided, and turns a branch between two values of one variable into a
// Select.
void structure_branches(Nest& nest);

// Afterwards every For counts an I64 up by one.
void normalise_loops(Nest& nest);

// `t = e; v = t` becomes `v = e` where nothing else reads t.
void merge_copies(Nest& nest);

// `v = c ? f(v) : v` becomes `if (c) v = f(v)`, the form in which reductions are recognised.
void expose_updates(Nest& nest);

}  // namespace clocl::analysis
