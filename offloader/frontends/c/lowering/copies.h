// Undoes the copying that passing and returning records by value brings with it.
#pragma once

#include "offloader/ir/ir.h"

namespace clocl::frontends::c::lowering {

// Turns `t = v; t = t + e; r = t; v = r` into `v = v + e`, also with other statements in between, so that analysis sees
// the sum. Only copies are merged: no two operations end up in one expression that were not in one before.
void merge_copy_chains(ir::Nest& nest);

}  // namespace clocl::frontends::c::lowering
