#include "offloader/schedule/interval.h"

#include "offloader/analysis/polynomial.h"

namespace clocl::schedule {
namespace {

Expr extreme_of(const Expr& expr, bool high, const Intervals& intervals) {
  const auto is_counter = [&](const Expr& part) { return part->op == Op::Variable && intervals.contains(part->id); };
  if (!ir::any_part(expr, is_counter)) return expr;
  if (expr->type != Type::I64) return nullptr;
  const auto& operands = expr->operands;
  const auto combine = [&](Op op, size_t left, bool left_high, bool right_high) -> Expr {
    const Expr one = extreme_of(operands[left], left_high, intervals);
    const Expr other = extreme_of(operands[left + 1], right_high, intervals);
    return one && other ? ir::binary(op, one, other) : nullptr;
  };
  switch (expr->op) {
    case Op::Variable:
      return high ? intervals.at(expr->id).last : intervals.at(expr->id).first;
    case Op::Neg:
      return extreme_of(ir::binary(Op::Sub, ir::integer(0), operands[0]), high, intervals);
    case Op::Add:
    case Op::Min:
    case Op::Max:
      return combine(expr->op, 0, high, high);
    case Op::Sub:
      return combine(Op::Sub, 0, high, !high);
    case Op::Select:
      return combine(high ? Op::Max : Op::Min, 1, high, high);
    case Op::Mul:
    case Op::Div:
    case Op::FloorDiv: {
      auto factor = ir::constant_of(operands[1]);
      if (!factor && expr->op == Op::Mul) factor = ir::constant_of(operands[0]);
      const bool end = high == (factor > 0);
      return factor ? combine(expr->op, 0, end, end) : nullptr;
    }
    default:
      return nullptr;
  }
}

}  // namespace

Expr lowest(const Expr& expr, const Intervals& intervals) { return extreme_of(expr, false, intervals); }
Expr highest(const Expr& expr, const Intervals& intervals) { return extreme_of(expr, true, intervals); }

std::optional<analysis::Range> range_of_linear(const Expr& expr, const Intervals& intervals) {
  if (!analysis::is_integer_formula(expr)) return std::nullopt;
  ir::Substitution corner;
  VariableSet counters;
  for (const auto& [counter, range] : intervals) {
    corner[counter] = range.first;
    counters.insert(counter);
  }
  const Expr start = ir::substitute(expr, corner);
  analysis::Range reached{start, start};
  for (const auto& [counter, range] : intervals) {
    if (!ir::reads(expr, counter)) continue;
    const auto step = analysis::slope(expr, counter);
    if (!step || ir::reads_any(*step, counters)) return std::nullopt;
    const Expr way = *step * analysis::collect_terms(range.last - range.first);
    reached = {reached.first + ir::binary(Op::Min, way, ir::integer(0)),
               reached.last + ir::binary(Op::Max, way, ir::integer(0))};
  }
  return reached;
}

Expr may_hold(const Expr& condition, const Intervals& intervals) {
  const auto& operands = condition->operands;
  if (condition->op == Op::And || condition->op == Op::Or) {
    return ir::binary(condition->op, may_hold(operands[0], intervals), may_hold(operands[1], intervals));
  }
  const bool orders = condition->op >= Op::Lt && condition->op <= Op::Ge;
  if (!orders || !analysis::is_integer_formula(condition) || may_trap(condition)) return ir::boolean(true);
  const bool left_is_greater = condition->op >= Op::Gt;
  const Expr left = extreme_of(operands[0], left_is_greater, intervals);
  const Expr right = extreme_of(operands[1], !left_is_greater, intervals);
  return left && right ? ir::binary(condition->op, left, right) : ir::boolean(true);
}

bool may_trap(const Expr& expr) {
  return ir::any_part(expr, [](const Expr& part) {
    return part->op >= Op::Div && part->op <= Op::FloorMod && !ir::is_float(part->type) &&
           ir::constant_of(part->operands[1]).value_or(0) <= 0;
  });
}

}  // namespace clocl::schedule
