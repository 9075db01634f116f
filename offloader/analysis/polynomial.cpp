#include "offloader/analysis/polynomial.h"

#include <algorithm>

namespace clocl::analysis {
namespace {

constexpr size_t kMostTerms = 256;

void add_term(Polynomial& sum, const Monomial& monomial, int64_t left, int64_t right) {
  int64_t product = 0;
  int64_t& coefficient = sum[monomial];
  if (__builtin_mul_overflow(left, right, &product) || __builtin_add_overflow(coefficient, product, &coefficient) ||
      coefficient == INT64_MIN || sum.size() > kMostTerms) {
    throw TooComplex("an index or bound has too many terms, or too large a factor");
  }
  if (coefficient == 0) sum.erase(monomial);
}

}  // namespace

Polynomial add_multiple(Polynomial sum, int64_t factor, const Polynomial& term) {
  for (const auto& [monomial, coefficient] : term) add_term(sum, monomial, factor, coefficient);
  return sum;
}

Polynomial multiply(const Polynomial& left, const Polynomial& right) {
  Polynomial product;
  for (const auto& [a, a_coefficient] : left) {
    for (const auto& [b, b_coefficient] : right) {
      Monomial merged;
      std::ranges::merge(a, b, std::back_inserter(merged));
      add_term(product, merged, a_coefficient, b_coefficient);
    }
  }
  return product;
}

Polynomial Atoms::expand(const Expr& expr) {
  const auto& operands = expr->operands;
  if (expr->op == Op::Constant) return add_multiple({}, expr->integer, {{{}, 1}});
  if (expr->op == Op::Neg) return add_multiple({}, -1, expand(operands[0]));
  if (expr->op == Op::Add || expr->op == Op::Sub || expr->op == Op::Mul) {
    const Polynomial left = expand(operands[0]);
    const Polynomial right = expand(operands[1]);
    return expr->op == Op::Mul ? multiply(left, right) : add_multiple(left, expr->op == Op::Add ? 1 : -1, right);
  }
  const auto known = std::ranges::find_if(atoms_, [&](const Expr& atom) { return ir::equal(atom, expr); });
  const int number = static_cast<int>(known - atoms_.begin());
  if (known == atoms_.end()) atoms_.push_back(expr);
  return {{{number}, 1}};
}

Expr Atoms::to_expr(const Polynomial& polynomial) const {
  // Added terms come first and the constant last, as people write them.
  std::vector<std::pair<Monomial, int64_t>> terms(polynomial.begin(), polynomial.end());
  std::ranges::stable_sort(terms, {}, [](const auto& term) { return std::pair(term.second < 0, term.first.empty()); });
  Expr sum;
  for (const auto& [monomial, coefficient] : terms) {
    Expr product = ir::integer(1);
    for (const int number : monomial) product = product * atoms_[number];
    product = product * ir::integer(std::abs(coefficient));
    if (coefficient > 0) {
      sum = sum ? sum + product : product;
    } else {
      sum = sum ? sum - product : ir::unary(Op::Neg, product);
    }
  }
  return sum ? sum : ir::integer(0);
}

Expr collect_terms(const Expr& expr) {
  try {
    Atoms atoms;
    return atoms.to_expr(atoms.expand(expr));
  } catch (const TooComplex&) {
    return expr;
  }
}

Expr modular_form(const Expr& expr, size_t bytes, const std::function<Expr(const Expr&)>& leaf) {
  if (ir::size_of(expr->type) < bytes) return leaf(expr);
  const auto operand = [&](size_t position) { return modular_form(expr->operands[position], bytes, leaf); };
  switch (expr->op) {
    case Op::Constant:
      return ir::cast(Type::I64, bytes == 4 ? ir::cast(Type::I32, expr) : expr);
    case Op::Cast:
      return ir::is_integer(expr->operands[0]->type) && expr->type != Type::Bool ? operand(0) : leaf(expr);
    case Op::Neg:
      return ir::unary(Op::Neg, operand(0));
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
      return ir::binary(expr->op, operand(0), operand(1));
    case Op::Shl: {
      const auto count = ir::constant_of(expr->operands[1]);
      return count && *count >= 0 && *count < 31 ? operand(0) * ir::integer(int64_t{1} << *count) : leaf(expr);
    }
    default:
      return leaf(expr);
  }
}

std::optional<Expr> slope(const Expr& expr, VariableId variable) {
  const Expr next = ir::variable(variable, Type::I64) + ir::integer(1);
  const Expr difference = collect_terms(ir::substitute(expr, {{variable, next}}) - expr);
  if (ir::reads(difference, variable)) return std::nullopt;
  return difference;
}

}  // namespace clocl::analysis
