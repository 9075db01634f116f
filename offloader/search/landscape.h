// The time of every routine of a nest, for benchmarks that replay searches on it.
#pragma once

#include "offloader/search/kernel_search.h"

namespace clocl::search {

constexpr size_t kMostSettingsInLandscape = 50'000;

// Of the knobs, each set for the whole nest. The first knob changes fastest.
size_t count_settings(const std::vector<schedule::Knob>& knobs);
schedule::Choices setting_at(const std::vector<schedule::Knob>& knobs, size_t number);

struct Landscape {
  struct Routine {
    double pauses = kFailed;      // a run's time outside its kernels
    std::map<int, size_t> forms;  // of each kernel
  };

  std::string device;
  std::vector<schedule::Knob> knobs;
  std::set<std::string> kernel_knobs;  // those that can be set for a single kernel
  std::vector<size_t> settings;        // the routine of each
  std::vector<Routine> routines;
  std::vector<double> forms;  // the least time that each took in a run
};

// Absent if the time runs out, or if there are too many settings.
std::optional<Landscape> record_landscape(const std::vector<schedule::Knob>& knobs, Workbench& workbench);

std::string to_json(const Landscape& landscape);
// Throws std::runtime_error.
Landscape landscape_from_json(std::string_view text);

}  // namespace clocl::search
