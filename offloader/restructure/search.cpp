#include "offloader/restructure/slice.h"
#include "offloader/restructure/techniques.h"

namespace clocl::restructure {
namespace {

// The body with `replacement` for each exit to `label`.
Body with_exits_replaced(Body body, ir::LabelId label, const Stmt& replacement) {
  ir::edit_statements(body, [&](Stmt& stmt) {
    if (stmt.kind == Stmt::Kind::Exit && stmt.id == label) stmt = replacement;
  });
  return body;
}

// Whether the test does no harm in iterations that the original never reaches. That its loads stay within their
// objects is for the support library to see.
bool can_run_ahead(const Body& test, const Site& site) {
  bool harmless = true;
  ir::visit_statements(test, [&](const Stmt& stmt) {
    const auto is_formula = [&](const Expr& bound) {
      return !ir::reads_memory(bound) && !ir::reads_any(bound, ir::assigned_in(test));
    };
    harmless &= stmt.kind != Stmt::Kind::While &&
                (stmt.kind != Stmt::Kind::For || (is_formula(stmt.value) && is_formula(stmt.limit)));
  });
  ir::visit_parts(test, [&](const Expr& part) {
    const bool divides = part->op >= Op::Div && part->op <= Op::FloorMod && !ir::is_float(part->type);
    harmless &= !divides || ir::constant_of(part->operands[1]) > 0;
    if (part->op != Op::Load) return;
    harmless &= std::ranges::all_of(site.model.accesses_of(part->id), &Access::affine);
  });
  return harmless;
}

}  // namespace

std::optional<Rewrite> search_ahead(const Site& site) {
  const Stmt& loop = site.loop;
  const Stmt* exit = ir::escape_from(loop);
  if (exit == nullptr) return std::nullopt;
  const VariableId stop = site.add_variable("stop", Type::I64);
  const Expr stop_value = ir::value_of(site.result, stop);
  const Stmt note_exit = ir::assign(stop, ir::binary(Op::Min, stop_value, site.counter()), exit->origin);
  const Stmt unbroken =
      site.loop_over(loop.id, loop.value, loop.limit, with_exits_replaced(loop.body, exit->id, note_exit));
  if (ir::escape_from(unbroken) != nullptr) return std::nullopt;  // there are exits to different places

  Body test = slice_of(site.result, unbroken.body, {stop});
  if (!taken_from_earlier_iterations(test, loop.body).empty() || !site.reads_entry_values(test) ||
      !can_run_ahead(test, site)) {
    return std::nullopt;
  }
  ir::visit_parts(test, [&](const Expr& part) {
    if (part->op == Op::Load) site.result.arrays[part->id].read_ahead = true;
  });

  const ir::LabelId iteration = new_label(site.result);
  const Stmt last_or_earlier =
      ir::branch(ir::binary(Op::Le, site.counter(), stop_value),
                 {ir::block(iteration, with_exits_replaced(loop.body, exit->id, ir::exit_block(iteration)))});
  Body body = {ir::assign(stop, loop.limit, loop.origin)};
  ir::append(body,
             isolate(site.result, {site.loop_over(loop.id, loop.value, loop.limit, std::move(test))}, {{stop, stop}}));
  body.push_back(site.loop_over(loop.id, loop.value, loop.limit, {last_or_earlier}));
  body.push_back(ir::branch(ir::binary(Op::Lt, stop_value, loop.limit), {*exit}, {}, exit->origin));
  return Rewrite{std::move(body), "the first iteration that leaves on line " + std::to_string(exit->origin.line) +
                                      " has been searched for"};
}

}  // namespace clocl::restructure
