// Rewrites loops whose iterations depend on each other into loops whose iterations do not. No arithmetic on floating
// point is reordered, so even rounding is unchanged.
#pragma once

#include "offloader/analysis/parallelism.h"

namespace clocl::restructure {

struct Restructured {
  Nest nest;
  std::set<std::string> notes;  // "the old values of `a` are read from a copy"
  int rewrites = 0;
  // The given nest is parallel for some sizes only. This one runs the same way for those, and for others too.
  bool supersedes = false;
};

// Both nests are in normal form. Nothing if no loop became parallel. Throws isl::exception or TooComplex.
std::optional<Restructured> restructure(const Nest& nest, analysis::Affine& affine, const analysis::Freedoms& freedoms);

}  // namespace clocl::restructure
