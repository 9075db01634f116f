// The folder that -o names. It is ours if it is new or empty, or holds our state folder, `.clocl`.
#pragma once

#include <atomic>
#include <filesystem>

#include "offloader/driver/options.h"
#include "offloader/process/files.h"
#include "offloader/report/report.h"

namespace clocl::driver {

class OutputFolder {
 public:
  // Throws InputError, having changed nothing, if the folder is not ours or another command is using it.
  // Completes a delivery that was cut short.
  explicit OutputFolder(const Options& options);
  // Leaves no trace if nothing was delivered or measured.
  ~OutputFolder();

  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& program() const { return program_; }
  std::filesystem::path measurements() const { return state_ / "measurements.sqlite"; }
  // Empty at the start, and removed at the end.
  const std::filesystem::path& work() const { return work_->path(); }
  // A path in there that has not been used. Any thread may call it.
  std::filesystem::path new_path(const std::string& stem) const {
    return work() / (stem + "-" + std::to_string(++paths_));
  }

  // Where to write the src/ of the next delivery.
  std::filesystem::path new_sources() const { return work() / "delivery" / "src"; }
  // Those sources, the program, plan.json and the reports replace the earlier ones once all of them are on the disk.
  // Then it prints the summary.
  void deliver(const std::filesystem::path& executable, const std::string& plan, const report::Report& report) const;

 private:
  void move_delivery_in() const;

  std::filesystem::path path_;
  std::filesystem::path state_;
  std::filesystem::path program_;
  bool created_ = false;
  std::optional<process::Descriptor> lock_;
  std::optional<process::ScratchFolder> work_;
  mutable std::atomic<int> paths_ = 0;
};

}  // namespace clocl::driver
