// Local-memory tiling: a group fetches what its work-items would all load in an inner loop, a chunk at a time.
#pragma once

#include "offloader/codegen/workspace.h"

namespace clocl::codegen {

// `iteration` has flat indices, and `starts` has the first value of each axis in the group's tile. Nothing if no load
// qualifies. The result has barriers, so every work-item of the group must run it, whether its iterations exist or not.
std::optional<Body> stage_loads(Workspace& workspace, const Body& iteration, const std::vector<Expr>& starts);

}  // namespace clocl::codegen
