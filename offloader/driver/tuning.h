// The default mode: measure the original, search, and decide.
#pragma once

#include "offloader/driver/session.h"

namespace clocl::driver {

// Fills the report's timing, search and checks. The subject has at least one nest.
Delivery find_fastest(Session& session);

}  // namespace clocl::driver
