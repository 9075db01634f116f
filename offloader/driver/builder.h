// Runs the host compiler.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "offloader/frontends/frontend.h"

namespace clocl::driver {

// Each build has a folder of its own under `work`, and returns its executable.
class Builder {
 public:
  // `program` must outlive the object.
  Builder(const frontends::Project& project, const frontends::Program& program, std::filesystem::path work);

  // Built once. Throws InputError with the compiler's diagnostics.
  const std::filesystem::path& original();
  // If this fails, either the original does too, or the fault is ours.
  std::filesystem::path patched(const frontends::PatchRequest& request,
                                const std::map<std::string, std::string>& embedded = {});
  // The sources alone, in place of whatever `folder` holds.
  void write_sources(const frontends::PatchRequest& request, const std::map<std::string, std::string>& embedded,
                     const std::filesystem::path& folder, const std::filesystem::path& executable);

  // How long the last patched build took.
  double seconds() const { return seconds_; }

 private:
  std::filesystem::path new_folder();
  // The diagnostics of the first command that fails.
  std::optional<std::string> run(const frontends::BuildStages& stages, const std::filesystem::path& folder) const;

  const frontends::Program& program_;
  std::filesystem::path work_;
  std::map<std::string, std::string> environment_;
  std::filesystem::path original_;
  int builds_ = 0;
  double seconds_ = 0;
};

}  // namespace clocl::driver
