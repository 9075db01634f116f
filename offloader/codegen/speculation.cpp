#include "offloader/codegen/speculation.h"

#include <fmt/format.h>

#include "offloader/analysis/position.h"

namespace clocl::codegen {
namespace {

// As in `found = found || a[i] == 0`, where the original stops reading at the first hit.
bool reads_memory_lazily(const Body& body, VariableId variable) {
  bool found = false;
  ir::visit_parts(body, [&](const Expr& part) {
    found |= analysis::is_lazy(part) && ir::reads(part->operands[0], variable) && ir::reads_memory(part->operands[1]);
  });
  return found;
}

// As in `if (a[i] > best) { best = a[i]; kind = kinds[index[i]]; }`. A work-item has records that the original has not.
bool gathers_for_a_record(const Body& body, VariableId variable) {
  const VariableSet assigned = ir::assigned_in(body);
  const auto depends_on_data = [&](const Expr& index) {
    return ir::reads_memory(index) || ir::reads_any(index, assigned);
  };
  bool found = false;
  ir::visit_statements(body, [&](const Stmt& stmt) {
    if (stmt.kind != Stmt::Kind::If || !ir::reads(stmt.value, variable)) return;
    ir::visit_parts({stmt}, [&](const Expr& part) {
      found |= part->op == Op::Load && std::ranges::any_of(part->operands, depends_on_data);
    });
  });
  return found;
}

}  // namespace

std::optional<std::string> possible_fault(const Nest& nest, const schedule::Kernel& kernel) {
  std::vector<std::string> faults;
  for (const auto& [array, sharing] : kernel.arrays) {
    const std::string& name = nest.arrays[array].name;
    if (sharing == analysis::Sharing::Claimed) {
      faults.push_back(fmt::format("an element of `{}` that one iteration writes is used by another", name));
    } else if (sharing == analysis::Sharing::CheckedPrivate) {
      faults.push_back(fmt::format("an iteration reads an element of `{}` that it has not written", name));
    }
  }
  for (const analysis::Reduction& reduction : kernel.reductions) {
    const std::string& name = nest.variables[reduction.variable].name;
    if (reduction.assumes_no_nan) faults.push_back(fmt::format("`{}` is compared with a NaN", name));
    const bool logical =
        reduction.kind == analysis::Reduction::Kind::All || reduction.kind == analysis::Reduction::Kind::Any;
    const bool best = reduction.kind == analysis::Reduction::Kind::Best;
    if ((logical && reads_memory_lazily(kernel.body, reduction.variable)) ||
        (best && gathers_for_a_record(kernel.body, reduction.variable))) {
      faults.push_back(fmt::format("only `{}` keeps the loop from reading past the end of an array", name));
    }
  }
  if (faults.empty()) return std::nullopt;
  return fmt::format("{}", fmt::join(faults, ", or "));
}

}  // namespace clocl::codegen
