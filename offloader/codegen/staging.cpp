#include "offloader/codegen/staging.h"

#include <algorithm>

#include "offloader/analysis/polynomial.h"
#include "offloader/schedule/band.h"

namespace clocl::codegen {
namespace {

constexpr int64_t kDeepestChunk = 16;
constexpr int64_t kShallowestChunk = 4;

// The values of one load for a chunk of the loop and the tile's width along one axis.
struct Panel {
  Expr load;
  size_t axis;
  int64_t width;
  ArrayId array = -1;

  int64_t pitch() const { return width + 1; }  // odd, so that a column is spread over the memory's banks
};

class Stager {
 public:
  Stager(Workspace& workspace, const Body& iteration, const std::vector<Expr>& starts)
      : space_(workspace),
        starts_(starts),
        stored_(ir::stored_in(iteration)),
        assigned_(ir::assigned_in(iteration)),
        varying_(assigned_),
        bytes_left_(workspace.shape.staging_bytes) {
    for (size_t axis = 0; axis < starts.size(); ++axis) {
      if (width_of(axis) > 1) varying_.insert(space_.kernel.axes[axis].counter);
    }
  }

  Body stage(const Body& body) {
    Body result = body;
    for (Stmt& stmt : result) {
      if (stmt.kind != Stmt::Kind::For && stmt.kind != Stmt::Kind::If) continue;
      if (!std::ranges::all_of(ir::expressions_of(stmt), [&](const Expr& expr) { return is_same_for_all(expr); }))
        continue;
      if (stmt.kind == Stmt::Kind::If || !stage_loop(stmt)) stmt.body = stage(stmt.body);
    }
    return result;
  }

  bool changed() const { return bytes_left_ < space_.shape.staging_bytes; }

 private:
  int64_t width_of(size_t axis) const { return space_.shape.cuts[axis].items * space_.shape.cuts[axis].copies; }

  bool is_same_for_all(const Expr& expr) const {
    return analysis::is_integer_formula(expr) && !schedule::may_trap(expr) && !ir::reads_any(expr, varying_);
  }

  // The loads that change with the loop and with exactly one of the tile's axes.
  std::vector<Panel> find_panels(const Stmt& loop) const {
    std::vector<Panel> panels;
    if (!std::ranges::all_of(loop.body, [](const Stmt& stmt) { return stmt.kind == Stmt::Kind::Assign; }))
      return panels;
    ir::visit_parts(loop.body, [&](const Expr& part) {
      if (part->op != Op::Load || stored_.contains(part->id) ||
          space_.nest.arrays[part->id].storage != ir::Array::Storage::Host)
        return;
      const Expr& index = part->operands[0];
      if (!ir::reads(index, loop.id) ||
          std::ranges::any_of(panels, [&](const Panel& known) { return ir::equal(known.load, part); }))
        return;
      for (size_t axis = 0; axis < starts_.size(); ++axis) {
        const VariableId counter = space_.kernel.axes[axis].counter;
        if (!is_same_for_all(index) && is_same_for_all(ir::substitute(index, {{counter, starts_[axis]}})))
          panels.push_back({part, axis, width_of(axis)});
      }
    });
    return panels;
  }

  bool stage_loop(Stmt& loop) {
    std::vector<Panel> panels = find_panels(loop);
    int64_t bytes_per_trip = 0;
    for (const Panel& panel : panels)
      bytes_per_trip += panel.pitch() * static_cast<int64_t>(ir::size_of(panel.load->type));
    int64_t depth = kDeepestChunk;
    while (depth * bytes_per_trip >= bytes_left_ && depth >= kShallowestChunk) depth /= 2;
    if (panels.empty() || depth < kShallowestChunk) return false;
    bytes_left_ -= depth * bytes_per_trip;

    const Expr chunk = space_.add(space_.nest.variables[loop.id].name + "_chunk", Type::I64);
    const Expr trip = space_.add("trip", Type::I64);
    Body fills = {ir::barrier()};
    for (Panel& panel : panels) {
      panel.array = space_.add_group_array(space_.nest.arrays[panel.load->id].name + "_panel", panel.load->type,
                                           depth * panel.pitch());
      fill(panel, loop, chunk, depth, fills);
    }
    fills.push_back(ir::barrier());
    const auto from_panel = [&](const Expr& part) {
      const auto panel = std::ranges::find_if(panels, [&](const Panel& one) { return ir::equal(one.load, part); });
      if (panel == panels.end()) return part;
      const Expr place = ir::value_of(space_.nest, space_.kernel.axes[panel->axis].counter) - starts_[panel->axis];
      return ir::load(panel->array, part->type, {trip * ir::integer(panel->pitch()) + place});
    };
    Body body = loop.body;
    for (Stmt& stmt : body) stmt.value = ir::substitute(ir::rewrite(stmt.value, from_panel), {{loop.id, chunk + trip}});
    fills.push_back(ir::for_loop(trip->id, ir::integer(0), ir::binary(Op::Min, loop.limit - chunk, ir::integer(depth)),
                                 1, std::move(body)));
    loop = ir::for_loop(chunk->id, loop.value, loop.limit, depth, std::move(fills));
    return true;
  }

  // A panel may reach past what any iteration loads. Any element that the device holds is safe, as nothing writes it.
  void fill(const Panel& panel, const Stmt& loop, const Expr& chunk, int64_t depth, Body& out) {
    const auto step = analysis::slope(panel.load->operands[0], loop.id);
    const bool along_loop = step && std::abs(ir::constant_of(*step).value_or(0)) == 1;
    const int64_t items = space_.shape.group_size();
    const Expr turn = space_.add("turn", Type::I64);
    space_.group_loops.insert(turn->id);
    Body body;
    const Expr number =
        space_.compute(body, "number", ir::cast(Type::U32, turn) * ir::integer(items, Type::U32) + space_.item);
    const Expr run = ir::integer(along_loop ? depth : panel.width, Type::U32);
    const Expr trip =
        space_.compute(body, "row", ir::cast(Type::I64, ir::binary(along_loop ? Op::Rem : Op::Div, number, run)));
    const Expr place =
        space_.compute(body, "column", ir::cast(Type::I64, ir::binary(along_loop ? Op::Div : Op::Rem, number, run)));
    const ir::Substitution counters = {{loop.id, chunk + trip},
                                       {space_.kernel.axes[panel.axis].counter, starts_[panel.axis] + place}};
    const Expr index = space_.compute(body, "index", ir::substitute(panel.load->operands[0], counters));
    const auto [first, last] = space_.resources.held_range(panel.load->id);
    const Expr held = ir::both(ir::binary(Op::Ge, index, first), ir::binary(Op::Le, index, last));
    const Expr value =
        ir::select(held, ir::with_operands(panel.load, {index}), ir::cast(panel.load->type, ir::integer(0)));
    const int64_t count = depth * panel.width;
    const Expr needed = count >= items ? ir::boolean(true) : ir::binary(Op::Lt, number, ir::integer(count, Type::U32));
    ir::append(body, when(needed, {ir::store(panel.array, {trip * ir::integer(panel.pitch()) + place}, value)}));
    out.push_back(
        ir::for_loop(turn->id, ir::integer(0), ir::integer(std::max<int64_t>(count / items, 1)), 1, std::move(body)));
  }

  Workspace& space_;
  const std::vector<Expr>& starts_;
  ArraySet stored_;
  VariableSet assigned_;
  VariableSet varying_;
  int64_t bytes_left_;
};

}  // namespace

std::optional<Body> stage_loads(Workspace& workspace, const Body& iteration, const std::vector<Expr>& starts) {
  Stager stager(workspace, iteration, starts);
  Body staged = stager.stage(iteration);
  return stager.changed() ? std::optional(std::move(staged)) : std::nullopt;
}

}  // namespace clocl::codegen
