#include "offloader/frontends/c/lowering/counted_loops.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "offloader/frontends/c/lowering/emitter.h"

namespace clocl::frontends::c::lowering {
namespace {

using ir::operator+;
using ir::operator-;
using ir::operator*;
using ir::Stmt;

Expr as_i64(const Expr& expr) { return ir::cast(Type::I64, expr); }

Op mirrored(Op op) {
  return op == Op::Lt ? Op::Gt : op == Op::Gt ? Op::Lt : op == Op::Le ? Op::Ge : op == Op::Ge ? Op::Le : op;
}

int64_t largest_of(Type type) {
  return ir::size_of(type) == 8 ? INT64_MAX : (int64_t{1} << (8 * ir::size_of(type) - ir::is_signed(type))) - 1;
}
int64_t smallest_of(Type type) { return ir::is_signed(type) ? -largest_of(type) - 1 : 0; }

// `variable + offset  compare  limit`, computed in `type`.
struct Test {
  Expr variable;
  Expr offset;
  Op compare;
  Expr limit;
  Type type;
};

// `variable += step`, as statement `position` of the body.
struct Increment {
  size_t position;
  Expr step;   // an I64
  bool wraps;  // passing the end of the variable's type is defined
};

// The variable under conversions that lose no bits, or null.
Expr widened_variable(const Expr& expr) {
  const bool widens = expr->op == Op::Cast && ir::is_integer(expr->operands[0]->type) &&
                      ir::size_of(expr->type) >= ir::size_of(expr->operands[0]->type);
  const Expr& inner = widens ? expr->operands[0] : expr;
  return inner->op == Op::Variable && ir::is_integer(inner->type) ? inner : nullptr;
}

// C++20 turns `it != end` into `!(it == end)`.
Expr without_negation(const Expr& test) {
  if (test->op != Op::Not || test->operands[0]->op != Op::Eq) return test;
  return ir::binary(Op::Ne, test->operands[0]->operands[0], test->operands[0]->operands[1]);
}

// `i < 1e6` as a test on integers.
Expr without_reals(const Expr& test) {
  const auto& operands = test->operands;
  if (operands.size() != 2 || operands[0]->op != Op::Cast || operands[1]->op != Op::Constant) return test;
  const Expr& counter = operands[0]->operands[0];
  const double limit = operands[1]->real;
  const double exact_below = operands[1]->type == Type::F32 ? 0x1p24 : 0x1p53;
  if (!ir::is_float(operands[1]->type) || !ir::is_signed(counter->type) || !(std::abs(limit) < exact_below))
    return test;
  if (test->op < Op::Lt || test->op > Op::Ge) return test;
  const double rounded = test->op == Op::Lt || test->op == Op::Ge ? std::ceil(limit) : std::floor(limit);
  return ir::binary(test->op, as_i64(counter), ir::integer(static_cast<int64_t>(rounded)));
}

std::optional<Test> match_test(const Expr& condition, const Effects& body) {
  const auto is_fixed = [&](const Expr& expr) {
    Effects effects;
    effects.add(expr);
    return !body.disturbs(effects);
  };
  if (condition->op == Op::And) {
    auto first = match_test(condition->operands[0], body);
    const auto second = match_test(condition->operands[1], body);
    // The second limit is evaluated early, so it must be unable to fail.
    const auto can_fail = [](const Expr& part) {
      return part->op == Op::Load || part->op == Op::Div || part->op == Op::Rem;
    };
    if (!first || !second || !ir::equal(first->variable, second->variable) ||
        !ir::equal(first->offset, second->offset) || first->compare != second->compare || first->compare == Op::Ne ||
        first->type != second->type || ir::size_of(first->type) < 4 || ir::any_part(second->limit, can_fail)) {
      return std::nullopt;
    }
    first->limit = ir::binary(first->compare <= Op::Le ? Op::Min : Op::Max, first->limit, second->limit);
    return first;
  }
  const Expr test = without_reals(without_negation(condition));
  if (test->op < Op::Lt || test->op > Op::Ne || test->op == Op::Eq || !ir::is_integer(test->operands[0]->type)) {
    return std::nullopt;
  }
  const bool flipped = is_fixed(test->operands[0]);
  Expr moving = test->operands[flipped ? 1 : 0];
  const Expr& limit = test->operands[flipped ? 0 : 1];
  if (!is_fixed(limit)) return std::nullopt;
  Expr offset = ir::integer(0);
  if ((moving->op == Op::Add || moving->op == Op::Sub) && is_fixed(moving->operands[1])) {
    offset = moving->op == Op::Add ? as_i64(moving->operands[1]) : ir::unary(Op::Neg, as_i64(moving->operands[1]));
    moving = Expr(moving->operands[0]);
  }
  const Expr variable = widened_variable(moving);
  if (!variable) return std::nullopt;
  return Test{variable, offset, flipped ? mirrored(test->op) : test->op, limit, limit->type};
}

std::optional<Increment> match_increment(const Body& body, const Expr& variable) {
  const auto assigns = [&](const Stmt& stmt) { return stmt.kind == Stmt::Kind::Assign && stmt.id == variable->id; };
  int assignments = 0;
  ir::visit_statements(body, [&](const Stmt& stmt) { assignments += assigns(stmt); });
  const auto stmt = std::ranges::find_if(body, assigns);
  if (assignments != 1 || stmt == body.end()) return std::nullopt;
  const Expr& sum = stmt->value->op == Op::Cast ? stmt->value->operands[0] : stmt->value;
  if ((sum->op != Op::Add && sum->op != Op::Sub) || !ir::is_integer(sum->type)) return std::nullopt;
  const auto is_self = [&](const Expr& term) {
    const Expr inner = widened_variable(term);
    return inner && inner->id == variable->id;
  };
  const bool self_first = is_self(sum->operands[0]);
  if (!self_first && (sum->op == Op::Sub || !is_self(sum->operands[1]))) return std::nullopt;
  const Expr amount = as_i64(sum->operands[self_first ? 1 : 0]);
  return Increment{static_cast<size_t>(stmt - body.begin()), sum->op == Op::Add ? amount : ir::unary(Op::Neg, amount),
                   sum->type != variable->type || ir::is_unsigned(sum->type)};
}

class LoopCounter {
 public:
  explicit LoopCounter(ir::Nest& nest) : nest_(nest) {
    const ir::VariableSet assigned = ir::assigned_in(nest.body);
    for (ir::VariableId id = 0; id < std::ssize(nest.variables); ++id) {
      if (nest.variables[id].input && !assigned.contains(id)) invariants_.insert(id);
    }
  }

  // Outer loops first: what is known of their counters helps with the inner ones. `known` has the values that were last
  // given to integer variables.
  Body convert(Body body, ir::Substitution known) {
    Body result;
    for (Stmt& stmt : body) {
      const ir::VariableSet assigned = assigned_by(stmt);
      Body epilogue;
      if (stmt.kind == Stmt::Kind::While) count(stmt, known, result, epilogue);
      const bool repeats = stmt.kind == Stmt::Kind::While || stmt.kind == Stmt::Kind::For;
      if (repeats) forget(known, assigned);
      if (!stmt.body.empty()) stmt.body = convert(std::move(stmt.body), known);
      if (!stmt.otherwise.empty()) stmt.otherwise = convert(std::move(stmt.otherwise), known);
      const bool is_plain = stmt.kind == Stmt::Kind::Assign && ir::is_integer(stmt.value->type) &&
                            !ir::reads_memory(stmt.value) && !ir::reads(stmt.value, stmt.id);
      forget(known, assigned);
      if (is_plain && known.size() < kMostKnown) known[stmt.id] = stmt.value;
      result.push_back(std::move(stmt));
      ir::append(result, std::move(epilogue));
    }
    return result;
  }

 private:
  static constexpr size_t kMostKnown = 256;
  static constexpr int kDeepest = 8;  // steps that a value is followed back

  // The values of the counter, as I64s: from `first` by `step`, stopping before `limit`.
  struct Range {
    Expr first, limit, step;
    bool ascends;
    bool starts_at_variable = true;  // otherwise `first` differs from the variable when there are no iterations
  };

  static ir::VariableSet assigned_by(const Stmt& stmt) {
    ir::VariableSet assigned;
    ir::visit_statements(stmt, [&](const Stmt& inner) {
      if (inner.kind == Stmt::Kind::Assign) assigned.insert(inner.id);
    });
    return assigned;
  }

  static void forget(ir::Substitution& known, const ir::VariableSet& changed) {
    if (changed.empty()) return;
    std::erase_if(known, [&](const auto& entry) {
      return changed.contains(entry.first) || ir::reads_any(entry.second, changed);
    });
  }

  static bool holds_product(const Expr& expr, const ir::Substitution& known, int depth = 0) {
    return ir::any_part(expr, [&](const Expr& part) {
      if (part->op == Op::Variable)
        return depth < kDeepest && known.contains(part->id) && holds_product(known.at(part->id), known, depth + 1);
      return part->op == Op::Mul &&
             std::ranges::none_of(part->operands, [](const Expr& factor) { return factor->op == Op::Constant; });
    });
  }

  // False if the condition is wrong or cannot be tested before the nest.
  bool assume(const Expr& condition) {
    if (!is_formula_of(condition, invariants_) || ir::constant_of(condition) == 0) return false;
    assumed_.push_back(condition);
    return true;
  }

  // As an I64. May make assumptions.
  bool is_natural(const Expr& expr, const ir::Substitution& known, int depth = 0) {
    if (ir::is_unsigned(expr->type) && expr->type != Type::U64) return true;
    if (is_formula_of(expr, invariants_)) return assume(ir::binary(Op::Ge, as_i64(expr), ir::integer(0)));
    const auto natural = [&](const Expr& part) { return depth < kDeepest && is_natural(part, known, depth + 1); };
    if (expr->op == Op::Variable)
      return naturals_.contains(expr->id) || (known.contains(expr->id) && natural(known.at(expr->id)));
    const bool widens = expr->op == Op::Cast && ir::is_integer(expr->operands[0]->type) &&
                        (expr->integer == 1 || ir::size_of(expr->type) == 8);
    return (widens || expr->op == Op::Add) && std::ranges::all_of(expr->operands, natural);
  }

  // A loop that nothing leaves early and whose variable steps by one past the end of its type would never end, and one
  // over 64 bits would not end in anybody's lifetime. Neither needs to be told from the loop without the wrap.
  std::optional<Range> range_of(const Test& test, const Increment& increment, const Expr& start, bool escapes,
                                const ir::Substitution& known) {
    const auto constant_step = ir::constant_of(increment.step);
    const bool unit = constant_step == 1 || constant_step == -1;
    if (constant_step == 0 || constant_step == INT64_MIN || (test.compare == Op::Ne && !unit)) return std::nullopt;
    const bool ascends = test.compare == Op::Ne ? constant_step == 1 : test.compare <= Op::Le;
    if (!assume(ir::binary(ascends ? Op::Gt : Op::Lt, increment.step, ir::integer(0)))) return std::nullopt;
    const int64_t beyond = test.compare == Op::Le ? 1 : test.compare == Op::Ge ? -1 : 0;
    Range range{as_i64(start), as_i64(test.limit) - test.offset + ir::integer(beyond), increment.step, ascends};

    const Type type = test.variable->type;
    const bool plain = ir::constant_of(test.offset) == 0;
    if (escapes && ir::size_of(test.type) == 8 && (beyond != 0 || test.type == Type::U64)) return std::nullopt;
    if (ir::is_unsigned(test.type) && (test.type == Type::U64 || ir::is_signed(type) || !plain)) {
      // The unsigned test agrees with a signed one only while its lower side is not negative.
      if (!plain && test.type != Type::U64 &&
          !assume(ir::binary(Op::Le, range.first + test.offset, ir::integer(largest_of(test.type))))) {
        return std::nullopt;
      }
      if (!ascends && (!plain || ir::is_signed(type))) return std::nullopt;
      if (!is_natural(ascends ? range.first + test.offset : test.limit, known)) {
        if (!plain || type != Type::U64 || beyond != 0 || test.compare == Op::Ne) return std::nullopt;
        (ascends ? range.first : range.limit) = as_i64(ir::binary(Op::Min, start, test.limit));
        range.starts_at_variable = !ascends;
      }
    } else if (type == Type::U64) {
      return std::nullopt;
    }
    const bool exact = test.type == type && plain;
    const bool counts_down_to_zero = exact && !ascends && ir::is_unsigned(type) && ir::constant_of(test.limit) == 0;
    const bool stops_in_time =
        unit && (test.compare == Op::Ne ? counts_down_to_zero : !escapes || (exact && beyond == 0));
    if (increment.wraps && ir::size_of(type) < 8 && !stops_in_time) {
      const Expr last = range.limit + range.step - ir::integer(ascends ? 1 : -1);
      if (!assume(ir::binary(ascends ? Op::Le : Op::Ge, last,
                             ir::integer(ascends ? largest_of(type) : smallest_of(type)))) ||
          (test.compare == Op::Ne && !assume(ir::binary(ascends ? Op::Le : Op::Ge, range.first, range.limit)))) {
        return std::nullopt;
      }
    }
    return range;
  }

  void count(Stmt& loop, const ir::Substitution& known, Body& prologue, Body& epilogue) {
    Effects body;
    body.add(loop.body);
    const auto test = match_test(loop.value, body);
    const auto increment = test ? match_increment(loop.body, test->variable) : std::nullopt;
    if (!increment) return;
    const Expr& variable = test->variable;
    const std::string name = nest_.variables[variable->id].name;
    const bool escapes = ir::escape_from(loop) != nullptr;
    const bool replaces = !escapes && increment->position + 1 == loop.body.size();

    Expr start = variable;
    const auto value = known.find(variable->id);
    const bool is_known = value != known.end() && !ir::reads_any(value->second, body.assigned);
    if (is_known) start = value->second;
    if (!is_known && !replaces) start = new_variable(name + "_start", variable->type);
    assumed_.clear();
    const auto range = range_of(*test, *increment, start, escapes, known);
    if (!range) return;
    if (!is_known && !replaces) prologue.push_back(ir::assign(start->id, variable, loop.origin));
    for (const Expr& condition : assumed_) {
      add_requirement(
          nest_, condition,
          fmt::format("`{}` on line {} may wrap around or step away from its limit", name, loop.origin.line));
    }

    // From i * n to i * n + m is from 0 to m, which is affine.
    const auto constant_step = holds_product(range->first, known) ? std::nullopt : ir::constant_of(range->step);
    const Expr stride = range->ascends ? range->step : ir::unary(Op::Neg, range->step);
    const Expr distance = range->ascends ? range->limit - range->first : range->first - range->limit;
    const Expr trips = ir::binary(Op::FloorDiv, distance + (stride - ir::integer(1)), stride);
    const Expr counter =
        new_variable(constant_step ? name : name + "_trip", constant_step ? variable->type : Type::I64);
    assumed_.clear();
    if (!constant_step || variable->type == Type::U64 ||
        (range->ascends && is_natural(range->first, known) && std::ranges::all_of(assumed_, is_certain))) {
      naturals_.insert(counter->id);
    }
    const Expr current = constant_step ? counter : ir::exact_cast(variable->type, range->first + counter * range->step);
    if (replaces) {
      loop.body.pop_back();
      loop.body = ir::substitute(std::move(loop.body), {{variable->id, current}});
    } else {
      loop.body.insert(loop.body.begin(), ir::assign(variable->id, current, loop.origin));
    }
    const Expr last = range->starts_at_variable && ir::constant_of(stride) == 1
                          ? ir::binary(range->ascends ? Op::Max : Op::Min, range->first, range->limit)
                          : as_i64(start) + ir::binary(Op::Max, trips, ir::integer(0)) * range->step;
    epilogue.push_back(ir::assign(variable->id, ir::exact_cast(variable->type, last), loop.origin));
    loop = constant_step ? ir::for_loop(counter->id, range->first, range->limit, *constant_step, std::move(loop.body),
                                        loop.origin)
                         : ir::for_loop(counter->id, ir::integer(0), trips, 1, std::move(loop.body), loop.origin);
  }

  static bool is_certain(const Expr& condition) { return ir::constant_of(condition) == 1; }

  Expr new_variable(const std::string& name, Type type) {
    return ir::variable(ir::add_variable(nest_, {.name = name, .type = type}), type);
  }

  ir::Nest& nest_;
  ir::VariableSet invariants_;
  ir::VariableSet naturals_;  // counters that are never negative
  std::vector<Expr> assumed_;
};

}  // namespace

void count_loops(ir::Nest& nest) { nest.body = LoopCounter(nest).convert(std::move(nest.body), {}); }

}  // namespace clocl::frontends::c::lowering
