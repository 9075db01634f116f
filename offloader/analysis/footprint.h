// Which part of each array a nest touches, as formulas of its inputs.
#pragma once

#include "offloader/analysis/box.h"

namespace clocl::analysis {

// The fields mean what those of launch::ArrayUse do.
struct Footprint {
  std::optional<Range> touched;
  bool exact = false;
  bool writes = false;
  std::optional<Range> written;
  Expr overwritten;
  std::vector<Range> rows;
  ArraySet may_be;
};

struct Footprints {
  std::map<ArrayId, Footprint> arrays;  // the Host ones
  // That distinct subscripts of a written array are distinct elements, which dependence analysis assumes.
  std::vector<ir::Requirement> requirements;
  std::optional<ir::Obstacle> obstacle;
};

Footprints measure_footprints(const Model& model);

}  // namespace clocl::analysis
