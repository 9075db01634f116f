#include <algorithm>

#include "offloader/codegen/jam.h"
#include "offloader/codegen/panels.h"

namespace clocl::codegen {
namespace {

using Operand = schedule::Contraction::Operand;

constexpr int64_t kWidestLocalLoad = 16;  // bytes

// The outermost ones, each once.
void collect_loads(const Expr& expr, std::vector<Expr>& loads) {
  if (expr->op != Op::Load) {
    for (const Expr& operand : expr->operands) collect_loads(operand, loads);
  } else if (std::ranges::none_of(loads, [&](const Expr& known) { return ir::equal(known, expr); })) {
    loads.push_back(expr);
  }
}

Expr with_loads_replaced(const Expr& expr, const std::vector<Expr>& loads, const std::vector<Expr>& values) {
  for (size_t number = 0; number < loads.size(); ++number) {
    if (ir::equal(loads[number], expr)) return values[number];
  }
  std::vector<Expr> operands;
  for (const Expr& operand : expr->operands) operands.push_back(with_loads_replaced(operand, loads, values));
  return ir::with_operands(expr, std::move(operands));
}

class LockstepWriter {
 public:
  LockstepWriter(Workspace& workspace, const Tile& tile)
      : space_(workspace),
        tile_(tile),
        loop_(tile.contraction.loop),
        depth_(workspace.shape.panels->depth),
        x_cut_(workspace.shape.cuts[workspace.shape.fastest]),
        y_cut_(workspace.shape.cuts[workspace.shape.panels->y]) {}

  Body write() {
    const schedule::Contraction& contraction = tile_.contraction;
    Body body;
    const Expr items = ir::integer(x_cut_.items, Type::U32);
    x_ = spread(x_cut_, ir::binary(Op::Rem, space_.item, items), "column", body);
    y_ = spread(y_cut_, ir::binary(Op::Div, space_.item, items), "row", body);
    list_copies();
    add_panels();

    side_ = space_.add("side", Type::I64);
    body.push_back(ir::assign(side_->id, ir::integer(0)));
    for (const Copy& copy : copies_) {
      for (const VariableId id : contraction.carried) {
        const Expr& own = copy.counters.at(id);
        body.push_back(ir::assign(own->id, ir::cast(own->type, ir::integer(0))));
      }
    }
    ir::append(body, jam_straight(space_, contraction.before, copies_));
    ir::append(body, tile_.repeated(run_chunks()));
    ir::append(body, jam_straight(space_, contraction.after, copies_));
    return when(schedule::may_hold(tile_.exists, box()), std::move(body));
  }

 private:
  struct Panel {
    const Operand* operand;
    ArrayId array;
    int64_t width;
    int64_t pitch;
    std::vector<Expr> loads;
  };
  // One element of a panel that this work-item brings in.
  struct Share {
    const Panel* panel;
    Expr trip;
    Expr place;
    Expr needed;
    std::vector<Expr> fetched;  // for each load of the operand
  };

  schedule::Intervals box() const {
    return tile_.box(tile_.x_start, x_cut_.items * x_cut_.copies, tile_.y_start, y_cut_.items * y_cut_.copies);
  }

  int64_t adjacent_copies() const {
    return kWidestLocalLoad / static_cast<int64_t>(ir::size_of(tile_.contraction.operands[0].value->type));
  }

  // A work-item's places along an axis come in runs, each of which one instruction loads from a panel.
  std::vector<Expr> spread(const schedule::Shape::Cut& cut, const Expr& item, const std::string& name, Body& out) {
    const int64_t run = std::min(cut.copies, adjacent_copies());
    const Expr first = space_.compute(out, name, ir::cast(Type::I64, item) * ir::integer(run));
    std::vector<Expr> places;
    for (int64_t copy = 0; copy < cut.copies; ++copy)
      places.push_back(first + ir::integer(copy / run * run * cut.items + copy % run));
    return places;
  }

  void list_copies() {
    const schedule::Contraction& contraction = tile_.contraction;
    for (const Expr& y : y_) {
      for (const Expr& x : x_) {
        Copy& copy = copies_.emplace_back();
        copy.counters = {{contraction.x, tile_.x_start + x}, {contraction.y, tile_.y_start + y}};
        copy.wanted = ir::substitute(tile_.exists, copy.counters);
      }
    }
    for (const Body* part : {&contraction.before, &loop_.body, &contraction.after})
      give_own_variables(space_, *part, copies_);
  }

  // The padding spreads a column over the memory's banks and keeps the runs aligned.
  void add_panels() {
    for (const Operand& operand : tile_.contraction.operands) {
      const schedule::Shape::Cut& cut = operand.along_x ? x_cut_ : y_cut_;
      const int64_t width = cut.items * cut.copies;
      const int64_t pitch = width + kWidestLocalLoad / static_cast<int64_t>(ir::size_of(operand.value->type));
      const std::string name = space_.nest.variables[operand.stand_in->id].name + "s";
      panels_.push_back(
          {&operand, space_.add_group_array(name, operand.value->type, 2 * depth_ * pitch), width, pitch});
      collect_loads(operand.value, panels_.back().loads);
    }
  }

  std::vector<Share> list_shares(Body& out) {
    std::vector<Share> shares;
    const int64_t items = space_.shape.group_size();
    for (const Panel& panel : panels_) {
      const bool along_loop = runs_along_loop(tile_.contraction, panel.operand->value);
      const int64_t run = along_loop ? depth_ : panel.width;
      const auto part_of_item = [&](Op op, const char* name) {
        return space_.compute(out, name, ir::cast(Type::I64, ir::binary(op, space_.item, ir::integer(run, Type::U32))));
      };
      const Expr within_run = part_of_item(Op::Rem, "within_run");
      const Expr run_number = part_of_item(Op::Div, "run");
      const int64_t count = depth_ * panel.width;
      for (int64_t first = 0; first < count; first += items) {
        const Expr near = within_run + ir::integer(first % run);
        const Expr far = run_number + ir::integer(first / run);
        const Expr needed =
            count >= items ? ir::boolean(true) : ir::binary(Op::Lt, space_.item, ir::integer(count, Type::U32));
        shares.push_back({&panel, along_loop ? near : far, along_loop ? far : near, needed});
        for (const Expr& load : panel.loads) shares.back().fetched.push_back(space_.add("fetched", load->type));
      }
    }
    return shares;
  }

  // Nothing is computed from the values yet, since that would wait for them.
  Body fetch(const std::vector<Share>& shares, const Expr& chunk) {
    Body body;
    for (const Share& share : shares) {
      for (size_t number = 0; number < share.fetched.size(); ++number) {
        const Expr load = tile_.value_at(share.panel->loads[number], chunk + share.trip, share.place);
        body.push_back(ir::assign(share.fetched[number]->id, with_safe_loads(space_, load)));
      }
    }
    return body;
  }

  Expr index_in(const Panel& panel, const Expr& trip, const Expr& place) const {
    return (side_ + trip) * ir::integer(panel.pitch) + place;
  }

  // The panels have two sides, so one barrier for each chunk is enough.
  Body run_chunks() {
    Body body;
    const Expr first = space_.compute(body, "first", schedule::lowest(loop_.value, box()));
    const Expr limit = space_.compute(body, "limit", schedule::highest(loop_.limit, box()));
    const std::vector<Share> shares = list_shares(body);
    ir::append(body, fetch(shares, first));

    const Expr chunk = space_.add(space_.nest.variables[loop_.id].name + "_chunk", Type::I64);
    const Expr next = chunk + ir::integer(depth_);
    Body each;
    for (const Share& share : shares) {
      const Expr index = index_in(*share.panel, share.trip, share.place);
      const Expr value = with_loads_replaced(share.panel->operand->value, share.panel->loads, share.fetched);
      ir::append(each, when(share.needed, {ir::store(share.panel->array, {index},
                                                     tile_.value_at(value, chunk + share.trip, share.place))}));
    }
    each.push_back(ir::barrier());
    each.push_back(ir::branch(ir::binary(Op::Lt, next, limit), fetch(shares, next)));
    const Expr whole = ir::both(ir::binary(Op::Ge, chunk, schedule::highest(loop_.value, box())),
                                ir::binary(Op::Le, next, schedule::lowest(loop_.limit, box())));
    each.push_back(ir::branch(whole, {run_trips(chunk, nullptr)}, {run_trips(chunk, limit)}));
    each.push_back(ir::assign(side_->id, ir::binary(Op::BitXor, side_, ir::integer(depth_))));
    body.push_back(ir::for_loop(chunk->id, first, limit, depth_, std::move(each)));
    return body;
  }

  // Without a `limit`, every iteration makes every trip of the chunk.
  Stmt run_trips(const Expr& chunk, const Expr& limit) {
    const Expr trip = space_.add("trip", Type::I64);
    space_.unrolled[trip->id] = limit ? 1 : depth_;
    Body body;
    std::vector<Copy> copies = copies_;
    for (const Panel& panel : panels_) {
      const Operand& operand = *panel.operand;
      std::vector<Expr> values;
      for (const Expr& place : operand.along_x ? x_ : y_) {
        values.push_back(space_.compute(body, space_.nest.variables[operand.stand_in->id].name,
                                        ir::load(panel.array, operand.value->type, {index_in(panel, trip, place)})));
      }
      for (size_t number = 0; number < copies.size(); ++number)
        copies[number].counters[operand.stand_in->id] =
            values[operand.along_x ? number % x_.size() : number / x_.size()];
    }
    const Expr made = limit && tile_.contraction.is_ragged() ? tile_.makes(chunk + trip) : ir::boolean(true);
    for (const Copy& copy : copies) ir::append(body, instance(when(made, loop_.body), copy));
    const Expr trips = limit ? ir::binary(Op::Min, limit - chunk, ir::integer(depth_)) : ir::integer(depth_);
    return ir::for_loop(trip->id, ir::integer(0), trips, 1, std::move(body));
  }

  Workspace& space_;
  const Tile& tile_;
  const Stmt& loop_;
  int64_t depth_;
  schedule::Shape::Cut x_cut_;
  schedule::Shape::Cut y_cut_;
  std::vector<Expr> x_;  // this work-item's places in the tile
  std::vector<Expr> y_;
  std::vector<Copy> copies_;  // x changes fastest
  std::vector<Panel> panels_;
  Expr side_;  // the first row of the half of the panels that is being read
};

}  // namespace

Body contract_in_lockstep(Workspace& workspace, const Tile& tile) { return LockstepWriter(workspace, tile).write(); }

}  // namespace clocl::codegen
