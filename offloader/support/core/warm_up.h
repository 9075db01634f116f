// For a program that is judged by its own timer: pays before main for what its first runs would pay for. None of the
// program's data exists yet, so none is moved.
#pragma once

#include <deque>

#include "offloader/support/core/nest.h"

namespace clocl::support {

// Start-up must be over. Throws client::Error.
void warm_up(std::span<const std::unique_ptr<Device>> devices, std::deque<Nest>& nests);

}  // namespace clocl::support
