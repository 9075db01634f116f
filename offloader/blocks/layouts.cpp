#include "offloader/blocks/layouts.h"

#include <algorithm>
#include <cmath>

namespace clocl::blocks {
namespace {

constexpr int kMostPlacements = 200'000;
constexpr int64_t kOperationsForAPlacement = 4;

struct Dimension {
  int64_t extent = 1;
  int64_t stride = 0;
  bool operator==(const Dimension&) const = default;
};
using Grid = std::vector<Dimension>;
using GridView = std::span<const Dimension>;

// Every way to see the addresses as a box of up to `rank` dimensions, each longer than 1, the largest stride first.
std::vector<Grid> factorings(const std::vector<int64_t>& addresses, size_t rank) {
  if (addresses.size() == 1) return {{}};
  std::vector<Grid> grids;
  const int64_t stride = addresses[1] - addresses[0];
  for (size_t extent = 2; rank > 0 && extent <= addresses.size(); ++extent) {
    if (addresses[extent - 1] - addresses[extent - 2] != stride) break;
    if (addresses.size() % extent != 0) continue;
    std::vector<int64_t> starts;
    bool regular = true;
    for (size_t index = 0; regular && index < addresses.size(); ++index) {
      if (index % extent == 0) starts.push_back(addresses[index]);
      regular = index % extent == 0 || addresses[index] - addresses[index - 1] == stride;
    }
    if (!regular) continue;
    for (Grid& grid : factorings(starts, rank - 1)) {
      grid.push_back({static_cast<int64_t>(extent), stride});
      grids.push_back(std::move(grid));
    }
  }
  return grids;
}

std::vector<Grid> boxes(const std::vector<int64_t>& addresses, size_t rank) {
  std::vector<Grid> grids;
  for (const Grid& factoring : factorings(addresses, rank)) {
    std::vector<int> order(rank - factoring.size(), -1);
    for (int dimension = 0; order.size() < rank; ++dimension) order.push_back(dimension);
    do {
      Grid& grid = grids.emplace_back();
      for (const int dimension : order) grid.push_back(dimension < 0 ? Dimension{} : factoring[dimension]);
    } while (std::ranges::next_permutation(order).found);
  }
  return grids;
}

// Whether it is stored by rows or by columns, a lower triangle's second address is that of element (1, 0).
std::vector<Grid> triangles(const std::vector<int64_t>& addresses, bool upper) {
  const auto order = static_cast<int64_t>(std::sqrt(2 * static_cast<double>(addresses.size())));
  if (order < 2 || order * (order + 1) != 2 * std::ssize(addresses)) return {};
  const int64_t down = addresses[1] - addresses[0], across = (addresses.back() - addresses[0]) / (order - 1) - down;
  for (int64_t row = 0; row < order; ++row) {
    for (int64_t column = 0; column <= row; ++column) {
      if (!std::ranges::binary_search(addresses, addresses[0] + row * down + column * across)) return {};
    }
  }
  return {{{order, upper ? across : down}, {order, upper ? down : across}}};
}

bool in_same_order(GridView first, GridView second) {
  for (size_t i = 0; i < first.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const bool all_there = std::min({first[i].extent, first[j].extent, second[i].extent, second[j].extent}) > 1;
      if (all_there && (first[i].stride < first[j].stride) != (second[i].stride < second[j].stride)) return false;
    }
  }
  return true;
}

class LayoutSearch {
 public:
  LayoutSearch(const Form& form, Type element, const Survey& survey)
      : form_(form), element_(element), survey_(survey), sizes_(form.symbols.size()) {}

  Layouts run() && {
    place_next();
    result_.effort = kOperationsForAPlacement * placements_;
    return std::move(result_);
  }

 private:
  void place_next() {
    if (regions_.size() == form_.operands.size()) return conclude();
    const Operand& operand = form_.operands[regions_.size()];
    std::vector<int64_t> known;  // the operand's extents; 0 for one that is still open
    for (const Expr& extent : operand.extents)
      known.push_back(extent->op == Op::Variable ? sizes_[extent->id].integer : 0);
    const auto fits = [](int64_t size, const Dimension& dimension) { return size == 0 || size == dimension.extent; };
    for (const Region& region : survey_.regions) {
      if (operand.access == Operand::Access::Scratch || !suits(operand, region)) continue;
      for (const Grid& grid : grids_for(operand, region)) {
        if (!std::ranges::equal(known, grid, fits)) continue;
        if (++placements_ > kMostPlacements) return;
        if (!agrees_with_earlier(operand, region, grid)) continue;
        if (take_sizes(operand, grid)) descend(&region, grid);
        restore_sizes(operand, known);
      }
    }
    if (operand.optional || operand.access == Operand::Access::Scratch) descend(nullptr, {});
  }

  void descend(const Region* region, GridView grid) {
    regions_.push_back(region);
    grids_.emplace_back(grid);
    place_next();
    regions_.pop_back();
    grids_.pop_back();
  }

  bool suits(const Operand& operand, const Region& region) const {
    const Type type = operand.type.value_or(element_);
    const bool same_bits = ir::is_integer(type) && ir::is_integer(region.type) && size_of(type) == size_of(region.type);
    if (operand.type ? !same_bits : type != region.type) return false;
    return region.array < 0 ? operand.extents.empty() : region.written || !operand.is_written();
  }

  const std::vector<Grid>& grids_for(const Operand& operand, const Region& region) {
    const auto [entry, is_new] = known_grids_.try_emplace({&region, operand.extents.size(), operand.shape});
    if (is_new) {
      entry->second = operand.shape == Operand::Shape::Box
                          ? boxes(region.addresses, operand.extents.size())
                          : triangles(region.addresses, operand.shape == Operand::Shape::Upper);
    }
    return entry->second;
  }

  // Operands share memory only if they are just read, or if the form lets one overwrite the other in place.
  bool agrees_with_earlier(const Operand& operand, const Region& region, const Grid& grid) const {
    for (int index = 0; index < std::ssize(regions_); ++index) {
      const Region* const other = regions_[index];
      if (other == nullptr) continue;
      if (index == operand.like && !in_same_order(grid, grids_[index])) return false;
      if (other == &region) {
        const bool in_place = index == operand.may_be && std::ranges::equal(grid, grids_[index]);
        if (!in_place && (region.written || region.array < 0)) return false;
      } else if (other->array == region.array && (other->half < 0) != (region.half < 0)) {
        return false;
      }
    }
    return true;
  }

  void restore_sizes(const Operand& operand, const std::vector<int64_t>& extents) {
    for (size_t index = 0; index < extents.size(); ++index) {
      if (const Expr& extent = operand.extents[index]; extent->op == Op::Variable)
        sizes_[extent->id].integer = extents[index];
    }
  }

  bool take_sizes(const Operand& operand, const Grid& grid) {
    std::optional<Dimension> previous;
    for (size_t index = 0; index < grid.size(); ++index) {
      const Expr& extent = operand.extents[index];
      if (extent->op != Op::Variable) continue;
      const Symbol& symbol = form_.symbols[extent->id];
      int64_t& size = sizes_[extent->id].integer;
      if (size == grid[index].extent) continue;
      if (size != 0) return false;
      size = grid[index].extent;
      if (size == 1 && !symbol.may_be_one) return false;
      if (!symbol.interchangeable) continue;
      if (previous && previous->extent > 1 && (size == 1 || previous->stride < grid[index].stride)) return false;
      previous = grid[index];
    }
    return true;
  }

  bool is_accounted_for(const Region& region) const {
    int halves = 0;
    for (const Region& part : survey_.regions) {
      if (part.array != region.array || part.variable != region.variable) continue;
      bool read = false, written = false;
      for (size_t index = 0; index < regions_.size(); ++index) {
        if (regions_[index] == &part) (form_.operands[index].is_written() ? written : read) = true;
      }
      if (read && !written && part.written) return false;
      if (read || written) halves += part.half < 0 ? 2 : 1;
    }
    return halves == 2 || (halves == 0 && !region.needed);
  }

  void conclude() {
    for (size_t index = 0; index < regions_.size(); ++index) {
      for (size_t dimension = 0; dimension < grids_[index].size(); ++dimension) {
        const Expr& formula = form_.operands[index].extents[dimension];
        if (formula->op == Op::Variable) continue;  // take_sizes has seen to it
        const auto extent = evaluate(formula, sizes_);
        if (!extent || extent->integer != grids_[index][dimension].extent) return;
      }
    }
    if (!std::ranges::all_of(form_.expectations, [&](const Expr& expected) { return holds(expected, sizes_); })) return;
    for (const Region& region : survey_.regions) {
      if (is_accounted_for(region)) continue;
      const auto is_it = [&](const Region* used) { return used != nullptr && used->array == region.array; };
      const Region*& least = result_.left_over;
      if (!region.written || (region.array >= 0 && std::ranges::any_of(regions_, is_it))) return;
      if (least == nullptr || std::pair(region.addresses.size(), least) < std::pair(least->addresses.size(), &region))
        least = &region;
      return;
    }
    Layout& layout = result_.found.emplace_back(Layout{regions_});
    for (size_t id = 0; id < sizes_.size(); ++id) {
      if (form_.symbols[id].kind == Symbol::Kind::Size) layout.numbers.push_back(sizes_[id].integer);
    }
    for (size_t index = 0; index < regions_.size(); ++index) {
      if (regions_[index] == nullptr || regions_[index]->array < 0) continue;
      layout.numbers.push_back(regions_[index]->addresses[0]);
      for (const Dimension& dimension : grids_[index]) layout.numbers.push_back(dimension.stride);
    }
  }

  const Form& form_;
  Type element_;
  const Survey& survey_;
  std::vector<Value> sizes_;  // by symbol; 0 until it is known
  std::vector<const Region*> regions_;
  std::vector<GridView> grids_;
  std::map<std::tuple<const Region*, size_t, Operand::Shape>, std::vector<Grid>> known_grids_;
  int placements_ = 0;
  Layouts result_;
};

}  // namespace

Layouts layouts_for(const Form& form, Type element, const Survey& survey) {
  return LayoutSearch(form, element, survey).run();
}

}  // namespace clocl::blocks
