// Hands integer expressions to the support library, which evaluates them on the host.
#pragma once

#include "offloader/analysis/vocabulary.h"
#include "offloader/launch/formula.h"

namespace clocl::codegen {

// `expr` is an integer formula of variables that have slots. The result fails to evaluate rather than give another
// value than the IR's.
launch::Formula to_formula(const Expr& expr, const std::map<VariableId, int>& slots);

}  // namespace clocl::codegen
