#include "offloader/analysis/box.h"

#include <isl/map.h>
#include <isl/set.h>

#include "offloader/analysis/polynomial.h"

namespace clocl::analysis {
namespace {

// The set's values in one dimension.
isl::set projection(const isl::set& elements, unsigned dimension) {
  const unsigned later = elements.tuple_dim() - dimension - 1;
  isl_set* line = isl_set_project_out(elements.copy(), isl_dim_set, dimension + 1, later);
  return isl::manage(isl_set_project_out(line, isl_dim_set, 0, dimension)).coalesce();
}

Expr magnitude(const Expr& value) { return ir::binary(Op::Max, value, ir::unary(Op::Neg, value)); }

}  // namespace

Box box_of(const isl::set& elements, const Affine& affine) {
  Box box{affine.to_expr(elements.params())};
  for (unsigned d = 0; d < elements.tuple_dim(); ++d) {
    const isl::set line = projection(elements, d);
    if (line.is_empty()) {
      box.ranges.emplace_back(Range{ir::integer(0), ir::integer(0)});
    } else if (isl_set_is_bounded(line.get()) != isl_bool_true) {
      box.ranges.emplace_back();
    } else {
      box.ranges.emplace_back(
          Range{affine.to_expr(line.min_multi_pw_aff().at(0)), affine.to_expr(line.max_multi_pw_aff().at(0))});
    }
  }
  return box;
}

Box box_of(const std::vector<PlacedIndex>& indices, const Dimensions& dimensions, Affine& affine) {
  isl::set elements = isl::set::empty(affine.universe(dimensions.strides.size()).space());
  for (size_t k = 0; k < indices.size(); ++k) {
    elements = elements.unite(elements_reached(dimensions.subscripts[k], *indices[k].position, affine).range());
  }
  return box_of(elements.coalesce(), affine);
}

std::optional<Range> offsets_of(const Box& box, const std::vector<Expr>& strides, size_t skipped) {
  Range offsets{ir::integer(0), ir::integer(0)};
  for (size_t d = skipped; d < strides.size(); ++d) {
    if (!box.ranges[d]) return std::nullopt;
    const Expr one_end = box.ranges[d]->first * strides[d];
    const Expr other_end = box.ranges[d]->last * strides[d];
    const bool ascending = ir::constant_of(strides[d]) > 0;
    offsets.first = offsets.first + (ascending ? one_end : ir::binary(Op::Min, one_end, other_end));
    offsets.last = offsets.last + (ascending ? other_end : ir::binary(Op::Max, one_end, other_end));
  }
  return offsets;
}

Expr rows_are_apart(const Box& box, const std::vector<Expr>& strides, size_t skipped) {
  Expr apart = ir::boolean(true);
  Expr width_below = ir::integer(0);
  for (size_t d = strides.size(); d-- > skipped;) {
    const Expr stride = magnitude(strides[d]);
    const Expr clears = ir::binary(Op::Gt, stride, width_below);
    if (!box.ranges[d]) {
      apart = ir::both(apart, clears);
      continue;
    }
    const Expr length = collect_terms(box.ranges[d]->last - box.ranges[d]->first);
    apart = ir::both(apart, ir::binary(Op::Or, clears, ir::binary(Op::Eq, length, ir::integer(0))));
    width_below = width_below + length * stride;
  }
  if (ir::constant_of(apart) == 1) return apart;
  return ir::binary(Op::Or, ir::unary(Op::Not, box.used), apart);
}

}  // namespace clocl::analysis
