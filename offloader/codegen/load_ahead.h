// A GPU with few work-items cannot hide the memory's latency behind others. Each then unrolls its innermost loops, and
// asks for the elements of many trips before it computes with any.
#pragma once

#include "offloader/codegen/workspace.h"

namespace clocl::codegen {

// Keeps about shape.loads_ahead loads in flight. The indices are not flat yet. Nothing is reordered but loads.
Body load_ahead(Workspace& workspace, const Body& body);

}  // namespace clocl::codegen
