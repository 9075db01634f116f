// Unroll-and-jam: runs several independent iterations as one, so that they share loops and loads.
#pragma once

#include "offloader/analysis/vocabulary.h"

namespace clocl::codegen {

struct Copy {
  ir::Substitution counters;
  Expr wanted;  // whether this iteration exists; if not, it touches no memory
};

// Some copy must be wanted. Each gets its own variables, except for the `common` ones that all accumulate into.
Body jam(Nest& nest, const Body& body, std::vector<Copy> copies, const VariableSet& common);

// `body` under `condition`, which may be a constant.
Body when(const Expr& condition, Body body);

}  // namespace clocl::codegen
