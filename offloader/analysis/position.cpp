#include "offloader/analysis/position.h"

#include <isl/set.h>

namespace clocl::analysis {
namespace {

void add_doubt(Position& position, const void* cause, bool outcome) {
  const Stmt* statement = position.path.empty() ? nullptr : position.path.back();
  position.doubts.push_back({cause, statement, outcome, position.counters.size()});
}

}  // namespace

Position assuming(const Expr& condition, bool outcome, Position position, Affine& affine) {
  const auto& operands = condition->operands;
  if (condition->op == Op::Not) return assuming(operands[0], !outcome, position, affine);
  if (condition->op == (outcome ? Op::And : Op::Or)) {
    return assuming(operands[1], outcome, assuming(operands[0], outcome, position, affine), affine);
  }
  if (const auto holds = affine.condition(condition, position.counters)) {
    position.iterations =
        (outcome ? position.iterations.intersect(*holds) : position.iterations.subtract(*holds)).coalesce();
  } else {
    add_doubt(position, condition.get(), outcome);
  }
  return position;
}

Position inside_loop(const Stmt& loop, Position position, Affine& affine) {
  position.loops.push_back(&loop);
  position.counters.push_back(loop.id);
  const auto first = affine.value(loop.value, position.counters);
  const auto limit = affine.value(loop.limit, position.counters);
  position.iterations = affine.remember(position.iterations, {nullptr, loop.value, loop.limit}, position.counters, [&] {
    isl::set iterations = isl::manage(isl_set_add_dims(position.iterations.copy(), isl_dim_set, 1));
    const isl::pw_aff counter = affine.dimension(position.counters.size() - 1, position.counters.size());
    if (first) iterations = iterations.intersect(counter.ge_set(*first));
    if (limit) iterations = iterations.intersect(counter.lt_set(*limit));
    return iterations.coalesce();
  });
  if (!first || !limit || ir::escape_from(loop) != nullptr) add_doubt(position, &loop, true);
  return position;
}

Position depending_on(const Stmt& cause, Position position) {
  add_doubt(position, &cause, true);
  return position;
}

bool is_lazy(const Expr& expr) { return expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or; }

Position lazy_position(const Expr& lazy, const Expr& decider, size_t operand, const Position& position,
                       Affine& affine) {
  return assuming(decider, operand == 1 && lazy->op != Op::Or, position, affine);
}

}  // namespace clocl::analysis
