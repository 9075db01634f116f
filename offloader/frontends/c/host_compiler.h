// What the compiler that builds the user's code says about itself, so that Clang can read the code as it does.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "offloader/frontends/frontend.h"

namespace clocl::frontends::c {

struct HostDialect {
  std::map<std::string, std::string> macros;  // the predefined ones that take no arguments
  std::vector<std::filesystem::path> system_includes;
  bool fuses = false;  // it turns a * b + c into one operation
};

bool is_cxx(const SourceFile& source);

// The source as the compiler translates it, with `.loc` directives. Empty if it fails, which the build will report.
std::string assembly_with_lines(const std::string& compiler, const SourceFile& source);

// Runs the compiler once for each distinct set of flags.
class HostDialects {
 public:
  explicit HostDialects(std::string compiler) : compiler_(std::move(compiler)) {}
  // Throws InputError if the compiler cannot be run or rejects the flags.
  const HostDialect& of(const SourceFile& source);

 private:
  std::string compiler_;
  std::map<std::vector<std::string>, HostDialect> known_;
};

}  // namespace clocl::frontends::c
