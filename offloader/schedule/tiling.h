// Cuts a nest into tiles that fit a CPU's cache, skewed where dependences call for it. That blocks a stencil in time,
// and a factorisation in all three loops. Tiles that depend on each other run in wavefronts, one launch for each.
#pragma once

#include "offloader/schedule/tree_reader.h"

namespace clocl::schedule {

struct TileSizes {
  int64_t steps;             // along the outermost loop, which for a stencil is time
  int64_t rows;              // along those in between
  int64_t length;            // along the innermost
  int64_t scattered_length;  // likewise, if each iteration there has a cache line and a page of its own
};

// isl's order of the nest with the deepest bands, if some band can be tiled and uses its data many times.
std::optional<isl::schedule> find_tilable_order(const analysis::Model& model, const Polyhedra& polyhedra);

// As with reschedule, not even rounding changes.
Rearranged tile(const analysis::Model& model, const Polyhedra& polyhedra, const isl::schedule& order, TileSizes sizes);

}  // namespace clocl::schedule
