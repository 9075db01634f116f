// What a stretch of host code may touch, with the calls that it makes, in terms of the pointers that exist at its
// start.
#pragma once

#include <set>
#include <vector>

#include "offloader/frontends/c/host/call_graph.h"

namespace clocl::frontends::c::host {

struct Region {
  const clang::FunctionDecl* function = nullptr;  // null outside any function
  std::vector<const clang::Stmt*> statements;
  Facts facts;
  // The pointers are read at some moment within the region, after a launch, and not at its start.
  bool midway = false;
};

struct Footprint {
  std::set<Access> accesses;  // each place is rooted at a variable that outlives the region, or is Text or Unknown
  Variables changed;          // declared or assigned in the region, or in what it calls
  bool moves_pointers = false;
  bool reads_clock = false;
  bool exits = false;
};

// Leaves out what the bodies of `instrumented` functions touch, since they give their own notices.
Footprint footprint_of(const CallGraph& graph, const Functions& instrumented, const Region& region);

}  // namespace clocl::frontends::c::host
