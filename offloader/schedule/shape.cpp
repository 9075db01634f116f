#include "offloader/schedule/shape.h"

#include <algorithm>
#include <bit>

#include "offloader/analysis/polynomial.h"
#include "offloader/schedule/locality.h"
#include "offloader/schedule/teams.h"

namespace clocl::schedule {
namespace {

constexpr int64_t kGroupsPerUnitThatTakeTurns = 16;
constexpr int64_t kFewestStagedCopies = 16;
constexpr int64_t kMostStatementCopies = 2048;

// Along the fastest axis and along the next one.
struct Pair {
  int64_t x = 1;
  int64_t y = 1;
};

const std::vector<std::string>& group_values(const Target& target) {
  static const std::vector<std::string> kOnCpu = {"auto", "1x1", "32x1"};  // blocks per core
  static const std::vector<std::string> kOnGpu = {"auto", "256x1", "128x1", "32x1", "32x8", "32x4", "16x16", "16x8"};
  return target.is_cpu ? kOnCpu : kOnGpu;
}

const std::vector<std::string>& tile_values(const Target& target) {
  static const std::vector<std::string> kOnCpu = {"auto", "1x1", "8x1", "8x4", "16x2", "16x4"};
  static const std::vector<std::string> kOnGpu = {"auto", "1x1", "1x4", "2x2", "4x4", "4x8", "8x8"};
  return target.is_cpu ? kOnCpu : kOnGpu;
}

const std::vector<std::string> kTeamValues = {"auto", "1x1", "32x1", "64x1", "256x1", "1024x1"};

std::optional<Pair> chosen(const Choices& choices, const std::string& knob, const std::vector<std::string>& values) {
  const auto choice = choices.find(knob);
  if (choice == choices.end() || std::find(values.begin() + 1, values.end(), choice->second) == values.end()) {
    return std::nullopt;
  }
  const std::string& text = choice->second;
  return Pair{std::stol(text), std::stol(text.substr(text.find('x') + 1))};
}

bool can_interleave(const Kernel& kernel) {
  using Kind = analysis::Reduction::Kind;
  const auto is_plain = [](const analysis::Reduction& r) { return r.kind != Kind::All && r.kind != Kind::Any; };
  return !kernel.axes.empty() && kernel.arrays.empty() && !kernel.is_ordered() &&
         std::ranges::all_of(kernel.reductions, is_plain);
}

bool has_inner_loop(const Kernel& kernel) {
  bool found = false;
  ir::visit_statements(
      kernel.body, [&](const Stmt& stmt) { found |= stmt.kind == Stmt::Kind::For || stmt.kind == Stmt::Kind::While; });
  return found;
}

// The smallest power of two that covers a short axis.
int64_t useful_width(const Axis& axis) {
  constexpr int64_t kWide = 1024;
  const int64_t extent = ir::constant_of(analysis::collect_terms(axis.limit - axis.first)).value_or(kWide);
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::clamp<int64_t>(extent, 1, kWide))));
}

int64_t power_of_two_within(int64_t most) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(most, 1))));
}

class ShapeChooser {
 public:
  ShapeChooser(const Nest& nest, const Kernel& kernel, const Target& target, const Choices& choices)
      : nest_(nest),
        kernel_(kernel),
        target_(target),
        choices_(choices),
        x_(kernel.axes.empty() ? 0 : fastest_axis(nest, kernel)) {
    shape_.cuts.resize(kernel.axes.size());
    shape_.fastest = x_;
    for (size_t axis = 0; axis < kernel.axes.size(); ++axis) {
      if (axis != x_ || kernel.is_ordered()) shape_.order.push_back(axis);
      if (axis != x_) y_ = axis;
    }
    if (!kernel.is_ordered() && !kernel.axes.empty()) shape_.order.push_back(x_);
  }

  Shape choose() {
    if (can_interleave(kernel_)) choose_copies();
    if (!target_.is_cpu && !kernel_.team_loops.empty()) choose_lanes();
    if (kernel_.axes.empty()) return shape_;
    if (target_.is_cpu) {
      choose_blocks();
    } else if (shape_.lanes == 1) {
      choose_items();
    }
    const auto is_copied = [](const auto& entry) { return entry.second >= analysis::Sharing::Copied; };
    if (!target_.is_cpu && (!kernel_.reductions.empty() || std::ranges::any_of(kernel_.arrays, is_copied))) {
      shape_.groups = target_.compute_units * kGroupsPerUnitThatTakeTurns;
    }
    return shape_;
  }

 private:
  // The search may also give a team to a kernel that is merely short of work-items, but not to one with better axes.
  void choose_lanes() {
    const bool suits =
        kernel_.axes.empty() || (shape_.copies() < kFewestStagedCopies && team_reads_better(nest_, kernel_));
    if (!suits && kernel_.axes.size() > 1) return;
    const int64_t guess = kernel_.axes.empty() ? 1024 : suits ? 64 : 1;
    int64_t lanes = std::min(chosen(choices_, "team", kTeamValues).value_or(Pair{guess}).x,
                             power_of_two_within(target_.max_group_size));
    while (lanes > 1 && team_local_bytes(nest_, kernel_, lanes) > target_.local_memory) lanes /= 2;
    if (lanes == 1) return;
    shape_.lanes = lanes;
    std::ranges::fill(shape_.cuts, Shape::Cut{});
  }

  void choose_copies() {
    const bool along_x = shares_loads_along(kernel_, x_);
    const bool along_y = y_ && shares_loads_along(kernel_, *y_);
    // A GPU needs the iterations of a lone axis to fill itself; a CPU makes vectors of them.
    const Pair guess =
        target_.is_cpu ? Pair{along_x ? 8 : 1, along_y ? 4 : 1} : Pair{along_x && y_ ? 4 : 1, along_y ? 4 : 1};
    Pair copies = chosen(choices_, "tile", tile_values(target_)).value_or(guess);
    if (has_inner_loop(kernel_)) {
      copies = {along_x && (y_ || target_.is_cpu) ? copies.x : 1, along_y ? copies.y : 1};
    } else {
      copies = target_.is_cpu ? Pair{} : Pair{std::min<int64_t>(copies.x, 2), std::min<int64_t>(copies.y, 4)};
    }
    int64_t statements = 0;
    ir::visit_statements(kernel_.body, [&](const Stmt&) { ++statements; });
    if (statements * copies.x * copies.y > kMostStatementCopies) return;
    shape_.cuts[x_].copies = std::min(copies.x, useful_width(kernel_.axes[x_]));
    if (y_) shape_.cuts[*y_].copies = std::min(copies.y, useful_width(kernel_.axes[*y_]));
  }

  void choose_blocks() {
    shape_.blocks = true;
    shape_.groups = target_.compute_units * chosen(choices_, "group", group_values(target_)).value_or(Pair{8, 1}).x;
    // A strip of the operand that is read along x then stays in the cache while the block's rows pass over it.
    if (y_ && shape_.cuts[x_].copies > 1) std::swap(shape_.order.back(), shape_.order[shape_.order.size() - 2]);
  }

  void choose_items() {
    const bool stages = y_ && shape_.copies() >= kFewestStagedCopies && kernel_.reductions.empty();
    const Pair guess = shape_.copies() > 1 && has_inner_loop(kernel_) ? Pair{16, stages ? 16 : 8}
                       : !y_                                          ? Pair{has_inner_loop(kernel_) ? 64 : 256, 1}
                                                                      : Pair{64, 4};
    const Pair wanted = chosen(choices_, "group", group_values(target_)).value_or(guess);
    int64_t cells = 1;
    for (const auto& reduction : kernel_.reductions) cells += 2 + std::ssize(reduction.payload);
    const int64_t most = std::min(target_.max_group_size, target_.local_memory / (8 * cells));
    int64_t left = std::min(wanted.x * wanted.y, power_of_two_within(most));
    const auto give = [&](size_t axis, int64_t items) {
      Shape::Cut& cut = shape_.cuts[axis];
      const int64_t factor =
          std::clamp<int64_t>(useful_width(kernel_.axes[axis]) / (cut.items * cut.copies), 1, std::min(items, left));
      cut.items *= factor;
      left /= factor;
    };
    give(x_, wanted.x);
    for (size_t axis = kernel_.axes.size(); axis-- > 0;) {
      if (axis != x_) give(axis, left);
    }
    give(x_, left);
    if (stages) shape_.staging_bytes = target_.local_memory;
  }

  const Nest& nest_;
  const Kernel& kernel_;
  const Target& target_;
  const Choices& choices_;
  size_t x_;
  std::optional<size_t> y_;
  Shape shape_;
};

}  // namespace

int64_t Shape::group_size() const {
  int64_t size = lanes;
  for (const Cut& cut : cuts) size *= cut.items;
  return size;
}

int64_t Shape::copies() const {
  int64_t count = 1;
  for (const Cut& cut : cuts) count *= cut.copies;
  return count;
}

std::vector<Knob> shape_knobs(const std::vector<const Kernel*>& kernels, const Target& target) {
  std::vector<Knob> knobs = {{"group", group_values(target)}};
  const auto gains_from_tiles = [&](const Kernel* kernel) {
    if (!can_interleave(*kernel) || (!target.is_cpu && kernel->axes.size() < 2)) return false;
    if (!has_inner_loop(*kernel)) return !target.is_cpu;
    for (size_t axis = 0; axis < kernel->axes.size(); ++axis) {
      if (shares_loads_along(*kernel, axis)) return true;
    }
    return false;
  };
  if (std::ranges::any_of(kernels, gains_from_tiles)) knobs.push_back({"tile", tile_values(target)});
  const auto has_team = [](const Kernel* kernel) {
    return !kernel->team_loops.empty() &&
           (kernel->axes.size() < 2 || !can_interleave(*kernel) || !shares_loads_along(*kernel, 0));
  };
  if (!target.is_cpu && std::ranges::any_of(kernels, has_team)) knobs.push_back({"team", kTeamValues});
  return knobs;
}

Choices choices_for_kernel(const Choices& choices, int number) {
  const std::string suffix = "@" + std::to_string(number);
  Choices own = choices;
  for (const auto& [name, value] : choices) {
    if (name.ends_with(suffix)) own[name.substr(0, name.size() - suffix.size())] = value;
  }
  return own;
}

Shape choose_shape(const Nest& nest, const Kernel& kernel, const Target& target, const Choices& choices) {
  return ShapeChooser(nest, kernel, target, choices).choose();
}

}  // namespace clocl::schedule
