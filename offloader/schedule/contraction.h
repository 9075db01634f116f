// Recognises kernels shaped like a matrix product: over two axes, an inner loop combines values that each depend on
// only one of them. What it does with them is free, so distances and min-plus products qualify too.
#pragma once

#include "offloader/analysis/vocabulary.h"

namespace clocl::schedule {

// An iteration is `if (condition) { before; for each of `around`: loop; after }`.
struct Contraction {
  // A part of the loop's body that can be computed once for a whole row or column of iterations.
  struct Operand {
    Expr value;
    Expr stand_in;  // the variable that takes its place
    bool along_x;   // it reads the counter x and not y. Otherwise it does not read x.
  };

  VariableId x;
  VariableId y;
  Expr condition;
  Body before;
  std::vector<Stmt> around;  // loops that read neither counter, outermost first, without their bodies
  Stmt loop;                 // its bounds may read the counters; its body only assigns, and cannot trap
  Body after;
  std::vector<Operand> operands;
  VariableSet carried;  // each iteration's own variables that are live in the loop or across it

  bool is_ragged() const { return ir::reads_any(loop.value, {x, y}) || ir::reads_any(loop.limit, {x, y}); }
  // Those of the carried variables that the loop mentions.
  VariableSet carried_through_loop() const;
  // Whether the expression is the same for all iterations and trips.
  bool is_constant(const Expr& part_of_loop) const;
  // Whether a statement of the loop only adds to a variable that the loop does not otherwise read.
  bool is_sum(const Stmt& step) const;
  // The one type that the loop computes in, if OpenCL's vectors can do all that it does.
  std::optional<Type> vector_type() const;
};

// The iterations are independent and reduce nothing. The stand-ins are added to `nest`.
std::optional<Contraction> find_contraction(Nest& nest, Body iteration, VariableId x, VariableId y);

}  // namespace clocl::schedule
