// Which variables of an OpenMP loop belong to one thread, and what follows from that for a change to the loop.
// It goes by the syntax, since it is also asked about loops that cannot be lowered.
#pragma once

#include "offloader/rewrite/loops.h"

namespace clocl::rewrite {

// Each takes a loop with one OpenMP loop directive, and gives a name or nothing.

// A variable of the thread's own that one iteration may change and a later one read, such as a seed. One that is only
// added to is a part of a sum, and does not count.
std::string handed_on_in(const Node& loop, const Document& document);

// A scalar that all threads may share and that is set under a condition, which may hold on one thread only.
std::string shared_scalar_set_in(const Node& loop, const Document& document);

}  // namespace clocl::rewrite
