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
// Likewise if none may be wanted, so no loop or test is shared.
Body jam_straight(Workspace& workspace, const Body& body, std::vector<Copy> copies);

// For those that `body` assigns and that a copy does not have yet, except for the accumulators.
void give_own_variables(Workspace& workspace, const Body& body, std::vector<Copy>& copies);
// `body` with the copy's counters and variables.
Body instance(const Body& body, const Copy& copy);

}  // namespace clocl::codegen
