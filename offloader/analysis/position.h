// The iterations in which a statement runs.
#pragma once

#include "offloader/analysis/affine.h"

namespace clocl::analysis {

struct Position {
  std::vector<const Stmt*> path;   // the statements around it, outermost first, and then itself
  std::vector<const Stmt*> loops;  // the For loops around it
  Counters counters;
  isl::set iterations;  // in which it may run

  // A condition around it that isl cannot express. Without any, it runs in all of `iterations`.
  struct Doubt {
    const void* cause;  // the same condition of the same statement has the same cause
    const Stmt* statement;
    bool outcome;
    size_t depth;  // how many counters it may depend on
    bool operator==(const Doubt&) const = default;
  };
  std::vector<Doubt> doubts;
};

// Each of these gives the position of what stands inside something at `position`.
Position assuming(const Expr& condition, bool outcome, Position position, Affine& affine);
Position inside_loop(const Stmt& loop, Position position, Affine& affine);
// Only if `cause`, a While or a statement with an exit, lets it run.
Position depending_on(const Stmt& cause, Position position);

// Select, And and Or evaluate their later operands only for some values of the first, `decider`.
bool is_lazy(const Expr& expr);
Position lazy_position(const Expr& lazy, const Expr& decider, size_t operand, const Position& position, Affine& affine);

}  // namespace clocl::analysis
