// Some iterations of a parallel loop as a nest of their own, so that several devices can share the loop.
#pragma once

#include "offloader/compiler/compiler.h"

namespace clocl::compiler {

// Whether the nest is one parallel loop that hands no scalar on. That its parts keep out of each other's data is
// tested before each run.
bool is_divisible(const frontends::SourceLoop& loop, const Verdict& verdict);

// The iterations of a divisible loop from `begin` to `end`, in percent. It has the loop's inputs and arrays. Null if it
// cannot be offloaded.
std::shared_ptr<const Candidate> candidate_for_part(frontends::SourceLoop loop, const Options& options, int begin,
                                                    int end);

}  // namespace clocl::compiler
