// Code that counts on which thread runs an iteration: it uses the thread's number or its data, or no barrier
// parts two loops.
#pragma once

#include "offloader/rewrite/loops.h"

namespace clocl::rewrite {

// Empty if this loop's iterations may go to other threads than they do.
std::string why_threads_must_stay(const Node& loop, const Document& document);

}  // namespace clocl::rewrite
