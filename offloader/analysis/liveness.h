// Which variables may still be read, at each statement.
#pragma once

#include <span>

#include "offloader/analysis/vocabulary.h"

namespace clocl::analysis {

// The variables that `statements` may read before assigning them.
VariableSet exposed_in(std::span<const Stmt> statements);

VariableSet outputs_of(const Nest& nest);

// Refers to the nest's statements by address, so the nest must not change while this is in use.
class Liveness {
 public:
  explicit Liveness(const Nest& nest);

  const VariableSet& after(const Stmt& stmt) const { return after_.at(&stmt); }

 private:
  std::map<const Stmt*, VariableSet> after_;
};

// Removes assignments that nothing reads, and the loops and branches that this empties.
void remove_dead_code(Nest& nest);

}  // namespace clocl::analysis
