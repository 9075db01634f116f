// Additions to a small array, as in a histogram with few bins, would all contend for the same few words.
#pragma once

#include "offloader/codegen/workspace.h"

namespace clocl::codegen {

// Makes each work-item add up its own share first, where that saves atomic operations. `body` is all that a work-item
// does; its indices are flat, and its stores to atomic arrays hold increments.
void keep_subtotals(Workspace& workspace, Body& body);

}  // namespace clocl::codegen
