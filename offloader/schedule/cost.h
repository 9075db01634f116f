// A rough model of time. It only orders the variants that the search then measures.
#pragma once

#include "offloader/schedule/mapping.h"
#include "offloader/schedule/target.h"

namespace clocl::schedule {

// In nanoseconds, taking every size that is not a constant to be about a thousand.
double estimate_time(const Mapping& mapping, const Target& target);

}  // namespace clocl::schedule
