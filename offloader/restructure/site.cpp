#include "offloader/restructure/site.h"

#include <isl/map.h>

#include "offloader/analysis/polynomial.h"
#include "offloader/analysis/reductions.h"

namespace clocl::restructure {
namespace {

constexpr int64_t kFewestIterations = 32;

isl::map in_order(const isl::map& pairs, int level) {
  return isl::manage(isl_map_order_lt(pairs.copy(), isl_dim_in, level, isl_dim_out, level));
}

}  // namespace

Site::Site(const Stmt& loop, const analysis::Model& model, Nest& result)
    : loop(loop), model(model), position(model.positions.at(&loop)), affine(model.affine), result(result) {}

VariableSet Site::carried_variables() const {
  VariableSet carried = analysis::exposed_in(loop.body);
  const VariableSet assigned = ir::assigned_in(loop.body);
  std::erase_if(carried, [&](VariableId id) {
    return !assigned.contains(id) || analysis::find_reduction(result, loop.body, id);
  });
  return carried;
}

isl::map Site::within_one_run(isl::map from_counters) const {
  isl_map* map = from_counters.release();
  const auto depth = static_cast<unsigned>(position.counters.size());
  for (unsigned level = 0; level < depth; ++level) {
    map = isl_map_set_dim_id(map, isl_dim_in, level,
                             affine.parameter_name(ir::value_of(result, position.counters[level])).release());
  }
  return isl::manage(isl_map_move_dims(map, isl_dim_param, 0, isl_dim_in, 0, depth));
}

isl::map Site::elements_of(const Access& access) const { return within_one_run(access.elements); }

isl::map Site::carried_pairs(const Access& earlier, const Access& later) const {
  const auto per_iteration = [&](const Access& access) {
    const isl::map elements = elements_of(access);
    return isl::manage(isl_map_project_out(elements.copy(), isl_dim_in, 1, elements.domain_tuple_dim() - 1));
  };
  return in_order(per_iteration(earlier).apply_range(per_iteration(later).reverse()), 0);
}

isl::set Site::parameters_with_flow(const Access& read) const {
  isl::set parameters = isl::set::empty(affine.universe(0).params().space());
  for (const Access* write : model.accesses_of(read.array, &loop)) {
    if (!write->write) continue;
    const auto& loops = read.position.loops;
    const auto common = std::ranges::mismatch(loops, write->position.loops).in1 - loops.begin();
    isl::map pairs = elements_of(*write).apply_range(elements_of(read).reverse());
    for (int level = 0; level < common - std::ssize(position.loops); ++level) {
      parameters = parameters.unite(in_order(pairs, level).wrap().params());
      pairs = analysis::with_equal_counters(pairs, level, level + 1);
    }
    const auto repeats_both = [&](const Stmt* around) {
      return around->kind == Stmt::Kind::While && write->is_within(*around);
    };
    if (write < &read || std::ranges::any_of(read.position.path, repeats_both))
      parameters = parameters.unite(pairs.wrap().params());
  }
  return parameters.coalesce();
}

bool Site::reads_entry_values(const Body& slice) const {
  bool all = true;
  ir::visit_parts(slice, [&](const Expr& part) {
    if (part->op != Op::Load) return;
    for (const Access* access : model.accesses_of(part->id, &loop)) {
      // Loads of one element in different statements are told apart by their line, where that is possible.
      const bool same =
          !access->write && access->origin.line == part->origin.line && ir::equal(access->indices, part->operands);
      all = all && (!same || parameters_with_flow(*access).is_empty());
    }
  });
  return all;
}

isl::set Site::parameters_with_long_runs() const {
  const isl::set& iterations = model.iterations_of(loop);
  const isl::set values = within_one_run(isl::manage(isl_map_from_domain(iterations.copy()))).domain();
  return values.intersect(values.apply(affine.dimension(0, 1).add_constant(kFewestIterations).as_map())).params();
}

ArrayId Site::add_temporary(const std::string& name, Type element, const analysis::Box& box) const {
  ir::Array array{.name = name, .element = element, .storage = ir::Array::Storage::Temporary};
  Expr size = ir::integer(1);
  for (auto range = box.ranges.rbegin(); range != box.ranges.rend(); ++range) {
    array.strides.insert(array.strides.begin(), size);
    size = size * analysis::collect_terms((*range)->last - (*range)->first + ir::integer(1));
  }
  array.extent = ir::select(box.used, size, ir::integer(0));
  return ir::add_array(result, std::move(array));
}

VariableId Site::add_variable(const std::string& name, Type type) const {
  return ir::add_variable(result, {.name = name, .type = type});
}

Stmt Site::loop_over(VariableId counter, const Expr& first, const Expr& limit, Body body) const {
  return ir::for_loop(counter, first, limit, 1, std::move(body), loop.origin);
}

}  // namespace clocl::restructure
