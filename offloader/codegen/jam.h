// Unroll-and-jam: runs several independent iterations as one, so that they share loops and loads.
#pragma once

#include "offloader/codegen/workspace.h"

namespace clocl::codegen {

struct Copy {
  ir::Substitution counters;
  Expr wanted;  // whether this iteration exists; if not, it touches none of the program's memory
};

// Some copy in the group must be wanted. Each gets its own variables, except for the accumulators.
Body jam(Workspace& workspace, const Body& body, std::vector<Copy> copies);

}  // namespace clocl::codegen
