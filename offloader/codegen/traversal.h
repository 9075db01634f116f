// The code with which a work-item finds its iterations.
#pragma once

#include "offloader/codegen/workspace.h"
#include "offloader/schedule/contraction.h"

namespace clocl::codegen {

// Launches have one dimension, since devices allow few groups in the others.
struct Traversal {
  Body body;
  std::map<VariableId, Expr> from_host;  // variables that the host computes and passes
  Expr groups;                           // how many to launch; a formula for the host
  Expr most_groups;                      // a bound on that for the whole routine, if the shape limits the groups
};

// `iteration` is what each iteration of the kernel's axes does. If the kernel is ordered, a work-item meets its
// iterations in their original order. `group_limit` is a formula that stands for shape.groups, and may be lower.
// If the shape alternates, the tiles are run backwards when the formula `turn` is odd.
Traversal traverse(Workspace& workspace, const Body& iteration, const Expr& group_limit, const Expr& turn);

// For a shape with panels.
Traversal traverse(Workspace& workspace, const schedule::Contraction& contraction);

// Counts from zero, grows with the original order, and is below the second value.
std::pair<Expr, Expr> iteration_number(const schedule::Kernel& kernel);

}  // namespace clocl::codegen
