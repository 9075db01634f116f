// Recognises the loops whose number of iterations is known when they start.
#pragma once

#include "offloader/ir/ir.h"

namespace clocl::frontends::c::lowering {

// Turns each While that steps one integer towards a fixed limit into a For with a counter of its own, followed by an
// assignment of the integer's final value. May add requirements on the inputs.
void count_loops(ir::Nest& nest);

}  // namespace clocl::frontends::c::lowering
