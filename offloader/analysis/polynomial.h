// Integer expressions as sums of products, which makes their structure comparable.
#pragma once

#include <stdexcept>

#include "offloader/analysis/vocabulary.h"

namespace clocl::analysis {

// The nest is past a limit of the analysis. what() says which.
class TooComplex : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Atom numbers in ascending order, each as often as it is a factor.
using Monomial = std::vector<int>;
// No coefficient is zero.
using Polynomial = std::map<Monomial, int64_t>;

// sum + factor * term
Polynomial add_multiple(Polynomial sum, int64_t factor, const Polynomial& term);
Polynomial multiply(const Polynomial& left, const Polynomial& right);

// Numbers the parts of expressions that are not sums or products: variables, quotients, loads.
class Atoms {
 public:
  // `expr` is I64. Throws TooComplex if a coefficient overflows or there are too many terms.
  Polynomial expand(const Expr& expr);
  Expr to_expr(const Polynomial& polynomial) const;
  const Expr& atom(int number) const { return atoms_[number]; }

 private:
  std::vector<Expr> atoms_;
};

// An I64 expression with like terms collected.
Expr collect_terms(const Expr& expr);

// An I64 sum of products that is congruent to `expr` modulo 2^(8 * bytes). `leaf` converts the parts where that stops.
Expr modular_form(const Expr& expr, size_t bytes, const std::function<Expr(const Expr&)>& leaf);

// By how much an I64 expression grows with `variable`, if it is linear in it.
std::optional<Expr> slope(const Expr& expr, VariableId variable);

}  // namespace clocl::analysis
