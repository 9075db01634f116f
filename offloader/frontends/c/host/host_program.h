// The host half of the C and C++ front end: what host code does to memory, the patched source, and how to build it.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "offloader/frontends/c/parsed_program.h"
#include "offloader/frontends/frontend.h"

namespace clocl::frontends::c {

namespace host {
struct Subject;
}

// The members mean what those of frontends::Program do. The constructor's arguments must outlive the object.
class HostProgram {
 public:
  HostProgram(const Project& project, const TranslationUnits& units, const LoweredLoops& loops);
  ~HostProgram();

  std::set<std::string> functions_reached_from(const std::string& function) const;

  BuildStages build_original(const std::filesystem::path& scratch, const std::filesystem::path& executable) const;

  BuildStages write_patched(const PatchRequest& request, const std::map<std::string, std::string>& embedded,
                            const std::filesystem::path& folder, const std::filesystem::path& scratch,
                            const std::filesystem::path& executable) const;

 private:
  const host::Subject& subject() const;

  const Project& project_;
  const TranslationUnits& units_;
  const LoweredLoops& loops_;
  mutable std::unique_ptr<host::Subject> subject_;  // built on first use
};

}  // namespace clocl::frontends::c
