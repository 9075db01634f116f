// A run of the program that stops at chosen nests and takes requests there. See launch/tuning.h.
#pragma once

#include <future>

#include "offloader/driver/runner.h"

namespace clocl::driver {

// The program ends when this goes.
class HeldProgram {
 public:
  // By nest: the run to stop at.
  using Stops = std::map<std::string, int64_t>;

  // `runner` and the request's placement must outlive the object. `folder` is made, and removed at the end.
  HeldProgram(const Runner& runner, RunRequest request, const Stops& stops, std::filesystem::path folder);
  ~HeldProgram() { stop_.request_stop(); }

  // Where it looks for the files that requests name.
  const std::filesystem::path& folder() const { return folder_.path(); }
  void send(const std::string& request) const;
  // Absent if the program has ended, or says nothing for so long. Throws process::Interrupted.
  std::optional<std::string> receive(double seconds);

 private:
  process::ScratchFolder folder_;
  process::Descriptor requests_;
  process::Descriptor replies_;
  std::string received_;
  std::stop_source stop_;
  std::future<Run> running_;
};

}  // namespace clocl::driver
