#include "offloader/analysis/reductions.h"

#include <algorithm>

namespace clocl::analysis {
namespace {

using Kind = Reduction::Kind;

std::optional<Kind> kind_of_operation(const Expr& expr) {
  // clang-format off
  switch (expr->op) {
    case Op::Add: case Op::Sub: return Kind::Sum;
    case Op::Mul: return Kind::Product;
    case Op::BitXor: return Kind::Xor;
    case Op::BitAnd: return Kind::BitAnd;
    case Op::BitOr: return Kind::BitOr;
    case Op::And: return Kind::All;
    case Op::Or: return Kind::Any;
    case Op::Min: return Kind::Min;
    case Op::Max: return Kind::Max;
    default: break;
  }
  // clang-format on
  if (expr->function == "fmin") return Kind::Min;
  if (expr->function == "fmax") return Kind::Max;
  return std::nullopt;
}

bool mentions(const Expr& expr, const Expr& self) {
  return ir::any_part(expr, [&](const Expr& part) { return part->op == self->op && part->id == self->id; });
}

// Whether `term` is `self`, converted in a way that does not disturb a reduction of this kind.
bool stands_for(const Expr& term, const Expr& self, Kind kind) {
  if (ir::equal(term, self)) return true;
  if (kind == Kind::All || kind == Kind::Any) {
    const bool tests = term->op == Op::Cast || (term->op == Op::Ne && ir::constant_of(term->operands[1]) == 0);
    const Expr& tested = tests ? term->operands[0] : term;
    return tests && !ir::is_float(self->type) && ir::equal(tested, ir::cast(tested->type, self)) &&
           ir::size_of(tested->type) >= ir::size_of(self->type);
  }
  const bool ordered = (kind == Kind::Min || kind == Kind::Max) && !ir::is_float(self->type);
  return !ordered && term->op == Op::Cast && ir::equal(term->operands[0], self) &&
         ir::is_float(term->type) == ir::is_float(self->type) && ir::size_of(term->type) >= ir::size_of(self->type);
}

// Follows the operations down to `self`, collecting the other operands.
bool collect_fold(const Expr& expr, const Expr& self, Fold& fold) {
  if (stands_for(expr, self, fold.kind)) return true;
  if (kind_of_operation(expr) != fold.kind) return false;
  const bool left = mentions(expr->operands[0], self);
  if (left == mentions(expr->operands[1], self) || (!left && expr->op == Op::Sub)) return false;
  if (!collect_fold(expr->operands[left ? 0 : 1], self, fold)) return false;
  fold.terms.push_back({expr->operands[left ? 1 : 0], expr->op == Op::Sub});
  return true;
}

Op mirrored(Op op) { return op == Op::Lt ? Op::Gt : op == Op::Gt ? Op::Lt : op == Op::Le ? Op::Ge : Op::Le; }
Op opposite(Op op) { return op == Op::Lt ? Op::Ge : op == Op::Ge ? Op::Lt : op == Op::Le ? Op::Gt : Op::Le; }

// The one part of a conjunction that reads the variable, or null.
Expr test_of(const Expr& condition, VariableId variable) {
  if (condition->op != Op::And) return condition;
  return ir::reads(condition->operands[0], variable)
             ? (ir::reads(condition->operands[1], variable) ? nullptr : test_of(condition->operands[0], variable))
             : test_of(condition->operands[1], variable);
}

std::optional<Reduction> match_best(const Stmt& branch, VariableId variable) {
  Reduction best{.kind = Kind::Best, .variable = variable, .payload = ir::assigned_in(branch.body)};
  const auto plain = [&](const Stmt& stmt) {
    return stmt.kind == Stmt::Kind::Assign && !ir::reads_any(stmt.value, best.payload);
  };
  const auto update = std::ranges::find(branch.body, variable, &Stmt::id);
  Expr test = test_of(branch.value, variable);
  if (!test || !branch.otherwise.empty() || !std::ranges::all_of(branch.body, plain) || update == branch.body.end() ||
      best.payload.size() != branch.body.size()) {
    return std::nullopt;
  }
  const bool negated = test->op == Op::Not;
  if (negated) test = test->operands[0];
  if (test->op < Op::Lt || test->op > Op::Ge) return std::nullopt;
  const bool variable_first = ir::is_variable(test->operands[0], variable);
  if (!ir::is_variable(test->operands[variable_first ? 0 : 1], variable) ||
      !ir::equal(test->operands[variable_first ? 1 : 0], update->value)) {
    return std::nullopt;
  }
  best.compare = variable_first ? mirrored(test->op) : test->op;
  if (negated) best.compare = opposite(best.compare);
  best.assumes_no_nan = negated && ir::is_float(update->value->type);
  best.payload.erase(variable);
  return best;
}

class ReductionFinder {
 public:
  ReductionFinder(const Nest& nest, VariableId variable) : self_(ir::value_of(nest, variable)) {}

  std::optional<Reduction> find(const Body& body) {
    if (!accepts(body) || !found_) return std::nullopt;
    bool payload_read = false;
    ir::visit_parts(body, [&](const Expr& part) {
      payload_read |= part->op == Op::Variable && found_->payload.contains(part->id);
    });
    const auto assigned_elsewhere = [&](VariableId id) { return other_assignments_.contains(id); };
    return payload_read || std::ranges::any_of(found_->payload, assigned_elsewhere) ? std::nullopt : found_;
  }

 private:
  bool accepts(const Body& body) {
    return std::ranges::all_of(body, [&](const Stmt& stmt) { return accepts(stmt); });
  }

  bool accepts(const Stmt& stmt) {
    const VariableId variable = self_->id;
    if (stmt.kind == Stmt::Kind::Assign && stmt.id == variable) {
      const auto fold = match_fold(stmt.value, self_);
      return fold && agrees({.kind = fold->kind, .variable = variable});
    }
    if (stmt.kind == Stmt::Kind::If && ir::reads(stmt.value, variable)) {
      const auto best = match_best(stmt, variable);
      return best && agrees(*best);
    }
    if (stmt.kind == Stmt::Kind::Assign) other_assignments_.insert(stmt.id);
    return std::ranges::none_of(ir::expressions_of(stmt), [&](const Expr& e) { return ir::reads(e, variable); }) &&
           accepts(stmt.body) && accepts(stmt.otherwise);
  }

  bool agrees(const Reduction& reduction) {
    if (!found_) found_ = reduction;
    return *found_ == reduction;
  }

  Expr self_;
  std::optional<Reduction> found_;
  VariableSet other_assignments_;
};

}  // namespace

std::optional<Fold> match_fold(const Expr& value, const Expr& self) {
  const Expr& operation = value->op == Op::Cast ? value->operands[0] : value;
  const auto kind = kind_of_operation(operation);
  if (!kind || ir::is_float(operation->type) != ir::is_float(self->type)) return std::nullopt;
  Fold fold{*kind, {}};
  if (!collect_fold(operation, self, fold) || fold.terms.empty()) return std::nullopt;
  if (self->type == Type::Bool && fold.kind != Kind::All && fold.kind != Kind::Any) {
    if (fold.kind != Kind::BitAnd && fold.kind != Kind::BitOr) return std::nullopt;
    fold.kind = fold.kind == Kind::BitAnd ? Kind::All : Kind::Any;
  }
  return fold;
}

std::optional<Reduction> find_reduction(const Nest& nest, const Body& body, VariableId variable) {
  return ReductionFinder(nest, variable).find(body);
}

bool is_only_added_to(const Nest& nest, const Body& body, ArrayId array) {
  int other_accesses = 0;
  ir::visit_parts(body, [&](const Expr& part) { other_accesses += part->op == Op::Load && part->id == array; });
  bool all_add = true;
  ir::visit_statements(body, [&](const Stmt& stmt) {
    if (stmt.kind != Stmt::Kind::Store || stmt.id != array) return;
    const auto fold = match_fold(stmt.value, ir::load(array, nest.arrays[array].element, stmt.indices));
    all_add &= fold && fold->kind == Kind::Sum;
    --other_accesses;
  });
  return all_add && other_accesses == 0;
}

std::string describe(const Reduction& reduction) {
  constexpr const char* kNames[] = {"a sum",         "a product",    "a parity",  "a bitwise and", "a bitwise or",
                                    "a logical and", "a logical or", "a minimum", "a maximum"};
  if (reduction.kind == Kind::Last) return "the last iteration's";
  if (reduction.kind != Kind::Best) return kNames[static_cast<int>(reduction.kind)];
  const bool maximum = reduction.compare == Op::Gt || reduction.compare == Op::Ge;
  return std::string(maximum ? "a maximum" : "a minimum") + (reduction.payload.empty() ? "" : " with its position");
}

}  // namespace clocl::analysis
