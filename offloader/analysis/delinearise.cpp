#include "offloader/analysis/delinearise.h"

#include <algorithm>
#include <numeric>

#include "offloader/analysis/box.h"
#include "offloader/analysis/polynomial.h"

namespace clocl::analysis {
namespace {

// isl deals well with smaller constant factors, as in a[2 * i + 1], and they rarely mean rows.
constexpr int64_t kShortestConstantRow = 8;

// The term of highest degree. The order is compatible with multiplication, so division by it ends.
const Polynomial::value_type& leading_term(const Polynomial& polynomial) {
  return *std::ranges::max_element(polynomial, {},
                                   [](const auto& term) { return std::pair(term.first.size(), term.first); });
}

size_t degree(const Polynomial& polynomial) { return leading_term(polynomial).first.size(); }

class DimensionFinder {
 public:
  DimensionFinder(const std::vector<PlacedIndex>& indices, Affine& affine) : indices_(indices), affine_(affine) {
    for (const PlacedIndex& placed : indices) polynomials_.push_back(atoms_.expand(placed.index));
  }

  std::optional<Dimensions> find() {
    const std::vector<Polynomial> strides = choose_strides();
    Dimensions result;
    for (const Polynomial& stride : strides) result.strides.push_back(atoms_.to_expr(stride));
    for (size_t k = 0; k < indices_.size(); ++k) {
      std::vector<Polynomial> parts;
      Polynomial rest = polynomials_[k];
      for (const Polynomial& stride : strides) parts.push_back(take_multiples(rest, stride));
      borrow_for_negative_columns(parts, strides, *indices_[k].position);
      auto& subscripts = result.subscripts.emplace_back();
      for (const Polynomial& part : parts) {
        subscripts.push_back(atoms_.to_expr(part));
        if (!affine_.value(subscripts.back(), indices_[k].position->counters)) return std::nullopt;
      }
    }
    return result;
  }

 private:
  // The factors with which the varying parts of one index are multiplied.
  std::vector<Polynomial> factors_of(const Polynomial& index) const {
    std::map<Monomial, Polynomial> by_varying_part;
    for (const auto& [monomial, coefficient] : index) {
      Monomial varying;
      Monomial invariant;
      for (const int atom : monomial) (affine_.is_invariant(atoms_.atom(atom)) ? invariant : varying).push_back(atom);
      if (!varying.empty()) by_varying_part[varying][invariant] = coefficient;
    }
    std::vector<Polynomial> factors;
    for (const auto& [varying, factor] : by_varying_part) {
      factors.push_back(add_multiple({}, leading_term(factor).second < 0 ? -1 : 1, factor));
    }
    return factors;
  }

  // The simplest factor of each degree; failing that, the constant ones that are large and not alone in their index.
  std::vector<Polynomial> choose_strides() const {
    std::map<size_t, Polynomial, std::greater<>> by_degree;
    std::set<int64_t, std::greater<>> constants;
    const auto weight = [](const Polynomial& stride) { return std::pair(stride.size(), leading_term(stride).second); };
    for (const Polynomial& index : polynomials_) {
      const std::vector<Polynomial> factors = factors_of(index);
      for (const Polynomial& factor : factors) {
        if (degree(factor) > 0) {
          Polynomial& best = by_degree[degree(factor)];
          if (best.empty() || weight(factor) < weight(best)) best = factor;
        } else if (factors.size() > 1 && factor.begin()->second >= kShortestConstantRow) {
          constants.insert(factor.begin()->second);
        }
      }
    }
    std::vector<Polynomial> strides;
    for (const auto& [order, stride] : by_degree) strides.push_back(stride);
    if (strides.empty()) {
      for (const int64_t constant : constants) strides.push_back({{{}, constant}});
    }
    strides.push_back({{{}, 1}});
    return strides;
  }

  // Leaves the remainder in `rest`. A constant offset goes to the nearest multiple, so that a[i*N - 1] stays in row i.
  static Polynomial take_multiples(Polynomial& rest, const Polynomial& stride) {
    const auto [lead, lead_coefficient] = leading_term(stride);
    const auto times = [&, lead = lead,
                        lead_coefficient = lead_coefficient](const Polynomial::value_type& term) -> int64_t {
      if (!std::ranges::includes(term.first, lead)) return 0;
      if (term.first.empty())
        return term.second / lead_coefficient + term.second % lead_coefficient * 2 / lead_coefficient;
      return term.second / lead_coefficient;
    };
    Polynomial quotient;
    for (bool constant_taken = false;;) {
      const auto term = std::ranges::find_if(
          rest, [&](const auto& t) { return times(t) != 0 && !(constant_taken && t.first.empty()); });
      if (term == rest.end()) return quotient;
      constant_taken |= term->first.empty();
      Monomial cofactor;
      std::ranges::set_difference(term->first, lead, std::back_inserter(cofactor));
      const Polynomial multiple = {{cofactor, times(*term)}};
      quotient = add_multiple(quotient, 1, multiple);
      rest = add_multiple(rest, -1, multiply(multiple, stride));
    }
  }

  // i*n + (n-1-j) divides into row i+1 and column -1-j. Row i and column n-1-j is what was meant.
  void borrow_for_negative_columns(std::vector<Polynomial>& parts, const std::vector<Polynomial>& strides,
                                   const Position& position) {
    for (size_t d = parts.size() - 1; d > 0; --d) {
      Polynomial remainder = strides[d - 1];
      const Polynomial row_length = take_multiples(remainder, strides[d]);
      const auto inside =
          affine_.condition(ir::binary(Op::Ge, atoms_.to_expr(parts[d]), ir::integer(0)), position.counters);
      if (!remainder.empty() || !inside || !inside->intersect(position.iterations).is_empty()) continue;
      parts[d] = add_multiple(parts[d], 1, row_length);
      parts[d - 1] = add_multiple(parts[d - 1], -1, {{{}, 1}});
    }
  }

  const std::vector<PlacedIndex>& indices_;
  Affine& affine_;
  Atoms atoms_;
  std::vector<Polynomial> polynomials_;
};

template <class T>
void splice(std::vector<T>& list, size_t position, const std::vector<T>& replacement) {
  const auto at = list.erase(list.begin() + static_cast<ptrdiff_t>(position));
  list.insert(at, replacement.begin(), replacement.end());
}

// Dimensions that the program did not declare are a guess. For a written array, either they are certainly right or a
// guard can tell, which takes a Host array and bounded rows. Constant strides are kept only if they can be right.
bool may_split(const ir::Array& array, bool written, const std::vector<PlacedIndex>& indices,
               const Dimensions& dimensions, Affine& affine) {
  if (dimensions.strides.size() == 1) return false;
  if (!written && !ir::constant_of(dimensions.strides[0])) return true;
  const Box box = box_of(indices, dimensions, affine);
  const auto apart = ir::constant_of(rows_are_apart(box, dimensions.strides));
  if (!written) return apart != 0;
  const bool bounded =
      std::all_of(box.ranges.begin() + 1, box.ranges.end(), [](const auto& range) { return range.has_value(); });
  return bounded && (array.storage == ir::Array::Storage::Host ? apart != 0 : apart == 1);
}

bool has_product_in_an_index(const Body& body) {
  bool found = false;
  const auto look_at = [&](const std::vector<Expr>& indices) {
    for (const Expr& index : indices)
      found |= ir::any_part(index, [](const Expr& part) { return part->op == Op::Mul; });
  };
  ir::visit_statements(body, [&](const Stmt& stmt) { look_at(stmt.indices); });
  ir::visit_parts(body, [&](const Expr& part) {
    if (part->op == Op::Load) look_at(part->operands);
  });
  return found;
}

struct Split {
  ArrayId array;
  size_t dimension;
  std::vector<Expr> strides;
  std::map<std::pair<const Stmt*, const ir::ExprNode*>, std::vector<Expr>> subscripts;  // by statement and old index
};

void apply(const Split& split, Nest& nest) {
  ir::edit_statements(nest.body, [&](Stmt& stmt) {
    const auto split_indices = [&](std::vector<Expr> indices) {
      splice(indices, split.dimension, split.subscripts.at({&stmt, indices[split.dimension].get()}));
      return indices;
    };
    ir::replace_expressions(stmt, [&](const Expr& expr) {
      return ir::rewrite(expr, [&](const Expr& part) {
        return part->op == Op::Load && part->id == split.array ? ir::with_operands(part, split_indices(part->operands))
                                                               : part;
      });
    });
    if (stmt.kind == Stmt::Kind::Store && stmt.id == split.array) stmt.indices = split_indices(stmt.indices);
  });
  std::vector<Expr>& strides = nest.arrays[split.array].strides;
  std::vector<Expr> scaled;
  for (const Expr& stride : split.strides) scaled.push_back(stride * strides[split.dimension]);
  splice(strides, split.dimension, scaled);
}

}  // namespace

std::optional<Dimensions> find_dimensions(const std::vector<PlacedIndex>& indices, Affine& affine) {
  for (const PlacedIndex& placed : indices) {
    if (placed.index->type != Type::I64 || !is_integer_formula(placed.index)) return std::nullopt;
  }
  try {
    return DimensionFinder(indices, affine).find();
  } catch (const TooComplex&) {
    return std::nullopt;
  }
}

void delinearise(Nest& nest, Affine& affine) {
  std::vector<Split> splits;
  if (has_product_in_an_index(nest.body)) {
    const Model model(nest, affine);
    for (ArrayId id = 0; id < std::ssize(nest.arrays); ++id) {
      const ir::Array& array = nest.arrays[id];
      const auto accesses = model.accesses_of(id);
      for (size_t d = array.strides.size(); d-- > static_cast<size_t>(array.indirections) && !accesses.empty();) {
        std::vector<PlacedIndex> indices;
        for (const Access* access : accesses) indices.push_back({access->indices[d], &access->position});
        const auto dimensions = find_dimensions(indices, affine);
        if (!dimensions ||
            !may_split(array, std::ranges::any_of(accesses, &Access::write), indices, *dimensions, affine))
          continue;
        Split& split = splits.emplace_back(Split{id, d, dimensions->strides});
        for (size_t k = 0; k < indices.size(); ++k) {
          split.subscripts[{indices[k].position->path.back(), indices[k].index.get()}] = dimensions->subscripts[k];
        }
      }
    }
  }
  for (const Split& split : splits) apply(split, nest);
}

}  // namespace clocl::analysis
