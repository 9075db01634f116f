// A nest whose outer loop is shared among devices.
#pragma once

#include "offloader/driver/devices.h"
#include "offloader/driver/subject.h"
#include "offloader/launch/placement.h"

namespace clocl::driver {

// The devices that could take a share of a nest from `own`, identical ones included.
std::vector<search::DeviceName> possible_partners(const std::vector<Device>& devices, const search::DeviceName& own);

// The routines that together do the nest: its own device's, then one for each partner. Empty if it has no partners or
// cannot be divided. The plan names only these devices and their twins.
std::map<std::string, launch::PlacedNest> divide_nest(const Subject& subject, const std::vector<Device>& devices,
                                                      const std::string& id, const search::PlannedNest& planned);

// Gives each partner from an earlier plan a device of this machine. Returns a note if any had to be left out.
std::optional<std::string> adapt_partners(const Subject& subject, const std::vector<Device>& devices,
                                          const std::string& id, search::PlannedNest& planned);

}  // namespace clocl::driver
