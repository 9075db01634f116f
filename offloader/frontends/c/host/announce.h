// Tells the support library about the arrays that are not on the heap, so that they too can stay on a device.
#pragma once

#include <string>
#include <vector>

#include "offloader/frontends/c/host/insertions.h"
#include "offloader/frontends/c/host/roles.h"

namespace clocl::frontends::c::host {

// An array that is not announced is copied back after each nest, so leaving one out is always safe.
Insertions announce_local_arrays(const Subject& subject, const Roles& roles);

// The lines of a constructor function for the end of the unit's main file; none if it has nothing to announce.
std::vector<std::string> announce_global_arrays(const Subject& subject, const Roles& roles, size_t unit);

}  // namespace clocl::frontends::c::host
