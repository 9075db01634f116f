// Lets all work-items of a group run one iteration together.
#pragma once

#include "offloader/codegen/workspace.h"

namespace clocl::codegen {

// The kernel's team loops are dealt out to the lanes. Outside them every lane computes the same values, and the first
// one stores. Barriers stand wherever one lane may depend on another's access.
Body share_among_team(Workspace& workspace, const Body& iteration, bool fp64);

}  // namespace clocl::codegen
