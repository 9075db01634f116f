// A nest as isl's scheduler sees it: statement instances, their original order and their dependences.
#pragma once

#include "offloader/analysis/accesses.h"

namespace clocl::schedule {

// Statements that are scheduled as one, because variables flow between them or their control flow depends on data.
struct Unit {
  std::span<const Stmt> statements;
  const analysis::Position* position;  // of the first
};

// Instances of unit 3 are named "S3". Refers to the model's nest.
struct Polyhedra {
  std::vector<Unit> units;
  isl::union_set instances;
  isl::multi_union_pw_aff original_order;
  isl::union_map dependences;
  bool assigns_lasting_variables;  // which work-items cannot share as they share memory
};

// Nothing if there is no other order to choose, or there are too many units to search for one.
std::optional<Polyhedra> extract_polyhedra(const analysis::Model& model);

}  // namespace clocl::schedule
