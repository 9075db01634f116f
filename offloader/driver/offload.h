// The command clocl-offload.
#pragma once

#include "offloader/driver/options.h"

namespace clocl::driver {

// Throws InputError and UsageError for the user's mistakes, std::logic_error for ours, and process::Interrupted.
void offload(Options options);

}  // namespace clocl::driver
