// Interval arithmetic: what an integer formula can be while some counters range over a box.
#pragma once

#include "offloader/analysis/box.h"

namespace clocl::schedule {

using Intervals = std::map<VariableId, analysis::Range>;

// Bounds on an I64 formula, which do not read the counters. Null if there is none.
Expr lowest(const Expr& expr, const Intervals& intervals);
Expr highest(const Expr& expr, const Intervals& intervals);

// The exact range of an I64 formula that is linear in the counters, whose factors need not be constants.
std::optional<analysis::Range> range_of_linear(const Expr& expr, const Intervals& intervals);

// False only if `condition` is false everywhere in the box. It can be evaluated anywhere.
Expr may_hold(const Expr& condition, const Intervals& intervals);

// Whether it divides by something that might be zero.
bool may_trap(const Expr& expr);

}  // namespace clocl::schedule
