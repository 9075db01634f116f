// Holds the program at a run of a nest, and times the routines that the search sends. See launch/tuning.h.
#pragma once

#include <filesystem>
#include <fstream>
#include <map>

#include "offloader/support/core/launch_timer.h"
#include "offloader/support/core/startup.h"

namespace clocl::support {

// Calls must not overlap.
class Tuner {
 public:
  // The references must outlive the object.
  Tuner(std::filesystem::path folder, const Environment& environment, const Startup& startup);

  // Before each run of a nest. At a stop it returns when the search says so, with the program's data as it was. It ends
  // the process if the device fails or the search has gone.
  void visit(Nest& nest, const Cell* values, const volatile void* const* addresses, std::span<const Probe> probes);

 private:
  struct Call {
    std::span<const Cell> values;
    const volatile void* const* addresses;
    std::span<const Probe> probes;
  };

  bool connect();
  void serve(Device& device, const Call& call);
  void build(Device& device, const std::string& file);
  std::string answer(Device& device, const std::string& name, const Call& call, double limit);
  static LaunchTimer::Estimate time(Nest& routine, const Call& call, double limit);

  std::filesystem::path folder_;
  const Environment& environment_;
  const Startup& startup_;
  std::map<std::string, int64_t> runs_to_go_;  // by nest
  std::ifstream requests_;
  std::ofstream replies_;
  std::map<std::string, Nest> routines_;  // by name
  std::map<std::string, std::string> build_errors_;
};

}  // namespace clocl::support
