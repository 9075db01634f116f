#include "offloader/schedule/reschedule.h"

#include <isl/ast.h>
#include <isl/ast_build.h>
#include <isl/options.h>
#include <isl/schedule.h>
#include <isl/schedule_node.h>

#include "offloader/analysis/polynomial.h"

namespace clocl::schedule {
namespace {

// Larger factors only skew loops so far that the work-items fall idle.
constexpr int kLargestScheduleFactor = 4;

isl::schedule compute_schedule(const Polyhedra& polyhedra, Fusion fusion) {
  isl_ctx* const context = polyhedra.instances.ctx().get();
  isl_options_set_schedule_outer_coincidence(context, 1);
  isl_options_set_schedule_maximize_coincidence(context, 1);
  isl_options_set_schedule_maximize_band_depth(context, 1);
  isl_options_set_schedule_whole_component(context, 0);
  isl_options_set_schedule_serialize_sccs(context, fusion == Fusion::Apart ? 1 : 0);
  isl_options_set_schedule_max_coefficient(context, kLargestScheduleFactor);
  isl_options_set_ast_build_allow_else(context, 0);
  return isl::schedule_constraints::on_domain(polyhedra.instances)
      .set_validity(polyhedra.dependences)
      .set_coincidence(polyhedra.dependences)
      .set_proximity(polyhedra.dependences)
      .compute_schedule();
}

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

Expr with_tidy_indices(const Expr& expr) {
  return ir::rewrite(expr, [](const Expr& part) {
    if (part->op != Op::Load) return part;
    std::vector<Expr> indices;
    std::ranges::transform(part->operands, std::back_inserter(indices), analysis::collect_terms);
    return ir::with_operands(part, std::move(indices));
  });
}

// Turns isl's syntax tree back into the IR.
class TreeReader {
 public:
  TreeReader(const analysis::Model& model, const Polyhedra& polyhedra, Nest& nest)
      : affine_(model.affine), units_(polyhedra.units), nest_(nest) {}

  Body read(const isl::ast_node& node) {
    if (node.isa<isl::ast_node_for>()) return read_loop(node.as<isl::ast_node_for>());
    if (node.isa<isl::ast_node_user>()) return read_unit(node.as<isl::ast_node_user>().expr().as<isl::ast_expr_op>());
    if (node.isa<isl::ast_node_if>()) {
      const auto branch = node.as<isl::ast_node_if>();
      return {ir::branch(ir::cast(Type::Bool, value_of(branch.cond())), read(branch.then_node()),
                         branch.has_else_node() ? read(branch.else_node()) : Body{})};
    }
    Body body;
    node.as<isl::ast_node_block>().children().foreach (
        [&](const isl::ast_node& child) { ir::append(body, read(child)); });
    return body;
  }

 private:
  Expr value_of(const isl::ast_expr& expr) const { return affine_.to_expr(expr, iterators_); }

  Body read_loop(const isl::ast_node_for& loop) {
    const std::string iterator = loop.iterator().as<isl::ast_expr_id>().id().name();
    Expr first = value_of(loop.init());
    if (loop.is_degenerate()) {
      iterators_[iterator] = first;
      return read(loop.body());
    }
    const auto test = loop.cond().as<isl::ast_expr_op>();
    const bool inclusive = isl_ast_expr_op_get_type(test.get()) == isl_ast_expr_op_le;
    Expr limit = analysis::collect_terms(value_of(test.arg(1)) + ir::integer(inclusive ? 1 : 0));
    const Expr step = value_of(loop.inc());
    const VariableId counter = ir::add_variable(nest_, {.name = iterator, .type = Type::I64});
    iterators_[iterator] = ir::value_of(nest_, counter);
    if (ir::constant_of(step) != 1) {
      iterators_[iterator] = first + iterators_[iterator] * step;
      limit = ir::binary(Op::FloorDiv, limit - first + (step - ir::integer(1)), step);
      first = ir::integer(0);
    }
    Body body = read(loop.body());
    const ir::Origin origin = origins_.contains(counter) || body.empty() ? origins_[counter] : body[0].origin;
    return {ir::for_loop(counter, first, limit, 1, std::move(body), origin)};
  }

  Body read_unit(const isl::ast_expr_op& call) {
    const Unit& unit = units_.at(std::stoul(call.arg(0).as<isl::ast_expr_id>().id().name().substr(1)));
    ir::Substitution counters;
    for (size_t level = 0; level < unit.position->loops.size(); ++level) {
      const Stmt& loop = *unit.position->loops[level];
      const Expr value = counters[loop.id] = value_of(call.arg(static_cast<int>(level) + 1));
      const bool is_new_counter = value->op == Op::Variable && !nest_.variables[value->id].input;
      if (is_new_counter && origins_.try_emplace(value->id, loop.origin).second) {
        nest_.variables[value->id].name = nest_.variables[loop.id].name;
      }
    }
    Body body = ir::substitute(Body(unit.statements.begin(), unit.statements.end()), counters);
    ir::edit_statements(body, [](Stmt& stmt) {
      ir::replace_expressions(stmt, with_tidy_indices);
      std::ranges::transform(stmt.indices, stmt.indices.begin(), analysis::collect_terms);
    });
    return body;
  }

  const analysis::Affine& affine_;
  const std::vector<Unit>& units_;
  Nest& nest_;
  std::map<std::string, Expr> iterators_;
  std::map<VariableId, ir::Origin> origins_;  // of the user's loop that a new one stands for
};

}  // namespace

Nest reschedule(const analysis::Model& model, const Polyhedra& polyhedra, Fusion fusion) {
  const isl::schedule_node root =
      keep_parallel_loops(compute_schedule(polyhedra, fusion).root(), polyhedra.original_order);
  Nest nest{model.nest.variables, model.nest.arrays, model.nest.requirements, {}};
  nest.body =
      TreeReader(model, polyhedra, nest).read(isl::ast_build(model.affine.context()).node_from(root.schedule()));
  return nest;
}

}  // namespace clocl::schedule
