#include <algorithm>
#include <bit>

#include "offloader/schedule/locality.h"
#include "offloader/schedule/shaping.h"
#include "offloader/schedule/teams.h"

namespace clocl::schedule {
namespace {

const Knob kGroup = {"group", {"auto", "256x1", "128x1", "32x1", "128x4", "32x8", "32x4", "16x16", "16x8"}};
const Knob kTile = {"tile", {"auto", "1x1", "1x2", "1x4", "2x2", "4x4", "4x8", "8x8"}};
const Knob kTeam = {"team", {"auto", "1x1", "32x1", "64x1", "256x1", "1024x1"}};

const Knob kAhead = {"ahead", {"auto", "1x1", "16x1", "32x1", "96x1"}};
const Knob kTurns = {"turns", {"auto", "8x1", "16x1", "60x1"}};  // groups for each compute unit
const Knob kSweep = {"sweep", {"auto", "1x1"}};                  // how many directions

constexpr int64_t kGroupsThatTakeTurns = 24;  // most numbers of groups that fit a unit at once divide this
constexpr int kMostAccessesOfALightKernel = 8;
constexpr int64_t kFewestCopiesForPanels = 16;
constexpr int64_t kMostCarriedValues = 64;  // of a work-item, which has 255 registers
constexpr int64_t kMostFetchedValues = 16;
constexpr int64_t kDeepestPanel = 16;
constexpr int64_t kPanelPadding = 16;  // bytes in a row

int64_t power_of_two_within(int64_t most) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(most, 1))));
}

void choose_items(Shaping& shaping, Pair guess, bool on_two_axes) {
  const Kernel& kernel = shaping.kernel;
  const Pair wanted = shaping.chosen(kGroup).value_or(guess);
  int64_t cells = 1;
  for (const auto& reduction : kernel.reductions) cells += 2 + std::ssize(reduction.payload);
  const int64_t most = std::min(shaping.target.max_group_size, shaping.target.local_memory / (8 * cells));
  int64_t left = std::min(wanted.x * wanted.y, power_of_two_within(most));
  const auto give = [&](size_t axis, int64_t items) {
    Shape::Cut& cut = shaping.shape.cuts[axis];
    const int64_t factor =
        std::clamp<int64_t>(shaping.useful_width(axis) / (cut.items * cut.copies), 1, std::min(items, left));
    cut.items *= factor;
    left /= factor;
  };
  give(shaping.x, wanted.x);
  for (size_t axis = kernel.axes.size(); axis-- > 0;) {
    if (axis != shaping.x && (!on_two_axes || axis == shaping.y)) give(axis, left);
  }
  give(shaping.x, left);
}

bool share_panels(Shaping& shaping) {
  const std::optional<Contraction> contraction = shaping.as_contraction();
  if (!contraction) return false;
  Shape& shape = shaping.shape;
  const Shape plain = shape;
  Pair copies = shaping.chosen(kTile).value_or(Pair{4, 4});
  if (copies.x * copies.y < kFewestCopiesForPanels) return false;
  while (copies.x * copies.y * std::ssize(contraction->carried) > kMostCarriedValues && copies.y > 1)
    (copies.x > copies.y ? copies.x : copies.y) /= 2;
  shaping.interleave(copies);
  choose_items(shaping, {16, 16}, true);

  int64_t values_per_trip = 0;
  int64_t bytes_per_trip = 0;
  for (const Contraction::Operand& operand : contraction->operands) {
    const Shape::Cut& cut = shape.cuts[operand.along_x ? shaping.x : *shaping.y];
    values_per_trip += cut.items * cut.copies;
    bytes_per_trip += cut.items * cut.copies * static_cast<int64_t>(ir::size_of(operand.value->type)) + kPanelPadding;
  }
  const int64_t fitting = shaping.target.local_memory * 15 / 16 / (2 * bytes_per_trip);
  const int64_t depth = std::min({kDeepestPanel, fitting, kMostFetchedValues * shape.group_size() / values_per_trip});
  shape.panels = {.y = *shaping.y, .depth = power_of_two_within(depth)};
  if (fitting < 1) shape = plain;
  return shape.panels.has_value();
}

// A GPU needs the iterations of a lone axis to fill itself.
void choose_copies(Shaping& shaping) {
  if (!shaping.y) return;
  if (!shaping.has_inner_loop()) {
    int accesses = 0;
    ir::visit_statements(shaping.kernel.body, [&](const Stmt& stmt) {
      visit_accesses(stmt, [&](ArrayId, const std::vector<Expr>&) { ++accesses; });
    });
    const Pair copies = shaping.chosen(kTile).value_or(Pair{1, accesses <= kMostAccessesOfALightKernel ? 4 : 1});
    return shaping.interleave({std::min<int64_t>(copies.x, 2), copies.y});
  }
  const bool along_x = shares_loads_along(shaping.kernel, shaping.x);
  const bool along_y = shares_loads_along(shaping.kernel, *shaping.y);
  if (!along_x && !along_y) return;
  const Pair copies = shaping.chosen(kTile).value_or(Pair{4, 4});
  shaping.interleave({along_x ? copies.x : 1, along_y ? copies.y : 1});
}

// The search may also give a team to a kernel that is merely short of work-items, but not to one with better axes.
void choose_lanes(Shaping& shaping) {
  const Kernel& kernel = shaping.kernel;
  const bool suits = kernel.axes.empty() ||
                     (shaping.shape.copies() < kFewestCopiesForPanels && team_reads_better(shaping.nest, kernel));
  if (!suits && kernel.axes.size() > 1) return;
  const int64_t guess = kernel.axes.empty() ? 1024 : suits ? 64 : 1;
  int64_t lanes =
      std::min(shaping.chosen(kTeam).value_or(Pair{guess}).x, power_of_two_within(shaping.target.max_group_size));
  while (lanes > 1 && team_local_bytes(shaping.nest, kernel, lanes) > shaping.target.local_memory) lanes /= 2;
  if (lanes == 1) return;
  shaping.shape.lanes = lanes;
  std::ranges::fill(shaping.shape.cuts, Shape::Cut{});
}

// Loads that all work-items have in common mostly find their elements in the cache.
bool streams_own_data(const Kernel& kernel) {
  bool found = kernel.axes.empty();
  ir::visit_statements(kernel.body, [&](const Stmt& loop) {
    if (loop.kind != Stmt::Kind::For || found) return;
    ir::visit_parts(loop.body, [&](const Expr& part) {
      found |= part->op == Op::Load && ir::reads(part, loop.id) && ir::reads(part, kernel.axes.at(0).counter);
    });
  });
  return found;
}

}  // namespace

void shape_for_gpu(Shaping& shaping) {
  const Kernel& kernel = shaping.kernel;
  Shape& shape = shaping.shape;
  if (share_panels(shaping)) return;
  if (shaping.can_interleave()) choose_copies(shaping);
  if (!kernel.team_loops.empty()) choose_lanes(shaping);
  if (shape.lanes == 1 && kernel.axes.size() <= 1 && shaping.has_inner_loop())
    shape.loads_ahead = shaping.chosen(kAhead).value_or(Pair{streams_own_data(kernel) ? 64 : 1}).x;
  if (kernel.axes.empty()) return;
  shape.alternates = kernel.repeated && kernel.axes.size() > 1 && !kernel.is_ordered() && !shaping.chosen(kSweep);
  if (shape.lanes == 1) {
    const bool loops = shaping.has_inner_loop();
    const Pair on_a_line = {shape.loads_ahead > 1 ? 32 : loops ? 64 : 256, 1};
    choose_items(shaping, shape.copies() > 1 && loops ? Pair{16, 8} : shaping.y ? Pair{64, 4} : on_a_line, false);
  }
  const auto is_copied = [](const auto& entry) { return entry.second >= analysis::Sharing::Copied; };
  if (!kernel.reductions.empty() || std::ranges::any_of(kernel.arrays, is_copied))
    shape.groups = shaping.target.compute_units * shaping.chosen(kTurns).value_or(Pair{kGroupsThatTakeTurns}).x;
}

}  // namespace clocl::schedule
