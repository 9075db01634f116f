#include "offloader/schedule/locality.h"

#include <algorithm>

#include "offloader/analysis/polynomial.h"

namespace clocl::schedule {
namespace {

constexpr int64_t kLongestAdjacentStep = 32;  // bytes
constexpr double kWeightOfInnerLoop = 32;

bool shares_loads_in(const Body& body, const VariableSet& varying, bool in_loop) {
  return std::ranges::any_of(body, [&](const Stmt& stmt) {
    const auto varies = [&](const Expr& expr) { return ir::reads_any(expr, varying); };
    if (stmt.kind == Stmt::Kind::For || stmt.kind == Stmt::Kind::If) {
      return std::ranges::none_of(ir::expressions_of(stmt), varies) &&
             shares_loads_in(stmt.body, varying, in_loop || stmt.kind == Stmt::Kind::For);
    }
    const auto is_shared = [&](const Expr& part) { return part->op == Op::Load && !varies(part); };
    return in_loop && stmt.kind <= Stmt::Kind::Store && ir::any_part(stmt.value, is_shared);
  });
}

}  // namespace

Pace pace_of(const ir::Array& array, const std::vector<Expr>& indices, VariableId counter) {
  Pace pace = Pace::Still;
  for (size_t d = 0; d < indices.size(); ++d) {
    if (!ir::reads(indices[d], counter)) continue;
    const auto slope = analysis::slope(ir::cast(Type::I64, indices[d]), counter);
    const bool contiguous = static_cast<int>(d) >= array.indirections;
    // An index that is not linear, such as a clamped one, usually still advances by one.
    const auto step = contiguous ? ir::constant_of(slope.value_or(ir::integer(1)) * array.strides[d]) : std::nullopt;
    if (!step || std::abs(*step) > kLongestAdjacentStep / static_cast<int64_t>(ir::size_of(array.element))) {
      return Pace::Scattered;
    }
    pace = Pace::Adjacent;
  }
  return pace;
}

void visit_accesses(const Stmt& stmt, const std::function<void(ArrayId, const std::vector<Expr>&)>& visit) {
  for (const Expr& expr : ir::expressions_of(stmt)) {
    ir::visit_parts(expr, [&](const Expr& part) {
      if (part->op == Op::Load) visit(part->id, part->operands);
    });
  }
  if (stmt.kind == Stmt::Kind::Store) visit(stmt.id, stmt.indices);
}

double scatter_along(const Nest& nest, const Body& body, VariableId counter) {
  double scatter = 0;
  for (const Stmt& stmt : body) {
    visit_accesses(stmt, [&](ArrayId array, const std::vector<Expr>& indices) {
      const Pace pace = pace_of(nest.arrays[array], indices, counter);
      scatter += pace == Pace::Scattered ? 1 : pace == Pace::Adjacent ? -0.125 : 0;
    });
    const bool repeats = stmt.kind == Stmt::Kind::For || stmt.kind == Stmt::Kind::While;
    scatter += (repeats ? kWeightOfInnerLoop : 1) * scatter_along(nest, stmt.body, counter) +
               scatter_along(nest, stmt.otherwise, counter);
  }
  return scatter;
}

size_t fastest_axis(const Nest& nest, const Kernel& kernel) {
  std::vector<double> scatter;
  for (const Axis& axis : kernel.axes) scatter.push_back(scatter_along(nest, kernel.body, axis.counter));
  return scatter.rend() - std::min_element(scatter.rbegin(), scatter.rend()) - 1;
}

bool is_common_control(const Stmt& stmt, const VariableSet& varying) {
  const bool repeats =
      stmt.kind == Stmt::Kind::For || (stmt.kind == Stmt::Kind::If && !ir::counters_in({stmt}).empty());
  return repeats &&
         std::ranges::none_of(ir::expressions_of(stmt), [&](const Expr& expr) { return ir::reads_any(expr, varying); });
}

std::optional<double> scatter_in_common_loops(const Nest& nest, const Body& body, VariableId counter) {
  VariableSet varying = ir::assigned_in(body);
  varying.insert(counter);
  std::optional<double> scatter;
  const std::function<void(const Body&)> search = [&](const Body& statements) {
    for (const Stmt& stmt : statements) {
      if (!is_common_control(stmt, varying)) continue;
      if (stmt.kind == Stmt::Kind::For) {
        scatter = scatter.value_or(0) + scatter_along(nest, stmt.body, counter);
      } else {
        search(stmt.body);
        search(stmt.otherwise);
      }
    }
  };
  search(body);
  return scatter;
}

bool shares_loads_along(const Kernel& kernel, size_t axis) {
  VariableSet varying = ir::assigned_in(kernel.body);
  varying.insert(kernel.axes[axis].counter);
  const bool one_test =
      kernel.body.size() == 1 && kernel.body[0].kind == Stmt::Kind::If && kernel.body[0].otherwise.empty();
  return shares_loads_in(one_test ? kernel.body[0].body : kernel.body, varying, false);
}

}  // namespace clocl::schedule
