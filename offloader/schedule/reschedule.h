// Rearranges a nest's iterations with isl's scheduler: interchange, fission, fusion, skewing and wavefronts.
#pragma once

#include "offloader/schedule/polyhedra.h"

namespace clocl::schedule {

enum class Fusion {
  Together,  // statements share loops wherever that costs no parallelism
  Apart,     // only where a cycle of dependences ties them
};

// With `parallel_outside`, each band starts with a parallel loop if any can. Otherwise bands are as deep as possible.
isl::schedule compute_schedule(const Polyhedra& polyhedra, Fusion fusion, bool parallel_outside);

// The same computation with parallel loops as far out as possible; inside those, the order stays the user's. No
// operation is reordered with respect to one that it depends on, so even rounding is unchanged. The result is in normal
// form. Throws isl::exception if the search takes too long.
Nest reschedule(const analysis::Model& model, const Polyhedra& polyhedra, Fusion fusion);

}  // namespace clocl::schedule
