// Where the original spends its time, from samples of its stack. Unlike the nests' timers, this sees every loop.
#pragma once

#include <filesystem>

#include "offloader/driver/session.h"

namespace clocl::driver {

// Gives each loop of the report its share, and adds a note if much of the time is in a loop that cannot be offloaded.
// Does nothing if the samples are too few, or if the original has no line tables.
void report_hot_spots(Session& session, const std::filesystem::path& samples);

}  // namespace clocl::driver
