// Reductions on the device. Each work-item accumulates a partial result, each group merges those of its work-items, and
// a second kernel merges those of the groups into the state cells.
#pragma once

#include "offloader/codegen/resources.h"
#include "offloader/codegen/syntax.h"

namespace clocl::codegen {

class Accumulators {
 public:
  // Sums and products of floats are accumulated as doubles if `fp64`, which keeps them closer to the exact result.
  Accumulators(const schedule::Kernel& kernel, Resources& resources, bool fp64);

  // An iteration that updates the partial result. It sets `faulted` where a NaN spoils a reduction.
  Body redirect(Body iteration, VariableId faulted) const;

  // The variables that make up a partial result, with their first values; null for the value in its state cell.
  const std::map<VariableId, Expr>& fields() const { return fields_; }
  VariableId partial_of(VariableId variable) const;
  int64_t bytes_at_most() const { return 8 * std::ssize(fields_); }

  // The type KERNEL_partial and the function KERNEL_merge.
  std::string definitions(const std::string& kernel, Names& names) const;
  // The end of the kernel, which leaves the group's result in `partials`.
  std::string publish(const std::string& kernel, int64_t group_size, Names& names) const;
  // finish_KERNEL(state, partials, count), to be run by one group.
  std::string finishing_kernel(const std::string& kernel, int64_t group_size, Names& names) const;

 private:
  struct Entry {
    analysis::Reduction reduction;
    VariableId partial;
    VariableId position = -1;  // of the iteration that last assigned it
  };

  void redirect(const Entry& entry, Stmt& update, VariableId faulted) const;
  static std::string merge_of(const Entry& entry, Type type, Names& names);

  const schedule::Kernel& kernel_;
  Resources& resources_;
  std::vector<Entry> entries_;
  std::map<VariableId, Expr> fields_;
};

// The state cell of a shared variable, as something to read or assign.
std::string state_cell(VariableId id, Resources& resources);

}  // namespace clocl::codegen
