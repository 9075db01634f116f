#include <algorithm>

#include "offloader/codegen/jam.h"
#include "offloader/codegen/panels.h"

namespace clocl::codegen {
namespace {

// The tile is cut into *patches*, whose variables fit the vector registers. Between the phases of the tile, and between
// chunks, each iteration's variables are kept in local arrays.
class VectorWriter {
 public:
  VectorWriter(Workspace& workspace, const Tile& tile)
      : space_(workspace),
        tile_(tile),
        contraction_(tile.contraction),
        loop_(contraction_.loop),
        plan_(*workspace.shape.panels),
        width_(workspace.shape.cuts[workspace.shape.fastest].copies),
        height_(workspace.shape.cuts[plan_.y].copies),
        patch_width_(plan_.vectors * plan_.lanes) {}

  Body write() {
    for (const VariableId id : contraction_.carried) {
      const ir::Variable variable = space_.nest.variables[id];
      cells_[id] = space_.add_group_array(variable.name + "_cells", variable.type, width_ * height_);
    }
    for (const Operand& operand : contraction_.operands) {
      const std::string name = space_.nest.variables[operand.stand_in->id].name + "s";
      const int64_t size = plan_.depth * (operand.along_x ? width_ : height_);
      panels_[&operand] = space_.add_group_array(name, operand.value->type, size);
    }
    Body body;
    columns_ = space_.compute(body, "columns", whole_patches(tile_.x_limit - tile_.x_start, patch_width_, width_));
    rows_ = space_.compute(body, "rows", whole_patches(tile_.y_limit - tile_.y_start, plan_.rows, height_));
    body.push_back(start_iterations());
    ir::append(body, tile_.repeated(run_chunks()));
    body.push_back(finish_iterations());
    return when(schedule::may_hold(tile_.exists, whole_tile()), std::move(body));
  }

 private:
  using Operand = schedule::Contraction::Operand;
  using BodyAt = std::function<Body(const Expr&)>;

  static Expr whole_patches(const Expr& left, int64_t size, int64_t most) {
    const Expr patches = ir::binary(Op::Div, left + ir::integer(size - 1), ir::integer(size));
    return ir::binary(Op::Min, patches * ir::integer(size), ir::integer(most));
  }

  schedule::Intervals whole_tile() const { return tile_.box(tile_.x_start, width_, tile_.y_start, height_); }

  Stmt count(const std::string& name, const Expr& first, const Expr& limit, int64_t step, const BodyAt& body) {
    const Expr counter = space_.add(name, Type::I64);
    return ir::for_loop(counter->id, first, limit, step, body(counter));
  }

  // A loop from zero whose trips are independent.
  Stmt for_all(const std::string& name, const Expr& limit, const BodyAt& body) {
    Stmt loop = count(name, ir::integer(0), limit, 1, body);
    space_.independent_loops.insert(loop.id);
    return loop;
  }

  Body at(const Expr& column, const Expr& row, Body body) const {
    return ir::substitute(std::move(body),
                          {{contraction_.x, tile_.x_start + column}, {contraction_.y, tile_.y_start + row}});
  }

  Expr cell_index(const Expr& column, const Expr& row) const { return row * ir::integer(width_) + column; }

  Body take_cells(const VariableSet& variables, const Expr& index) const {
    Body body;
    for (const VariableId id : variables)
      body.push_back(ir::assign(id, ir::load(cells_.at(id), space_.nest.variables[id].type, {index})));
    return body;
  }

  void keep_cells(const VariableSet& variables, const Expr& index, Body& out) const {
    for (const VariableId id : variables)
      out.push_back(ir::store(cells_.at(id), {index}, ir::value_of(space_.nest, id)));
  }

  Stmt for_each_cell(const std::function<Body(const Expr& index)>& action) {
    return for_all("row", rows_, [&](const Expr& row) -> Body {
      return {for_all("column", columns_,
                      [&](const Expr& column) { return at(column, row, action(cell_index(column, row))); })};
    });
  }

  Stmt start_iterations() {
    return for_each_cell([&](const Expr& index) {
      Body body;
      for (const VariableId id : contraction_.carried)
        body.push_back(ir::assign(id, ir::cast(space_.nest.variables[id].type, ir::integer(0))));
      ir::append(body, when(tile_.exists, contraction_.before));
      keep_cells(contraction_.carried, index, body);
      return body;
    });
  }

  Stmt finish_iterations() {
    return for_each_cell([&](const Expr& index) {
      Body body = take_cells(contraction_.carried, index);
      ir::append(body, when(tile_.exists, contraction_.after));
      return body;
    });
  }

  Body run_chunks() {
    Body body;
    const Expr first = space_.compute(body, "first", schedule::lowest(loop_.value, whole_tile()));
    const Expr limit = space_.compute(body, "limit", schedule::highest(loop_.limit, whole_tile()));
    body.push_back(count("chunk", first, limit, plan_.depth, [&](const Expr& chunk) {
      Body each;
      chunk_ = chunk;
      trips_ = space_.compute(each, "trips", ir::binary(Op::Min, limit - chunk, ir::integer(plan_.depth)));
      for (const Operand& operand : contraction_.operands) each.push_back(pack(operand));
      each.push_back(count("left", ir::integer(0), columns_, patch_width_, [&](const Expr& left) -> Body {
        return {count("top", ir::integer(0), rows_, plan_.rows, [&](const Expr& top) { return run_patch(left, top); })};
      }));
      return each;
    }));
    return body;
  }

  int64_t patch_size(const Operand& operand) const { return operand.along_x ? patch_width_ : plan_.rows; }

  // A patch's values are in the order in which it reads them, unless they are only broadcast and a plain copy will do.
  Expr panel_index(const Operand& operand, const Expr& trip, const Expr& patch, const Expr& within) const {
    const Expr start = patch * ir::integer(plan_.depth);
    if (!operand.along_x && runs_along_loop(contraction_, operand.value))
      return start + within * ir::integer(plan_.depth) + trip;
    return start + trip * ir::integer(patch_size(operand)) + within;
  }

  // Whether the device holds every element that the operand's panel loads.
  Expr is_held(const Operand& operand) const {
    schedule::Intervals box = {{contraction_.x, {tile_.x_start, tile_.x_start + columns_ - ir::integer(1)}},
                               {contraction_.y, {tile_.y_start, tile_.y_start + rows_ - ir::integer(1)}},
                               {loop_.id, {chunk_, chunk_ + trips_ - ir::integer(1)}}};
    Expr held = ir::boolean(true);
    ir::visit_parts(operand.value, [&](const Expr& part) {
      if (part->op != Op::Load) return;
      const auto [first, last] = space_.resources.held_range(part->id);
      const auto reached = schedule::range_of_linear(part->operands[0], box);
      held = reached ? ir::both(held, ir::both(ir::binary(Op::Ge, reached->first, first),
                                               ir::binary(Op::Le, reached->last, last)))
                     : ir::boolean(false);
    });
    return held;
  }

  Stmt pack(const Operand& operand) {
    const Expr size = ir::integer(patch_size(operand));
    const auto over_trips = [&](const BodyAt& body) { return for_all("step", trips_, body); };
    const auto over_places = [&](const std::function<Body(const Expr&, const Expr&)>& body) {
      return count("patch", ir::integer(0), operand.along_x ? columns_ : rows_, patch_size(operand),
                   [&](const Expr& patch) -> Body {
                     return {for_all("place", size, [&](const Expr& place) { return body(patch, place); })};
                   });
    };
    const auto copy_from = [&](const Expr& source) -> Body {
      const auto copy = [&](const Expr& trip, const Expr& patch, const Expr& place) -> Body {
        return {ir::store(panels_.at(&operand), {panel_index(operand, trip, patch, place)},
                          tile_.value_at(source, chunk_ + trip, patch + place))};
      };
      if (runs_along_loop(contraction_, operand.value)) {
        return {over_places([&](const Expr& patch, const Expr& place) -> Body {
          return {over_trips([&](const Expr& trip) { return copy(trip, patch, place); })};
        })};
      }
      return {over_trips([&](const Expr& trip) -> Body {
        return {over_places([&](const Expr& patch, const Expr& place) { return copy(trip, patch, place); })};
      })};
    };
    return ir::branch(is_held(operand), copy_from(operand.value), copy_from(with_safe_loads(space_, operand.value)));
  }

  // The trips that all of a patch's iterations make run in registers, and those before and after them one by one.
  Body run_patch(const Expr& left, const Expr& top) {
    const auto box = tile_.box(tile_.x_start + left, patch_width_, tile_.y_start + top, plan_.rows);
    Body body;
    if (contraction_.is_ragged()) {
      const auto trip_within = [&](const char* name, const Expr& bound, const Expr& least, const Expr& most) {
        return space_.compute(body, name, ir::binary(Op::Max, ir::binary(Op::Min, bound - chunk_, most), least));
      };
      const Expr first = trip_within("some_first", schedule::lowest(loop_.value, box), ir::integer(0), trips_);
      const Expr limit = trip_within("some_limit", schedule::highest(loop_.limit, box), first, trips_);
      const Expr all_first = trip_within("all_first", schedule::highest(loop_.value, box), first, limit);
      const Expr all_limit = trip_within("all_limit", schedule::lowest(loop_.limit, box), all_first, limit);
      body.push_back(run_fringe(left, top, first, all_first));
      body.push_back(
          ir::branch(ir::binary(Op::Lt, all_first, all_limit), run_in_registers(left, top, all_first, all_limit)));
      body.push_back(run_fringe(left, top, all_limit, limit));
    } else {
      body = run_in_registers(left, top, ir::integer(0), trips_);
    }
    return when(schedule::may_hold(tile_.exists, box), std::move(body));
  }

  Stmt run_fringe(const Expr& left, const Expr& top, const Expr& first, const Expr& limit) {
    const auto step = [&](const Expr& trip, const Expr& row, const Expr& lane) {
      const Expr index = cell_index(left + lane, top + row);
      Body body = take_cells(contraction_.carried_through_loop(), index);
      for (const Operand& operand : contraction_.operands) {
        const Expr place = panel_index(operand, trip, operand.along_x ? left : top, operand.along_x ? lane : row);
        body.push_back(ir::assign(operand.stand_in->id, ir::load(panels_.at(&operand), operand.value->type, {place})));
      }
      ir::append(body, when(tile_.makes(chunk_ + trip), loop_.body));
      keep_cells(contraction_.carried_through_loop(), index, body);
      return at(left + lane, top + row, std::move(body));
    };
    return count("trip", first, limit, 1, [&](const Expr& trip) -> Body {
      return {for_all("row", ir::integer(plan_.rows), [&](const Expr& row) -> Body {
        return {for_all("lane", ir::integer(patch_width_), [&](const Expr& lane) { return step(trip, row, lane); })};
      })};
    });
  }

  // A scalar is copied to all lanes.
  Expr add_vector(const std::string& name, const Expr& value, Body& out) {
    Expr vector = space_.add(name, value->type);
    space_.vector_variables.insert(vector->id);
    out.push_back(ir::assign(vector->id, value));
    return vector;
  }

  Expr with_constant_vectors(const Expr& expr, Body& out) {
    if (contraction_.is_constant(expr)) return add_vector("constant", expr, out);
    std::vector<Expr> operands;
    for (const Expr& operand : expr->operands) operands.push_back(with_constant_vectors(operand, out));
    return ir::with_operands(expr, std::move(operands));
  }

  Body run_in_registers(const Expr& left, const Expr& top, const Expr& first, const Expr& limit) {
    const Type type = contraction_.operands[0].value->type;
    const auto name_of = [&](VariableId id) { return space_.nest.variables[id].name; };
    Body body;
    Body steps = loop_.body;
    for (Stmt& step : steps) step.value = with_constant_vectors(step.value, body);

    std::vector<Copy> copies(plan_.rows * plan_.vectors);
    Body write_back;
    for (int64_t number = 0; number < std::ssize(copies); ++number) {
      const Expr index = cell_index(left + ir::integer(number % plan_.vectors * plan_.lanes),
                                    top + ir::integer(number / plan_.vectors));
      for (const VariableId id : contraction_.carried_through_loop()) {
        const ArrayId cells = space_.vectors_of(cells_.at(id));
        const Expr own = copies[number].counters[id] = add_vector(name_of(id), ir::load(cells, type, {index}), body);
        if (ir::assigned_in(steps).contains(id)) write_back.push_back(ir::store(cells, {index}, own));
      }
    }
    give_own_variables(space_, steps, copies);
    for (const Copy& copy : copies) {
      for (const auto& [id, own] : copy.counters) space_.vector_variables.insert(own->id);
    }
    body.push_back(count("trip", first, limit, 1, [&](const Expr& trip) {
      Body each;
      const auto take = [&](const Operand& operand, int64_t within) {
        const ArrayId panel = operand.along_x ? space_.vectors_of(panels_.at(&operand)) : panels_.at(&operand);
        const Expr index = panel_index(operand, trip, operand.along_x ? left : top, ir::integer(within));
        return add_vector(name_of(operand.stand_in->id), ir::load(panel, type, {index}), each);
      };
      for (int64_t number = 0; number < std::ssize(copies); ++number) {
        const int64_t row = number / plan_.vectors;
        const int64_t vector = number % plan_.vectors;
        for (const Operand& operand : contraction_.operands) {
          const VariableId id = operand.stand_in->id;
          const int64_t first_user = operand.along_x ? vector : number - vector;
          copies[number].counters[id] = first_user < number
                                            ? copies[first_user].counters.at(id)
                                            : take(operand, operand.along_x ? vector * plan_.lanes : row);
        }
        ir::append(each, instance(steps, copies[number]));
      }
      return each;
    }));
    ir::append(body, std::move(write_back));
    return body;
  }

  Workspace& space_;
  const Tile& tile_;
  const schedule::Contraction& contraction_;
  const Stmt& loop_;
  const schedule::Shape::Panels& plan_;
  int64_t width_;
  int64_t height_;
  int64_t patch_width_;
  std::map<VariableId, ArrayId> cells_;
  std::map<const Operand*, ArrayId> panels_;
  Expr columns_;  // how much of the tile is within the axes, in whole patches
  Expr rows_;
  Expr chunk_;  // the loop's counter at the start of the current chunk
  Expr trips_;  // in that chunk
};

}  // namespace

Body contract_with_vectors(Workspace& workspace, const Tile& tile) { return VectorWriter(workspace, tile).write(); }

}  // namespace clocl::codegen
