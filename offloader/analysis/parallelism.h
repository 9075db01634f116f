// Decides whether a loop's iterations may run at the same time, and on what terms.
#pragma once

#include "offloader/analysis/accesses.h"
#include "offloader/analysis/liveness.h"
#include "offloader/analysis/reductions.h"

namespace clocl::analysis {

// How the iterations are kept from disturbing each other through an array that has a dependence.
enum class Sharing {
  Private,         // each iteration has its own
  CheckedPrivate,  // likewise, and reading an element that the iteration has not written is a fault
  Atomic,          // iterations only add to its elements
  Claimed,         // it is a fault if an element that one iteration writes is touched by another
  Copied,          // private, but so large that the copies are in the device's memory
  CopiedButLast,   // likewise, and the last iteration works on the array itself, which leaves it as the original would
};

struct Parallelism {
  std::optional<ir::Obstacle> obstacle;  // if set, the loop is sequential and the rest means nothing
  std::vector<Reduction> reductions;
  std::map<ArrayId, Sharing> arrays;
  std::vector<ir::Requirement> requirements;
};

struct Freedoms {
  bool reorder_floats = true;
  // The loops are the user's own. Only then is it known that a Local array belongs to one iteration of the outermost.
  bool as_written = true;
};

Parallelism analyse_loop(const Stmt& loop, const Model& model, const Liveness& liveness, const Freedoms& freedoms);

}  // namespace clocl::analysis
