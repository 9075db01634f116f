// Recognises variables and array elements that a loop only accumulates into.
#pragma once

#include "offloader/analysis/vocabulary.h"

namespace clocl::analysis {

struct Reduction {
  // clang-format off
  enum class Kind {
    Sum, Product, Xor,                        // each work-item starts from the identity
    BitAnd, BitOr, All, Any, Min, Max,        // each starts from the initial value, which may count many times
    Best,                                     // if (e > v) { v = e; payload = ...; }
    Last,                                     // never read; the latest assignment counts
  };
  // clang-format on
  Kind kind = Kind::Sum;
  VariableId variable = -1;

  // For Best: the variable is replaced when `candidate compare variable` holds, so Ge keeps the last of equals.
  Op compare = Op::Gt;
  VariableSet payload;
  // The test is written as the negation of its opposite, which is the same only if no NaN takes part.
  bool assumes_no_nan = false;

  bool operator==(const Reduction&) const = default;
  bool starts_from_identity() const { return kind <= Kind::Xor; }
};

// A value of the form `self op term op term ...`.
struct Fold {
  struct Term {
    Expr value;
    bool subtracted = false;
  };
  Reduction::Kind kind;
  std::vector<Term> terms;
};

// `self` is the variable or the load that `value` is assigned to.
std::optional<Fold> match_fold(const Expr& value, const Expr& self);

// Nothing unless every use of the variable in `body` is part of one kind of reduction.
std::optional<Reduction> find_reduction(const Nest& nest, const Body& body, VariableId variable);

// Whether every access of the array in `body` belongs to an `a[x] += e`.
bool is_only_added_to(const Nest& nest, const Body& body, ArrayId array);

// "a sum", "a maximum with its position" and so on.
std::string describe(const Reduction& reduction);

}  // namespace clocl::analysis
