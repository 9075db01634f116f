// The commands that build a program, and the same as a Makefile.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "offloader/frontends/c/host/source_tree.h"
#include "offloader/frontends/frontend.h"

namespace clocl::frontends::c::host {

BuildStages original_build(const Project& project, const std::filesystem::path& scratch,
                           const std::filesystem::path& executable);

struct PatchedBuild {
  const Project& project;
  const SourceTree& tree;
  bool uses_clocl = false;
  std::set<std::string> planners;  // `fftw` or `fftwf`, if its plans are to be recorded

  BuildStages commands(const std::filesystem::path& folder, const std::filesystem::path& scratch,
                       const std::filesystem::path& executable) const;
  // To be run in the folder of copies, where it leaves `name`.
  std::string makefile(const std::string& name) const;

 private:
  struct Tools {
    std::string compiler, linker, prefix;
  };

  BuildStages stages(const Tools& tools, const std::filesystem::path& scratch,
                     const std::filesystem::path& executable) const;
};

}  // namespace clocl::frontends::c::host
