#include "offloader/analysis/affine.h"

#include <isl/aff.h>
#include <isl/ast.h>
#include <isl/options.h>
#include <isl/set.h>

#include <algorithm>

#include "offloader/analysis/polynomial.h"

namespace clocl::analysis {
namespace {

std::optional<isl::set> compare(Op op, const isl::pw_aff& left, const isl::pw_aff& right) {
  // clang-format off
  switch (op) {
    case Op::Lt: return left.lt_set(right);
    case Op::Le: return left.le_set(right);
    case Op::Gt: return left.gt_set(right);
    case Op::Ge: return left.ge_set(right);
    case Op::Eq: return left.eq_set(right);
    case Op::Ne: return left.ne_set(right);
    default: return std::nullopt;
  }
  // clang-format on
}

// Whether the value moves by more than one for a step of some counter.
bool leaps(const isl::pw_aff& value) {
  bool found = false;
  value.foreach_piece([&](const isl::set&, const isl::multi_aff& piece) {
    const isl::aff function = piece.at(0);
    for (int counter = 0; counter < isl_aff_dim(function.get(), isl_dim_in); ++counter) {
      found |= isl::manage(isl_aff_get_coefficient_val(function.get(), isl_dim_in, counter)).abs().gt(1);
    }
  });
  return found;
}

std::optional<isl::pw_aff> divide(Op op, const isl::pw_aff& dividend, const isl::pw_aff& divisor, int64_t constant) {
  // A few subscripts such as 5 * j % 256 keep isl busy for minutes, in arithmetic that its allowance does not count.
  constexpr int64_t kLargestModulusOfLeaps = 8;
  if ((op == Op::Rem || op == Op::FloorMod) && constant > kLargestModulusOfLeaps && leaps(dividend))
    return std::nullopt;
  // clang-format off
  switch (op) {
    case Op::Div: return dividend.tdiv_q(divisor);
    case Op::Rem: return dividend.tdiv_r(divisor);
    case Op::FloorDiv: return dividend.scale_down(constant).floor();
    case Op::FloorMod: return dividend.mod(constant);
    default: return std::nullopt;
  }
  // clang-format on
}

Op binary_op_of(isl_ast_expr_op_type type) {
  // clang-format off
  switch (type) {
    case isl_ast_expr_op_and: case isl_ast_expr_op_and_then: return Op::And;
    case isl_ast_expr_op_or: case isl_ast_expr_op_or_else: return Op::Or;
    case isl_ast_expr_op_max: return Op::Max;
    case isl_ast_expr_op_min: return Op::Min;
    case isl_ast_expr_op_add: return Op::Add;
    case isl_ast_expr_op_sub: return Op::Sub;
    case isl_ast_expr_op_mul: return Op::Mul;
    case isl_ast_expr_op_div: case isl_ast_expr_op_fdiv_q: case isl_ast_expr_op_pdiv_q: return Op::FloorDiv;
    case isl_ast_expr_op_pdiv_r: case isl_ast_expr_op_zdiv_r: return Op::FloorMod;
    case isl_ast_expr_op_eq: return Op::Eq;
    case isl_ast_expr_op_le: return Op::Le;
    case isl_ast_expr_op_lt: return Op::Lt;
    case isl_ast_expr_op_ge: return Op::Ge;
    case isl_ast_expr_op_gt: return Op::Gt;
    default: throw std::logic_error("isl built an expression of an unexpected kind");
  }
  // clang-format on
}

}  // namespace

bool is_integer_formula(const Expr& expr) {
  return !ir::any_part(expr, [](const Expr& part) { return part->op == Op::Load || ir::is_float(part->type); });
}

Affine::Affine(const Nest& nest) : context_(isl_ctx_alloc(), isl_ctx_free) {
  isl_options_set_on_error(context_.get(), ISL_ON_ERROR_CONTINUE);

  const VariableSet assigned = ir::assigned_in(nest.body);
  for (VariableId id = 0; id < std::ssize(nest.variables); ++id) {
    if (nest.variables[id].input && !assigned.contains(id)) invariant_inputs_.insert(id);
  }
}

isl::set Affine::remember(const isl::set& start, const std::vector<Expr>& exprs, const Counters& counters,
                          const std::function<isl::set()>& make) {
  const auto key = std::tuple(static_cast<const isl_set*>(start.get()), exprs, counters);
  if (!sets_.contains(key)) sets_.emplace(key, std::pair(start, make()));
  return sets_.at(key).second;
}

bool Affine::is_invariant(const Expr& expr) const {
  return is_integer_formula(expr) && !ir::any_part(expr, [&](const Expr& part) {
           return part->op == Op::Variable && !invariant_inputs_.contains(part->id);
         });
}

isl::set Affine::universe(size_t dimensions) const {
  while (universes_.size() <= dimensions) {
    universes_.push_back(
        isl::space::unit(context()).add_unnamed_tuple(static_cast<unsigned>(universes_.size())).universe_set());
  }
  return universes_[dimensions];
}

isl::pw_aff Affine::dimension(size_t position, size_t dimensions) const {
  return universe(dimensions).space().identity_multi_aff_on_domain().at(static_cast<int>(position));
}

isl::id Affine::parameter_name(const Expr& expr) {
  const auto known = std::ranges::find_if(parameters_, [&](const Expr& other) { return ir::equal(other, expr); });
  const isl::id name(context(), "p" + std::to_string(known - parameters_.begin()));
  if (known == parameters_.end()) parameters_.push_back(expr);
  return name;
}

isl::pw_aff Affine::parameter(const Expr& expr, size_t dimensions) {
  return isl::pw_aff::param_on_domain(universe(dimensions), parameter_name(expr));
}

std::optional<isl::pw_aff> Affine::value(const Expr& expr, const Counters& counters) {
  if (const auto known = values_.find({expr, counters}); known != values_.end()) return known->second;
  auto result = combine(expr, counters);
  if (!result && ir::is_integer(expr->type) && is_invariant(expr))
    result = parameter(ir::cast(Type::I64, expr), counters.size());
  return values_.try_emplace({expr, counters}, std::move(result)).first->second;
}

// Signed arithmetic cannot overflow, so it is the mathematical one. Other arithmetic is left to widening.
std::optional<isl::pw_aff> Affine::combine(const Expr& expr, const Counters& counters) {
  const auto& operands = expr->operands;
  if (const auto constant = ir::constant_of(expr)) {
    return universe(counters.size()).space().zero_aff_on_domain().add_constant(*constant);
  }
  if (expr->op == Op::Variable) {
    const auto counter = std::ranges::find(counters, expr->id);
    if (counter == counters.end()) return std::nullopt;
    return dimension(counter - counters.begin(), counters.size());
  }
  if (expr->op == Op::Cast) {
    const Type from = operands[0]->type;
    return ir::keeps_value(expr) && from != Type::U64 && from != Type::Bool && expr->type != Type::U64
               ? value(operands[0], counters)
               : std::nullopt;
  }
  if (!ir::is_signed(expr->type) || expr->op == Op::Load) return std::nullopt;
  const auto last = value(operands.back(), counters);
  if (!last || expr->op == Op::BitNot) return std::nullopt;
  if (expr->op == Op::Neg) return last->neg();
  const auto first = value(operands[operands.size() - 2], counters);
  if (!first) return std::nullopt;
  const auto divisor = ir::constant_of(operands.back());
  switch (expr->op) {
    case Op::Add:
      return first->add(*last);
    case Op::Sub:
      return first->sub(*last);
    case Op::Min:
      return first->min(*last);
    case Op::Max:
      return first->max(*last);
    case Op::Mul:
      return divisor || ir::constant_of(operands[0]) ? std::optional(first->mul(*last)) : std::nullopt;
    case Op::Select: {
      const auto taken = condition(operands[0], counters);
      if (!taken) return std::nullopt;
      return first->intersect_domain(*taken).union_add(last->subtract_domain(*taken));
    }
    default:
      return divisor > 0 ? divide(expr->op, *first, *last, *divisor) : std::nullopt;
  }
}

std::optional<isl::set> Affine::condition(const Expr& expr, const Counters& counters) {
  const auto& operands = expr->operands;
  const isl::set everything = universe(counters.size());
  if (expr->op == Op::Constant) return expr->integer != 0 ? everything : everything.subtract(everything);
  if (expr->op == Op::Not || expr->op == Op::And || expr->op == Op::Or) {
    const auto first = condition(operands[0], counters);
    if (first && expr->op == Op::Not) return everything.subtract(*first);
    const auto second = first ? condition(operands[1], counters) : std::nullopt;
    if (!second) return std::nullopt;
    return (expr->op == Op::And ? first->intersect(*second) : first->unite(*second)).coalesce();
  }
  const bool comparison = expr->op >= Op::Lt && expr->op <= Op::Ne;
  if ((comparison || expr->op == Op::Cast) && ir::is_integer(operands[0]->type) && operands[0]->type != Type::U64) {
    const auto left = value(operands[0], counters);
    const auto right = value(comparison ? operands[1] : ir::integer(0), counters);
    if (left && right) return compare(comparison ? expr->op : Op::Ne, *left, *right);
  }
  if (!is_invariant(expr)) return std::nullopt;
  return compare(Op::Gt, parameter(ir::cast(Type::I64, expr), counters.size()), *value(ir::integer(0), counters));
}

Expr Affine::to_expr(const isl::pw_aff& function) const {
  const isl::pw_aff simple = function.coalesce();
  return to_expr(isl::ast_build::from_context(simple.domain().coalesce()).expr_from(simple), {});
}

Expr Affine::to_expr(const isl::set& parameters) const {
  if (parameters.is_empty()) return ir::boolean(false);
  const auto build = isl::ast_build::from_context(parameters.space().universe_set());
  return ir::cast(Type::Bool, to_expr(build.expr_from(parameters.coalesce()), {}));
}

Expr Affine::to_expr(const isl::ast_expr& expr, const std::map<std::string, Expr>& iterators) const {
  if (expr.isa<isl::ast_expr_int>()) {
    const isl::val number = expr.as<isl::ast_expr_int>().val();
    if (number.abs().gt(INT64_MAX)) throw TooComplex("a bound does not fit in 64 bits");
    return ir::integer(number.num_si());
  }
  if (expr.isa<isl::ast_expr_id>()) {
    const std::string name = expr.as<isl::ast_expr_id>().id().name();
    return iterators.contains(name) ? iterators.at(name) : parameters_.at(std::stoul(name.substr(1)));
  }
  const auto operation = expr.as<isl::ast_expr_op>();
  const auto operand = [&](int position, Type type) {
    return ir::cast(type, to_expr(operation.arg(position), iterators));
  };
  const isl_ast_expr_op_type type = isl_ast_expr_op_get_type(expr.get());
  if (type == isl_ast_expr_op_minus) return ir::unary(Op::Neg, operand(0, Type::I64));
  if (type == isl_ast_expr_op_cond || type == isl_ast_expr_op_select) {
    return ir::select(operand(0, Type::Bool), operand(1, Type::I64), operand(2, Type::I64));
  }
  const Op op = binary_op_of(type);
  const Type operand_type = op == Op::And || op == Op::Or ? Type::Bool : Type::I64;
  Expr result = operand(0, operand_type);
  for (int position = 1; position < static_cast<int>(operation.n_arg()); ++position) {
    result = ir::binary(op, result, operand(position, operand_type));
  }
  return result;
}

}  // namespace clocl::analysis
