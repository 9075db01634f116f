// The form of a nest that analysis and scheduling work on.
#pragma once

#include "offloader/analysis/affine.h"

namespace clocl::analysis {

// Every loop counts an I64 up by one. Indices and bounds are I64 and, where they do not depend on data, are written in
// counters and inputs alone, one index per real dimension. The original's variables and arrays keep their ids.
struct NormalForm {
  Nest nest;
  std::map<VariableId, VariableId> twins;  // added inputs, each holding the entry value of an input that is assigned
  std::unique_ptr<Affine> affine;
};

// Throws TooComplex or isl::exception.
NormalForm normalise(Nest nest);

}  // namespace clocl::analysis
