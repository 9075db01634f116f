#include "offloader/restructure/expansion.h"

#include <isl/set.h>

#include "offloader/analysis/polynomial.h"
#include "offloader/restructure/site.h"

namespace clocl::restructure {
namespace {

constexpr size_t kMostExpansions = 4;

class Expander {
 public:
  Expander(const Nest& nest, analysis::Affine& affine)
      : model_(nest, affine), liveness_(nest), result_{nest.variables, nest.arrays, nest.requirements, {}} {
    for (const Access& access : model_.accesses) rank_ = std::max(rank_, access.indices.size());
    result_.body = rebuild(nest.body);
  }

  std::optional<Nest> take() {
    const size_t added = result_.arrays.size() - model_.nest.arrays.size();
    return added > 0 && added <= kMostExpansions ? std::optional(std::move(result_)) : std::nullopt;
  }

 private:
  Body rebuild(const Body& body) {
    Body rebuilt = body;
    for (size_t place = 0; place < body.size(); ++place) {
      rebuilt[place].body = rebuild(body[place].body);
      rebuilt[place].otherwise = rebuild(body[place].otherwise);
      if (body[place].kind != Stmt::Kind::For) continue;
      for (const VariableId id : links_in(body[place])) expand(id, body[place], rebuilt[place].body);
    }
    return rebuilt;
  }

  // The variables that belong to one iteration, and are live into a loop directly inside it.
  VariableSet links_in(const Stmt& loop) const {
    VariableSet links;
    for (const Stmt& inner : loop.body) {
      if (inner.kind == Stmt::Kind::For) links.merge(analysis::exposed_in({&inner, 1}));
    }
    const VariableSet assigned = ir::assigned_in(loop.body);
    const VariableSet exposed = analysis::exposed_in(loop.body);
    std::erase_if(links, [&](VariableId id) {
      return !assigned.contains(id) || exposed.contains(id) || liveness_.after(loop).contains(id);
    });
    return links;
  }

  // Outer counters are left out where the array would have more dimensions than any of the user's.
  void expand(VariableId id, const Stmt& loop, Body& body) {
    const Site site(loop, model_, result_);
    analysis::Counters counters = site.position.counters;
    counters.push_back(loop.id);
    const size_t skipped = counters.size() - std::min(counters.size(), rank_);
    const isl::set places = isl::manage(
        isl_set_project_out(model_.iterations_of(loop).copy(), isl_dim_set, 0, static_cast<unsigned>(skipped)));
    const analysis::Box box = analysis::box_of(places, model_.affine);
    if (box.ranges.empty() || !std::ranges::all_of(box.ranges, [](const auto& range) { return range.has_value(); }))
      return;

    const ir::Variable variable = result_.variables[id];
    const ArrayId array = site.add_temporary(variable.name, variable.type, box);
    std::vector<Expr> indices;
    for (size_t d = 0; d < box.ranges.size(); ++d)
      indices.push_back(analysis::collect_terms(ir::value_of(result_, counters[skipped + d]) - box.ranges[d]->first));
    const ir::Origin origin{loop.origin.file, loop.origin.line, variable.name};
    body = ir::substitute(std::move(body), {{id, ir::load(array, variable.type, indices, origin)}});
    ir::edit_statements(body, [&](Stmt& stmt) {
      if (stmt.kind != Stmt::Kind::Assign || stmt.id != id) return;
      stmt = ir::store(array, indices, stmt.value, {stmt.origin.file, stmt.origin.line, variable.name});
    });
  }

  analysis::Model model_;
  analysis::Liveness liveness_;
  size_t rank_ = 0;
  Nest result_;
};

}  // namespace

std::optional<Nest> expand_scalars(const Nest& nest, analysis::Affine& affine) { return Expander(nest, affine).take(); }

}  // namespace clocl::restructure
