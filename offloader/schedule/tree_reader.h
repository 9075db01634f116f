// Turns one of isl's schedule trees back into the IR.
#pragma once

#include "offloader/schedule/polyhedra.h"

namespace clocl::schedule {

struct Rearranged {
  Nest nest;             // in normal form
  VariableSet parallel;  // the counters of the loops that were marked
};

// Marks the band's first loop. Gives the node that takes the band's place.
isl::schedule_node mark_parallel(const isl::schedule_node& band);

Rearranged read_schedule(const analysis::Model& model, const Polyhedra& polyhedra, const isl::schedule& schedule);

}  // namespace clocl::schedule
