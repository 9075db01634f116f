#include "offloader/restructure/slice.h"
#include "offloader/restructure/techniques.h"

namespace clocl::restructure {
namespace {

constexpr size_t kMostPivots = 8;  // that are tried

// From iteration to later iteration. Nothing if an index depends on data.
std::optional<isl::map> carried_dependences(const Site& site) {
  isl::map pairs = isl::map::empty(site.affine.universe(1).space().map_from_set());
  for (const ArrayId array : ir::stored_in(site.loop.body)) {
    if (site.result.arrays[array].storage == ir::Array::Storage::Local) continue;
    const auto accesses = site.model.accesses_of(array, &site.loop);
    if (!std::ranges::all_of(accesses, &Access::affine)) return std::nullopt;
    for (const Access* earlier : accesses) {
      for (const Access* later : accesses) {
        if (earlier->write || later->write) pairs = pairs.unite(site.carried_pairs(*earlier, *later)).coalesce();
      }
    }
  }
  return pairs;
}

// Each case of the earliest iteration that depends on another, and of the latest that another depends on.
std::vector<isl::pw_aff> likely_pivots(const isl::map& pairs) {
  std::vector<isl::pw_aff> pivots;
  for (const isl::pw_multi_aff& cases : {pairs.range().lexmin_pw_multi_aff(), pairs.domain().lexmax_pw_multi_aff()}) {
    cases.foreach_piece(
        [&](const isl::set& /*when*/, const isl::multi_aff& value) { pivots.emplace_back(value.at(0).floor()); });
  }
  if (pivots.size() > kMostPivots) pivots.erase(pivots.begin() + kMostPivots, pivots.end());
  return pivots;
}

// Whether no dependence stays below the pivot, and none stays `gap` or more above it.
bool separates(const isl::map& pairs, const isl::pw_aff& pivot, int gap) {
  const isl::set all = pairs.domain().space().universe_set();
  return pairs.intersect_range(all.upper_bound(isl::multi_pw_aff(pivot.add_constant(-1)))).is_empty() &&
         pairs.intersect_domain(all.lower_bound(isl::multi_pw_aff(pivot.add_constant(gap)))).is_empty();
}

Rewrite cut(const Site& site, const Expr& pivot, int gap) {
  const Stmt& loop = site.loop;
  Body body = duplicate(site.result,
                        {site.loop_over(loop.id, loop.value, ir::binary(Op::Min, pivot, loop.limit), loop.body)}, {});
  if (gap > 0) {
    const Expr runs = ir::both(ir::binary(Op::Le, loop.value, pivot), ir::binary(Op::Lt, pivot, loop.limit));
    body.push_back(
        ir::branch(runs, duplicate(site.result, ir::substitute(loop.body, {{loop.id, pivot}}), {}), {}, loop.origin));
  }
  body.push_back(
      site.loop_over(loop.id, ir::binary(Op::Max, pivot + ir::integer(gap), loop.value), loop.limit, loop.body));
  return {std::move(body), gap > 0 ? "it is split around the one iteration that the others depend on"
                                   : "it is split into two independent parts"};
}

}  // namespace

std::optional<Rewrite> split_at_pivot(const Site& site) {
  if (!site.carried_variables().empty()) return std::nullopt;
  const std::optional<isl::map> pairs = carried_dependences(site);
  if (!pairs || pairs->is_empty()) return std::nullopt;
  const std::vector<isl::pw_aff> pivots = likely_pivots(*pairs);
  for (const int gap : {0, 1}) {
    for (const isl::pw_aff& pivot : pivots) {
      if (separates(*pairs, pivot, gap)) return cut(site, site.affine.to_expr(pivot), gap);
    }
  }
  return std::nullopt;
}

}  // namespace clocl::restructure
