// The search proper: which plans are tried.
#pragma once

#include "offloader/driver/lab.h"
#include "offloader/driver/sites.h"

namespace clocl::driver {

// Tries the cost model's guess on each device, leaves out the devices and nests that prove hopeless, tunes the
// kernels of the rest, and evolves their placement until only the time for the finals is left. The results are in
// lab.trials and the report. Returns the reason if there was nothing to evolve.
std::optional<std::string> explore(Lab& lab, const Profile& profile);

}  // namespace clocl::driver
