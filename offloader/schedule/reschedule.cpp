#include "offloader/schedule/reschedule.h"

#include <isl/options.h>
#include <isl/schedule.h>
#include <isl/schedule_node.h>

#include "offloader/schedule/tree_reader.h"

namespace clocl::schedule {
namespace {

// Larger factors only skew loops so far that the work-items fall idle.
constexpr int kLargestScheduleFactor = 4;

// Keeps the outermost parallel loops of each branch of the tree, and puts the original order below them.
isl::schedule_node keep_parallel_loops(isl::schedule_node node, const isl::multi_union_pw_aff& original_order) {
  if (node.isa<isl::schedule_node_band>()) {
    auto band = node.as<isl::schedule_node_band>();
    const auto members = static_cast<int>(band.n_member());
    for (int member = 0; member < members; ++member) band = band.member_set_ast_loop_atomic(member);
    int parallel = 0;
    while (parallel < members && band.member_get_coincident(parallel)) ++parallel;
    if (parallel > 0) {
      if (parallel < members) band = band.split(parallel);
      return isl::manage(isl_schedule_node_cut(band.child(0).release()))
          .insert_partial_schedule(original_order)
          .parent();
    }
    node = band;
  }
  for (int child = 0; child < static_cast<int>(node.n_children()); ++child) {
    node = keep_parallel_loops(node.child(child), original_order).parent();
  }
  return node;
}

}  // namespace

isl::schedule compute_schedule(const Polyhedra& polyhedra, Fusion fusion, bool parallel_outside) {
  isl_ctx* const context = polyhedra.instances.ctx().get();
  isl_options_set_schedule_outer_coincidence(context, parallel_outside ? 1 : 0);
  isl_options_set_schedule_maximize_coincidence(context, parallel_outside ? 1 : 0);
  isl_options_set_schedule_maximize_band_depth(context, 1);
  isl_options_set_schedule_whole_component(context, 0);
  isl_options_set_schedule_serialize_sccs(context, fusion == Fusion::Apart ? 1 : 0);
  isl_options_set_schedule_max_coefficient(context, kLargestScheduleFactor);

  return isl::schedule_constraints::on_domain(polyhedra.instances)
      .set_validity(polyhedra.dependences)
      .set_coincidence(polyhedra.dependences)
      .set_proximity(polyhedra.dependences)
      .compute_schedule();
}

Nest reschedule(const analysis::Model& model, const Polyhedra& polyhedra, Fusion fusion) {
  const isl::schedule_node root =
      keep_parallel_loops(compute_schedule(polyhedra, fusion, true).root(), polyhedra.original_order);
  return read_schedule(model, polyhedra, root.schedule()).nest;
}

}  // namespace clocl::schedule
