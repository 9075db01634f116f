#include "offloader/codegen/traversal.h"

#include <ranges>

#include "offloader/analysis/polynomial.h"
#include "offloader/codegen/jam.h"
#include "offloader/codegen/panels.h"
#include "offloader/codegen/strips.h"
#include "offloader/schedule/interval.h"

namespace clocl::codegen {
namespace {

using schedule::Axis;

constexpr int64_t kNarrowestStrip = 16;

Expr extent_of(const Axis& axis) {
  return ir::binary(Op::Max, analysis::collect_terms(axis.limit - axis.first), ir::integer(0));
}

Expr ceiling_quotient(const Expr& dividend, const Expr& divisor) {
  return ir::binary(Op::Div, dividend + (divisor - ir::integer(1)), divisor);
}

Expr below(const Expr& left, const Expr& right) { return ir::binary(Op::Lt, left, right); }

class Traverser {
 public:
  Traverser(Workspace& workspace, const Body& iteration, Expr group_limit)
      : space_(workspace),
        nest_(workspace.nest),
        kernel_(workspace.kernel),
        axes_(kernel_.axes),
        shape_(workspace.shape),
        iteration_(iteration),
        group_limit_(std::move(group_limit)) {}

  Traversal run(const Expr& turn) {
    measure();
    if (shape_.alternates) {
      const Expr odd = ir::cast(Type::Bool, ir::binary(Op::FloorMod, turn, ir::integer(2)));
      last_tile_ = passed("last_tile", ir::select(odd, result_.groups - ir::integer(1), ir::integer(0)));
    }
    if (axes_.empty()) {
      result_.body = iteration_;
    } else if (shape_.blocks) {
      result_.body = deal_evenly([&](const Expr& block) { return run_block(block); });
    } else {
      result_.body = shape_.groups == 0 ? run_tile(space_.group) : take_turns();
    }
    result_.most_groups = shape_.blocks ? group_limit_ * ir::integer(2) : group_limit_;
    if (!space_.resources.changes_between_launches(result_.groups)) result_.most_groups = result_.groups;
    return std::move(result_);
  }

  Traversal run(const schedule::Contraction& contraction) {
    measure();
    result_.body = deal_evenly([&](const Expr& tile) { return run_panels(tile, contraction); });
    return std::move(result_);
  }

 private:
  std::string name_of(size_t axis) const { return nest_.variables[axes_[axis].counter].name; }
  Expr counter_of(size_t axis) const { return ir::value_of(nest_, axes_[axis].counter); }

  Expr passed(const std::string& name, const Expr& formula) {
    if (formula->op == Op::Constant || formula->op == Op::Variable) return formula;
    for (const auto& [known, value] : result_.from_host) {
      if (ir::equal(value, formula)) return ir::value_of(nest_, known);
    }
    const VariableId id = ir::add_variable(nest_, {name, Type::I64});
    result_.from_host[id] = formula;
    return ir::value_of(nest_, id);
  }

  Body take_turns() {
    const Expr tiles = result_.groups;
    result_.groups = ir::binary(Op::Min, tiles, group_limit_);
    const Expr turn = space_.add("turn", Type::I64);
    Body body;
    const Expr tile =
        space_.compute(body, "tile", turn * passed("groups", group_limit_) + ir::cast(Type::I64, space_.group));
    ir::append(body, when(below(tile, passed("tiles", tiles)), run_tile(tile)));
    return {ir::for_loop(turn->id, ir::integer(0), passed("turns", ceiling_quotient(tiles, group_limit_)), 1,
                         std::move(body))};
  }

  // A CPU's driver gives each core a long run of groups. If pieces differ in work, each run must have some of all.
  Body deal_evenly(const std::function<Body(const Expr&)>& run_piece) {
    if (shape_.hands == 1) return run_piece(space_.group);
    const Expr pieces = result_.groups;
    const Expr hands = ir::integer(shape_.hands);
    result_.groups = ceiling_quotient(pieces, hands) * hands;
    const Expr per_hand = passed("per_hand", ceiling_quotient(pieces, hands));
    const Expr group = ir::cast(Type::I64, space_.group);
    Body body;
    const Expr piece = space_.compute(
        body, "piece", ir::binary(Op::Rem, group, per_hand) * hands + ir::binary(Op::Div, group, per_hand));
    ir::append(body, when(below(piece, passed("pieces", pieces)), run_piece(piece)));
    return body;
  }

  // Blocks are cut from the outer axes first, which leaves the inner ones long for vector instructions.
  void measure() {
    Expr pieces_wanted = group_limit_;
    for (size_t axis = 0; axis < axes_.size(); ++axis) {
      const Expr extent = extent_of(axes_[axis]);
      Expr width = ir::integer(shape_.cuts[axis].items * shape_.cuts[axis].copies);
      if (shape_.strip_loops.contains(axes_[axis].counter)) width = ir::integer(kNarrowestStrip);
      if (shape_.blocks && !shape_.panels) {
        const Expr steps = ir::binary(Op::Max, ceiling_quotient(extent, width), ir::integer(1));
        width = axis < 2 ? ceiling_quotient(steps, pieces_wanted) * width : steps * width;
        pieces_wanted = ceiling_quotient(pieces_wanted, steps);
      }
      widths_.push_back(width);
      counts_.push_back(ceiling_quotient(extent, width));
    }
    result_.groups = ir::integer(1);
    for (size_t axis = axes_.size(); axis-- > 0;) {
      // An inner bound may divide by something that is zero only when the outer loop is empty.
      const bool lazy = axis + 1 < axes_.size() && schedule::may_trap(result_.groups);
      result_.groups = counts_[axis] * result_.groups;
      if (lazy)
        result_.groups = ir::select(below(axes_[axis].first, axes_[axis].limit), result_.groups, ir::integer(0));
    }
  }

  // Where piece `number` starts on each axis.
  std::vector<Expr> locate(Expr number, Body& body) {
    std::vector<Expr> starts(axes_.size());
    const bool by_rows = shape_.blocks || kernel_.is_ordered();
    for (size_t place = axes_.size(); place-- > 0;) {
      const size_t axis = by_rows ? place : shape_.order[place];
      Expr piece = number;
      if (place > 0) {
        const Expr count = ir::cast(number->type, passed(name_of(axis) + "_pieces", counts_[axis]));
        piece = ir::binary(Op::Rem, number, count);
        number = space_.compute(body, "rest", ir::binary(Op::Div, number, count));
      }
      const Expr offset = ir::cast(Type::I64, piece) * passed(name_of(axis) + "_width", widths_[axis]);
      starts[axis] = passed(name_of(axis) + "_first", axes_[axis].first) + offset;
      if (shape_.blocks || shape_.panels) starts[axis] = space_.compute(body, name_of(axis) + "_begin", starts[axis]);
      limits_[axis] = passed(name_of(axis) + "_limit", axes_[axis].limit);
    }
    return starts;
  }

  Body run_tile(Expr tile) {
    Body body;
    if (last_tile_) {
      const Expr last = ir::cast(tile->type, last_tile_);
      tile = space_.compute(body, "tile", ir::select(ir::cast(Type::Bool, last), last - tile, tile));
    }
    const std::vector<Expr> starts = locate(tile, body);
    int64_t items_below = 1;
    const std::vector<size_t> order = axes_in_memory_order();
    for (const size_t axis : std::views::reverse(order)) {
      const int64_t items = shape_.cuts[axis].items;
      Expr place = ir::binary(Op::Div, space_.item, ir::integer(items_below, Type::U32));
      items_below *= items;
      if (items_below < shape_.group_size()) place = ir::binary(Op::Rem, place, ir::integer(items, Type::U32));
      body.push_back(
          ir::assign(axes_[axis].counter, items == 1 ? starts[axis] : starts[axis] + ir::cast(Type::I64, place)));
    }
    ir::append(body, shape_.copies() == 1 ? when(exists(true), iteration_) : run_copies());
    return body;
  }

  Body run_panels(const Expr& tile, const schedule::Contraction& contraction) {
    Body body;
    const std::vector<Expr> starts = locate(tile, body);
    const size_t x = shape_.fastest;
    const size_t y = shape_.panels->y;
    for (size_t axis = 0; axis < axes_.size(); ++axis) {
      if (axis != x && axis != y) body.push_back(ir::assign(axes_[axis].counter, starts[axis]));
    }
    const Tile own{contraction, starts[x],  starts[y],
                   limits_[x],  limits_[y], ir::both(exists(true), contraction.condition)};
    ir::append(body, shape_.blocks ? contract_with_vectors(space_, own) : contract_in_lockstep(space_, own));
    return body;
  }

  Body run_block(const Expr& block) {
    Body body;
    const std::vector<Expr> starts = locate(block, body);
    for (size_t axis = 0; axis < axes_.size(); ++axis) {
      const Expr end = starts[axis] + passed(name_of(axis) + "_width", widths_[axis]);
      limits_[axis] = space_.compute(body, name_of(axis) + "_end", ir::binary(Op::Min, end, limits_[axis]));
    }
    // A loop's own bounds can be used if the axes that they read are outside it.
    const bool tight = shape_.copies() == 1 && std::ranges::is_sorted(shape_.order);
    Body loops = shape_.copies() > 1 ? run_copies() : when(tight ? ir::boolean(true) : exists(false), iteration_);
    for (const size_t axis : std::views::reverse(shape_.order)) {
      const Axis& own = axes_[axis];
      const Expr first =
          tight && own.own_first != own.first ? ir::binary(Op::Max, starts[axis], own.own_first) : starts[axis];
      const Expr limit =
          tight && own.own_limit != own.limit ? ir::binary(Op::Min, limits_[axis], own.own_limit) : limits_[axis];
      loops = {ir::for_loop(own.counter, first, limit, shape_.cuts[axis].copies, std::move(loops))};
      if (shape_.strip_loops.contains(own.counter)) loops = {run_in_strips(space_, loops[0])};
      if (kernel_.arrays.empty() && !kernel_.is_ordered()) space_.independent_loops.insert(own.counter);
    }
    ir::append(body, std::move(loops));
    return body;
  }

  // Whether the counters' values are an iteration of the original loops.
  Expr exists(bool may_pass_limits) const {
    Expr inside = ir::boolean(true);
    for (size_t axis = 0; axis < axes_.size(); ++axis) {
      const Axis& own = axes_[axis];
      const bool overshoots = may_pass_limits && shape_.cuts[axis].items * shape_.cuts[axis].copies > 1;
      if (overshoots) inside = ir::both(inside, below(counter_of(axis), limits_.at(axis)));
      if (own.own_first != own.first) inside = ir::both(inside, ir::binary(Op::Ge, counter_of(axis), own.own_first));
      if (own.own_limit != own.limit) inside = ir::both(inside, below(counter_of(axis), own.own_limit));
    }
    return inside;
  }

  // Neighbouring work-items keep neighbouring iterations, so a work-item's copies are a group's width apart.
  std::vector<Copy> list_copies() const {
    std::vector<Copy> copies(1);
    for (const size_t axis : axes_in_memory_order()) {
      const schedule::Shape::Cut& cut = shape_.cuts[axis];
      if (cut.items * cut.copies == 1) continue;
      std::vector<Copy> more;
      for (const Copy& copy : copies) {
        for (int64_t number = 0; number < cut.copies; ++number) {
          more.emplace_back(copy).counters[axes_[axis].counter] = counter_of(axis) + ir::integer(number * cut.items);
        }
      }
      copies = std::move(more);
    }
    return copies;
  }

  std::vector<size_t> axes_in_memory_order() const {
    std::vector<size_t> order = shape_.order;
    std::ranges::stable_sort(order, {}, [&](size_t axis) { return axis == shape_.fastest; });
    return order;
  }

  Body run_copies() {
    Expr condition = exists(true);
    Body iteration = iteration_;
    while (iteration.size() == 1 && iteration[0].kind == Stmt::Kind::If && iteration[0].otherwise.empty() &&
           !ir::reads_any(iteration[0].value, space_.accumulators)) {
      condition = ir::both(condition, iteration[0].value);
      iteration = Body(iteration[0].body);
    }
    Body body;
    std::vector<Copy> copies = list_copies();
    std::vector<Copy> all_wanted = copies;
    Expr any = ir::boolean(false);
    Expr all = ir::boolean(true);
    for (size_t number = 0; number < copies.size(); ++number) {
      copies[number].wanted = space_.compute(body, "wanted", ir::substitute(condition, copies[number].counters));
      all_wanted[number].wanted = ir::boolean(true);
      any = ir::binary(Op::Or, any, copies[number].wanted);
      all = ir::both(all, copies[number].wanted);
    }
    // Work-items in lockstep would run both of two versions. A CPU needs one without tests to make vectors of it.
    Body partly = when(any, jam(space_, iteration, copies));
    if (shape_.blocks) partly = {ir::branch(all, jam(space_, iteration, all_wanted), std::move(partly))};
    ir::append(body, std::move(partly));
    return body;
  }

  Workspace& space_;
  Nest& nest_;
  const schedule::Kernel& kernel_;
  const std::vector<Axis>& axes_;
  const schedule::Shape& shape_;
  const Body& iteration_;
  Expr group_limit_;
  Expr last_tile_;            // if the shape alternates: 0 unless this launch runs backwards
  std::vector<Expr> widths_;  // of a tile or block, by axis; formulas for the host
  std::vector<Expr> counts_;  // of tiles or blocks, likewise
  std::map<size_t, Expr> limits_;
  Traversal result_;
};

}  // namespace

Traversal traverse(Workspace& workspace, const Body& iteration, const Expr& group_limit, const Expr& turn) {
  return Traverser(workspace, iteration, group_limit).run(turn);
}

Traversal traverse(Workspace& workspace, const schedule::Contraction& contraction) {
  return Traverser(workspace, {}, nullptr).run(contraction);
}

std::pair<Expr, Expr> iteration_number(const schedule::Kernel& kernel) {
  Expr number = ir::integer(0);
  Expr count = ir::integer(1);
  for (const Axis& axis : kernel.axes) {
    const Expr place = ir::variable(axis.counter, Type::I64) - axis.first;
    number = &axis == kernel.axes.data() ? place : number * extent_of(axis) + place;
    count = count * extent_of(axis);
  }
  return {number, count};
}

}  // namespace clocl::codegen
