#include "offloader/schedule/rounding.h"

#include <fmt/format.h>

#include <algorithm>

#include "offloader/analysis/liveness.h"

namespace clocl::schedule {
namespace {

// Read by anything but its own update.
bool is_used(const Mapping& mapping, VariableId variable) {
  bool used = false;
  for (const Kernel* kernel : mapping.kernels()) {
    ir::visit_statements(kernel->body, [&](const Stmt& stmt) {
      if (stmt.kind == Stmt::Kind::Assign && stmt.id == variable) return;
      used |=
          std::ranges::any_of(ir::expressions_of(stmt), [&](const Expr& expr) { return ir::reads(expr, variable); });
    });
  }
  return used;
}

// Whether a trip may compute with what an earlier one has left.
bool carries_values(const Stmt& loop) {
  const VariableSet assigned = ir::assigned_in(loop.body);
  const ArraySet stored = ir::stored_in(loop.body);
  return std::ranges::any_of(analysis::exposed_in(loop.body), [&](VariableId id) { return assigned.contains(id); }) ||
         std::ranges::any_of(ir::loaded_in(loop.body), [&](ArrayId array) { return stored.contains(array); });
}

// Whether the variable is accumulated by a team, inside a loop of the kernel that carries values.
bool is_repeated_within(const Kernel& kernel, VariableId variable) {
  bool found = false;
  ir::visit_statements(kernel.body, [&](const Stmt& loop) {
    if ((loop.kind != Stmt::Kind::For && loop.kind != Stmt::Kind::While) || !carries_values(loop)) return;
    for (const VariableId counter : ir::counters_in(loop.body)) {
      const auto team = kernel.team_loops.find(counter);
      found |= team != kernel.team_loops.end() &&
               std::ranges::count(team->second, variable, &analysis::Reduction::variable) > 0;
    }
  });
  return found;
}

bool feeds_in(const Mapping& mapping, const std::vector<Stage>& stages, bool repeated) {
  return std::ranges::any_of(stages, [&](const Stage& stage) {
    const auto feeds = [&](const analysis::Reduction& reduction) {
      return (repeated || is_repeated_within(stage.kernel, reduction.variable)) && is_used(mapping, reduction.variable);
    };
    return std::ranges::any_of(reordered_reductions(mapping.nest, stage.kernel), feeds) ||
           feeds_in(mapping, stage.body, repeated || stage.kind == Stage::Kind::Loop);
  });
}

}  // namespace

std::vector<analysis::Reduction> reordered_reductions(const Nest& nest, const Kernel& kernel) {
  std::vector<analysis::Reduction> reductions = kernel.reductions;
  for (const auto& [counter, inner] : kernel.team_loops) std::ranges::copy(inner, std::back_inserter(reductions));
  std::erase_if(reductions, [&](const analysis::Reduction& reduction) {
    return !reduction.starts_from_identity() || !ir::is_float(nest.variables[reduction.variable].type);
  });
  return reductions;
}

bool feeds_on_reordered_result(const Mapping& mapping) { return feeds_in(mapping, mapping.stages, false); }

std::set<std::string> describe_reordering(const Mapping& mapping) {
  std::set<std::string> notes;
  const Nest& nest = mapping.nest;
  for (const Kernel* kernel : mapping.kernels()) {
    for (const analysis::Reduction& reduction : reordered_reductions(nest, *kernel)) {
      notes.insert(fmt::format("`{}` is {} that the device may accumulate in another order",
                               nest.variables[reduction.variable].name, describe(reduction)));
    }
    for (const auto& [array, sharing] : kernel->arrays) {
      if (sharing != analysis::Sharing::Atomic || !ir::is_float(nest.arrays[array].element)) continue;
      notes.insert(fmt::format("additions to an element of `{}` happen in an order that changes from run to run",
                               nest.arrays[array].name));
    }
  }
  return notes;
}

}  // namespace clocl::schedule
