// Outer-loop vectorisation for a CPU. A *strip* of a parallel loop's iterations goes through the inner loops together,
// which puts the parallel loop innermost, where the compiler makes vectors of it and memory is read in whole lines.
#pragma once

#include "offloader/codegen/workspace.h"

namespace clocl::codegen {

// `loop` counts by one, and its iterations share nothing but accumulators. A strip has shape.strip of them.
Stmt run_in_strips(Workspace& workspace, const Stmt& loop);

}  // namespace clocl::codegen
