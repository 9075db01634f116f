#include "offloader/frontends/frontend.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "offloader/frontends/c/c_program.h"

namespace clocl::frontends {

std::unique_ptr<Program> open_program(const Project& project) {
  constexpr std::array<std::string_view, 6> kExtensions = {".c", ".cpp", ".cc", ".cxx", ".c++", ".C"};
  if (project.sources.empty()) throw InputError("no source file is given");
  for (const SourceFile& source : project.sources) {
    if (std::ranges::count(kExtensions, source.path.extension().string()) == 0) {
      throw InputError(fmt::format("{}: not a C or C++ source; its name must end in one of {}", source.path.string(),
                                   fmt::join(kExtensions, " ")));
    }
  }
  return c::open_c_program(project);
}

}  // namespace clocl::frontends
