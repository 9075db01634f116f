// Finds the loops inside a kernel that a whole work-group can share, such as a row's sum in a matrix-vector product.
#pragma once

#include "offloader/schedule/mapping.h"

namespace clocl::schedule {

// Fills in kernel.team_loops. `terms_of` gives the analysis of the loop with a counter, or null.
void find_team_loops(const Nest& nest, Kernel& kernel,
                     const std::function<const analysis::Parallelism*(VariableId)>& terms_of);

// Whether memory is read in a better order along the team loops than along the kernel's best axis.
bool team_reads_better(const Nest& nest, const Kernel& kernel);

// For a team's private arrays and reductions.
int64_t team_local_bytes(const Nest& nest, const Kernel& kernel, int64_t lanes);

}  // namespace clocl::schedule
