#include "devices/discovery.h"

#include "devices/opencl/backend.h"

namespace clocl::devices {

void discover(Discovery& discovery) { opencl::discover(discovery); }

}  // namespace clocl::devices
