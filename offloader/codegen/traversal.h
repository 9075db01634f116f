// The code with which a work-item finds its iterations.
#pragma once

#include "offloader/schedule/shape.h"

namespace clocl::codegen {

// Launches have one dimension, since devices allow few groups in the others.
struct Traversal {
  Body body;
  VariableId group = -1;  // U32 variables that the kernel sets to the work-group's and the work-item's number
  VariableId item = -1;
  std::map<VariableId, Expr> from_host;  // further variables, which the host computes and passes
  Expr groups;                           // how many to launch; a formula for the host
};

// `iteration` is what each iteration of the kernel's axes does. If the kernel is ordered, a work-item meets its
// iterations in their original order. `common` are the variables that a work-item's iterations accumulate into.
Traversal traverse(Nest& nest, const schedule::Kernel& kernel, const schedule::Shape& shape, const Body& iteration,
                   const VariableSet& common);

// Counts from zero, grows with the original order, and is below the second value.
std::pair<Expr, Expr> iteration_number(const schedule::Kernel& kernel);

}  // namespace clocl::codegen
