#include "offloader/schedule/shaping.h"

#include <algorithm>
#include <bit>

#include "offloader/schedule/locality.h"

namespace clocl::schedule {
namespace {

constexpr int64_t kMostStatementCopies = 2048;
constexpr int64_t kNarrowestContraction = 8;

}  // namespace

Shaping::Shaping(const Nest& nest, const Kernel& kernel, const Target& target, const Choices& choices)
    : nest(nest), kernel(kernel), target(target), choices(choices) {
  if (kernel.axes.empty()) return;
  shape.fastest = x = fastest_axis(nest, kernel);
  shape.cuts.resize(kernel.axes.size());
  for (size_t axis = 0; axis < kernel.axes.size(); ++axis) {
    if (axis != x || kernel.is_ordered()) shape.order.push_back(axis);
    if (axis != x) y = axis;
  }
  if (!kernel.is_ordered()) shape.order.push_back(x);
}

std::optional<Pair> Shaping::chosen(const Knob& knob) {
  consulted.try_emplace(knob.name, knob);
  const auto choice = choices.find(knob.name);
  if (choice == choices.end() ||
      std::find(knob.values.begin() + 1, knob.values.end(), choice->second) == knob.values.end()) {
    return std::nullopt;
  }
  const std::string& text = choice->second;
  return Pair{std::stol(text), std::stol(text.substr(text.find('x') + 1))};
}

bool Shaping::can_interleave() const {
  using Kind = analysis::Reduction::Kind;
  const auto is_plain = [](const analysis::Reduction& r) { return r.kind != Kind::All && r.kind != Kind::Any; };
  return !kernel.axes.empty() && !kernel.tiled && kernel.arrays.empty() && !kernel.is_ordered() &&
         std::ranges::all_of(kernel.reductions, is_plain);
}

bool Shaping::has_inner_loop() const {
  bool found = false;
  ir::visit_statements(
      kernel.body, [&](const Stmt& stmt) { found |= stmt.kind == Stmt::Kind::For || stmt.kind == Stmt::Kind::While; });
  return found;
}

int64_t Shaping::useful_width(size_t axis) const {
  constexpr int64_t kWide = 1024;
  const int64_t extent = std::clamp<int64_t>(kernel.axes[axis].extent().value_or(kWide), 1, kWide);
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(extent)));
}

void Shaping::interleave(Pair copies) {
  int64_t statements = 0;
  ir::visit_statements(kernel.body, [&](const Stmt&) { ++statements; });
  if (statements * copies.x * copies.y > kMostStatementCopies) return;
  shape.cuts[x].copies = std::min(copies.x, useful_width(x));
  if (y) shape.cuts[*y].copies = std::min(copies.y, useful_width(*y));
}

std::optional<Contraction> Shaping::as_contraction() {
  if (!can_interleave() || !kernel.reductions.empty() || useful_width(x) < kNarrowestContraction) return std::nullopt;
  for (size_t axis = kernel.axes.size(); axis-- > 0;) {
    if (axis == x || useful_width(axis) < kNarrowestContraction) continue;
    Nest scratch{nest.variables, nest.arrays};
    if (auto found = find_contraction(scratch, kernel.body, kernel.axes[x].counter, kernel.axes[axis].counter)) {
      y = axis;
      return found;
    }
  }
  return std::nullopt;
}

}  // namespace clocl::schedule
