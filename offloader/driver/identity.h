// Tells routines apart, and each of their kernels.
#pragma once

#include <optional>
#include <string_view>

#include "offloader/launch/routine.h"
#include "offloader/search/kernel_search.h"

namespace clocl::driver {

// The N of a kernel called `..._kN`. The kernels that help one have its number.
std::optional<int> kernel_number(std::string_view name);

search::Identity identity_of(const launch::Routine& routine);

}  // namespace clocl::driver
