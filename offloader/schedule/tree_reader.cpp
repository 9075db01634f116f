#include "offloader/schedule/tree_reader.h"

#include <isl/ast.h>
#include <isl/ast_build.h>
#include <isl/options.h>
#include <isl/schedule_node.h>

#include "offloader/analysis/polynomial.h"

namespace clocl::schedule {
namespace {

Expr with_tidy_indices(const Expr& expr) {
  return ir::rewrite(expr, [](const Expr& part) {
    if (part->op != Op::Load) return part;
    std::vector<Expr> indices;
    std::ranges::transform(part->operands, std::back_inserter(indices), analysis::collect_terms);
    return ir::with_operands(part, std::move(indices));
  });
}

// A loop of one iteration leaves no trace in the syntax tree, so a mark must say which counter it means.
isl::schedule_node named_after_counter(const isl::schedule_node& node) {
  if (!node.isa<isl::schedule_node_mark>()) return node;
  const std::string counter = "c" + std::to_string(isl_schedule_node_get_schedule_depth(node.get()));
  return isl::manage(isl_schedule_node_delete(node.copy())).insert_mark(isl::id(node.ctx(), counter));
}

class TreeReader {
 public:
  TreeReader(const analysis::Model& model, const Polyhedra& polyhedra, Rearranged& result)
      : affine_(model.affine), units_(polyhedra.units), nest_(result.nest), parallel_(result.parallel) {}

  Body read(const isl::ast_node& node) {
    if (node.isa<isl::ast_node_for>()) return read_loop(node.as<isl::ast_node_for>());
    if (node.isa<isl::ast_node_user>()) return read_unit(node.as<isl::ast_node_user>().expr().as<isl::ast_expr_op>());
    if (node.isa<isl::ast_node_if>()) {
      const auto branch = node.as<isl::ast_node_if>();
      return {ir::branch(ir::cast(Type::Bool, value_of(branch.cond())), read(branch.then_node()),
                         branch.has_else_node() ? read(branch.else_node()) : Body{})};
    }
    Body body;
    if (node.isa<isl::ast_node_mark>()) {
      const auto mark = node.as<isl::ast_node_mark>();
      marked_.insert(mark.id().name());
      body = read(mark.node());
      marked_.erase(mark.id().name());
      return body;
    }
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
    if (marked_.contains(iterator)) parallel_.insert(counter);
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
  VariableSet& parallel_;
  std::set<std::string> marked_;
  std::map<std::string, Expr> iterators_;
  std::map<VariableId, ir::Origin> origins_;  // of the user's loop that a new one stands for
};

}  // namespace

isl::schedule_node mark_parallel(const isl::schedule_node& band) {
  return band.insert_mark(isl::id(band.ctx(), "parallel"));
}

Rearranged read_schedule(const analysis::Model& model, const Polyhedra& polyhedra, const isl::schedule& schedule) {
  isl_options_set_ast_build_allow_else(model.affine.context().get(), 0);
  Rearranged result{{model.nest.variables, model.nest.arrays, model.nest.requirements, {}}};
  const isl::schedule named = schedule.root().map_descendant_bottom_up(named_after_counter).schedule();
  result.nest.body = TreeReader(model, polyhedra, result).read(isl::ast_build(model.affine.context()).node_from(named));
  return result;
}

}  // namespace clocl::schedule
