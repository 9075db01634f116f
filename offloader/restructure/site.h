// A loop that is to be rewritten, and what can be asked about one run of it.
#pragma once

#include "offloader/analysis/box.h"
#include "offloader/analysis/liveness.h"

namespace clocl::restructure {

using analysis::Access;

// In the sets and maps here, the counters of the loops around the loop are parameters.
class Site {
 public:
  // `result` is a copy of the model's nest, and gets the variables, arrays and requirements that a rewrite adds.
  Site(const Stmt& loop, const analysis::Model& model, Nest& result);

  Expr counter() const { return ir::value_of(result, loop.id); }
  bool is_outermost() const { return position.counters.empty(); }
  // The variables through which an iteration reaches later ones, other than by a reduction.
  VariableSet carried_variables() const;

  // From the loop's counter and those inside it to the elements.
  isl::map elements_of(const Access& access) const;
  // The pairs of an iteration in which `earlier` and a later one in which `later` reach the same element.
  isl::map carried_pairs(const Access& earlier, const Access& later) const;
  // The parameters for which `read` may take a value that the loop has written.
  isl::set parameters_with_flow(const Access& read) const;
  // Whether `slice` of the loop's body computes the same before the loop as in it, as far as arrays are concerned.
  bool reads_entry_values(const Body& slice) const;
  // The parameters for which the loop has enough iterations to be worth spreading.
  isl::set parameters_with_long_runs() const;

  // A Temporary array with a place for each point of `box`, which is bounded. Its indices count from zero.
  ArrayId add_temporary(const std::string& name, Type element, const analysis::Box& box) const;
  VariableId add_variable(const std::string& name, Type type) const;
  // A loop over `counter` that explanations take for this one.
  Stmt loop_over(VariableId counter, const Expr& first, const Expr& limit, Body body) const;
  std::string name_of(VariableId variable) const { return "`" + result.variables[variable].name + "`"; }

  const Stmt& loop;
  const analysis::Model& model;
  const analysis::Position& position;
  analysis::Affine& affine;
  Nest& result;

 private:
  isl::map within_one_run(isl::map from_counters) const;
};

}  // namespace clocl::restructure
