// The default mode: measure the original, search, and decide.
#pragma once

#include "offloader/driver/session.h"

namespace clocl::driver {

constexpr const char* kNoCandidate = "no loop can be offloaded; --explain says why";

// Fills the report's timing, search and checks.
Delivery find_fastest(Session& session);

}  // namespace clocl::driver
