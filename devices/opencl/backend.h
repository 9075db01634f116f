// The back end for OpenCL drivers. It opens each vendor's ICD itself, because a loader cannot be called while it is
// loading clocl.
#pragma once

#include "devices/discovery.h"

namespace clocl::devices::opencl {

void discover(Discovery& discovery);

}  // namespace clocl::devices::opencl
