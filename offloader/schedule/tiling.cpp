#include "offloader/schedule/tiling.h"

#include <isl/aff.h>
#include <isl/map.h>
#include <isl/schedule_node.h>
#include <isl/set.h>

#include "offloader/analysis/dependence.h"
#include "offloader/schedule/locality.h"
#include "offloader/schedule/reschedule.h"

namespace clocl::schedule {
namespace {

using Rows = std::vector<isl::union_pw_aff>;  // of a schedule, outermost first

isl::multi_union_pw_aff joined(const Rows& rows) {
  isl::multi_union_pw_aff all(rows[0]);
  for (size_t row = 1; row < rows.size(); ++row) all = all.flat_range_product(isl::multi_union_pw_aff(rows[row]));
  return all;
}

isl::union_pw_aff tile_number(const isl::union_pw_aff& row, int64_t size) {
  return isl::manage(
      isl_union_pw_aff_floor(isl_union_pw_aff_scale_down_val(row.copy(), isl::val(row.ctx(), size).release())));
}

// With the row at `from` moved back to `to`.
Rows with_row_moved(Rows rows, size_t from, size_t to) {
  for (; from < to; ++from) std::swap(rows[from], rows[from + 1]);
  return rows;
}

// A band of isl's schedule, seen through its most deeply nested statements, which do nearly all of its work.
class Band {
 public:
  Band(const analysis::Model& model, const Polyhedra& polyhedra, const isl::schedule_node_band& node)
      : model_(model), hot_(isl::union_set::empty(node.ctx())) {
    for (int member = 0; member < static_cast<int>(node.n_member()); ++member)
      rows.push_back(node.partial_schedule().at(member));
    isl::manage(isl_schedule_node_get_domain(node.get())).foreach_set([&](const isl::set& instances) {
      if (instances.tuple_dim() < depth_) return;
      if (instances.tuple_dim() > depth_) units_.clear();
      depth_ = instances.tuple_dim();
      units_.emplace_back(&polyhedra.units.at(std::stoul(isl_set_get_tuple_name(instances.get()) + 1)), instances);
    });
    for (const auto& [unit, instances] : units_) hot_ = hot_.unite(instances);
    prefix_ = node.prefix_schedule_multi_union_pw_aff();
    dependences_ = polyhedra.dependences.intersect_domain(hot_).intersect_range(hot_).eq_at(prefix_);
    suits_tiles_ = node.permutable() && rows.size() >= 2 && reuses_data();
  }

  bool suits_tiles() const { return suits_tiles_; }
  bool spans_all_loops() const { return rows.size() + prefix_.size() >= depth_; }

  // Whether the last of these rows carries no dependence.
  bool ends_in_parallel(Rows order) const {
    const isl::union_map all_but_last = dependences_.eq_at(joined(Rows(order.begin(), order.end() - 1)));
    return all_but_last.is_subset(dependences_.eq_at(joined(order)));
  }

  // How badly memory suits the last of these rows as the innermost loop.
  double scatter_of(const Rows& order) const {
    double scatter = 0;
    visit_moves(order,
                [&](const Body& body, VariableId counter) { scatter += scatter_along(model_.nest, body, counter); });
    return scatter;
  }

  // Whether the last of these rows only updates the same elements again.
  bool stores_in_place(const Rows& order) const {
    bool in_place = true;
    visit_moves(order, [&](const Body& body, VariableId counter) {
      ir::visit_statements(body, [&](const Stmt& stmt) {
        in_place &= std::ranges::none_of(stmt.indices, [&](const Expr& index) { return ir::reads(index, counter); });
      });
    });
    return in_place;
  }

  // Whether the user's own innermost loops are parallel and run through adjacent memory.
  bool is_well_ordered() const {
    return std::ranges::all_of(units_, [&](const auto& entry) {
      const auto& [unit, instances] = entry;
      const Stmt& loop = *unit->position->loops.back();
      const auto stored = ir::stored_in(loop.body);
      return scatter_along(model_.nest, loop.body, loop.id) < 0 && std::ranges::all_of(stored, [&](ArrayId array) {
               return analysis::inputs_with_dependence(model_.accesses_of(array, &loop), depth_ - 1).is_empty();
             });
    });
  }

  Rows rows;

 private:
  // Visits each hot statement with each of its counters that changes along the last of the rows.
  void visit_moves(const Rows& order, const std::function<void(const Body&, VariableId)>& visit) const {
    const auto outer = isl::union_map::from(prefix_.flat_range_product(joined(Rows(order.begin(), order.end() - 1))));
    for (const auto& [unit, instances] : units_) {
      const isl::union_map places = outer.intersect_domain(instances);
      const isl::set moves =
          places.apply_range(places.reverse()).deltas().extract_set(instances.space()).project_out_all_params();
      for (int level = 0; level < static_cast<int>(depth_); ++level) {
        if (!moves.dim_max_val(level).is_zero())
          visit(Body(unit->statements.begin(), unit->statements.end()), unit->position->counters[level]);
      }
    }
  }

  // More loops than the arrays have dimensions, not counting those that are outside the band.
  bool reuses_data() const {
    size_t loops = 0;
    size_t rank = 0;
    for (const analysis::Access& access : model_.accesses) {
      const auto holds = [&](const auto& entry) {
        return std::ranges::any_of(entry.first->statements, [&](const Stmt& stmt) { return access.is_within(stmt); });
      };
      if (std::ranges::none_of(units_, holds)) continue;
      loops = std::max(loops, access.position.loops.size());
      rank = std::max(rank, access.indices.size());
    }
    return loops > rank + prefix_.size();
  }

  const analysis::Model& model_;
  size_t depth_ = 0;
  std::vector<std::pair<const Unit*, isl::set>> units_;
  isl::union_set hot_;
  isl::multi_union_pw_aff prefix_;
  isl::union_map dependences_;  // between hot statements, within one run of the band
  bool suits_tiles_ = false;
};

// The order of the iterations in a tile.
struct Points {
  Rows rows;  // the user's order settles the rest, or all if there are none
  size_t innermost;
  bool scattered = false;
};

// Any order of a band's rows is legal. If each carries a dependence, a wavefront over the last two does not.
Points order_points(const Band& band) {
  const size_t last = band.rows.size() - 1;
  if (!band.spans_all_loops()) return {{}, last, true};
  if (band.is_well_ordered()) return {{}, last};
  std::optional<Points> best;
  double least = 0;
  for (size_t member = band.rows.size(); member-- > 0;) {
    const Rows order = with_row_moved(band.rows, member, last);
    if (!band.ends_in_parallel(order)) continue;
    const double scatter = band.scatter_of(order);
    if (best && scatter >= least) continue;
    best = {order, member, scatter > 0};
    least = scatter;
  }
  if (best) {
    // The elements that the innermost loop updates then stay in the first-level cache.
    for (size_t place = 0; place + 1 < last; ++place) {
      if (band.stores_in_place(with_row_moved(best->rows, place, last)))
        best->rows = with_row_moved(best->rows, place, last - 1);
    }
    return *best;
  }
  Rows order = band.rows;
  order[last - 1] = band.rows[last - 1].add(band.rows[last]);
  order[last] = band.rows[last - 1];
  return {order, last, true};
}

isl::schedule_node with_loops_whole(const isl::schedule_node& node) {
  auto band = node.as<isl::schedule_node_band>();
  for (int member = 0; member < static_cast<int>(band.n_member()); ++member)
    band = band.member_set_ast_loop_atomic(member);
  return band;
}

class Tiler {
 public:
  Tiler(const analysis::Model& model, const Polyhedra& polyhedra, TileSizes sizes)
      : model_(model), polyhedra_(polyhedra), sizes_(sizes) {}

  isl::schedule_node rebuild(isl::schedule_node node) const {
    if (node.isa<isl::schedule_node_band>()) {
      const auto given = node.as<isl::schedule_node_band>();
      const Band band(model_, polyhedra_, given);
      if (band.suits_tiles()) return tiled(in_original_order(node), band, given.member_get_coincident(0));
      if (given.member_get_coincident(0)) return spread(in_original_order(node), {band.rows[0]});
      node = with_loops_whole(node);
    }
    for (int child = 0; child < static_cast<int>(node.n_children()); ++child)
      node = rebuild(node.child(child)).parent();
    return node;
  }

 private:
  isl::schedule_node in_original_order(const isl::schedule_node& node) const {
    return isl::manage(isl_schedule_node_cut(node.copy())).insert_partial_schedule(polyhedra_.original_order);
  }

  static isl::schedule_node spread(const isl::schedule_node& inside, const Rows& rows) {
    return mark_parallel(with_loops_whole(inside.insert_partial_schedule(joined(rows))));
  }

  isl::schedule_node tiled(isl::schedule_node node, const Band& band, bool starts_in_parallel) const {
    const Points points = order_points(band);
    if (!points.rows.empty()) node = node.insert_partial_schedule(joined(points.rows));
    Rows tiles;
    for (size_t member = 0; member < band.rows.size(); ++member) {
      const int64_t length = points.scattered ? sizes_.scattered_length : sizes_.length;
      const int64_t rows = band.rows.size() > 3 ? sizes_.rows / 2 : sizes_.rows;
      tiles.push_back(tile_number(band.rows[member], member == points.innermost ? length
                                                     : member == 0              ? sizes_.steps
                                                                                : rows));
    }
    if (starts_in_parallel) return spread(node, tiles);
    // The long side gives the fewest tiles, so it is the last that a wavefront runs over.
    tiles = with_row_moved(tiles, points.innermost, tiles.size() - 1);
    const isl::union_pw_aff front = tiles[0].add(tiles[1]);
    tiles.erase(tiles.begin() + 1);
    return with_loops_whole(spread(node, tiles).insert_partial_schedule(isl::multi_union_pw_aff(front)));
  }

  const analysis::Model& model_;
  const Polyhedra& polyhedra_;
  TileSizes sizes_;
};

}  // namespace

std::optional<isl::schedule> find_tilable_order(const analysis::Model& model, const Polyhedra& polyhedra) {
  if (polyhedra.assigns_lasting_variables) return std::nullopt;
  const isl::schedule order = compute_schedule(polyhedra, Fusion::Apart, false);
  const bool none = order.root().every_descendant([&](const isl::schedule_node& node) {
    return !node.isa<isl::schedule_node_band>() ||
           !Band(model, polyhedra, node.as<isl::schedule_node_band>()).suits_tiles();
  });
  return none ? std::nullopt : std::optional(order);
}

Rearranged tile(const analysis::Model& model, const Polyhedra& polyhedra, const isl::schedule& order, TileSizes sizes) {
  return read_schedule(model, polyhedra, Tiler(model, polyhedra, sizes).rebuild(order.root()).schedule());
}

}  // namespace clocl::schedule
