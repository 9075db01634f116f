#include "offloader/codegen/panels.h"

#include <ranges>

#include "offloader/analysis/polynomial.h"

namespace clocl::codegen {

Expr Tile::value_at(const Expr& operand, const Expr& trip, const Expr& place) const {
  return ir::substitute(
      operand, {{contraction.loop.id, trip}, {contraction.x, x_start + place}, {contraction.y, y_start + place}});
}

Expr Tile::makes(const Expr& trip) const {
  return ir::both(ir::binary(Op::Ge, trip, contraction.loop.value), ir::binary(Op::Lt, trip, contraction.loop.limit));
}

Body Tile::repeated(Body body) const {
  for (Stmt loop : std::views::reverse(contraction.around)) {
    loop.body = std::move(body);
    body = {std::move(loop)};
  }
  return body;
}

Expr with_safe_loads(Workspace& workspace, const Expr& value) {
  return ir::rewrite(value, [&](const Expr& part) {
    if (part->op != Op::Load) return part;
    const auto [first, last] = workspace.resources.held_range(part->id);
    const Expr& index = part->operands[0];
    const Expr held = ir::both(ir::binary(Op::Ge, index, first), ir::binary(Op::Le, index, last));
    return ir::select(held, part, ir::cast(part->type, ir::integer(0)));
  });
}

bool runs_along_loop(const schedule::Contraction& contraction, const Expr& operand) {
  return ir::any_part(operand, [&](const Expr& part) {
    const auto step = part->op == Op::Load ? analysis::slope(part->operands[0], contraction.loop.id) : std::nullopt;
    return step && std::abs(ir::constant_of(*step).value_or(0)) == 1;
  });
}

}  // namespace clocl::codegen
