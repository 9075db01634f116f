// The code that hands a nest to the support library. It lives in two macros of a generated header, so that the user's
// loop gains one word at each end.
#pragma once

#include <map>
#include <string>

#include "offloader/frontends/c/host/instrument.h"

namespace clocl::frontends::c::host {

constexpr const char* kNestsHeader = "clocl_nests.h";
constexpr const char* kStartSource = "clocl_start.c";
constexpr const char* kKernelFolder = "kernels";

struct Launches {
  std::string header;
  Insertions insertions;
};

Launches write_launches(const Subject& subject, const Roles& roles, const PatchRequest& request,
                        const Instrumentation& instrumentation);

// C source that defines the sites, embeds the files and starts the library.
std::string write_start(const Subject& subject, const Roles& roles, const std::map<std::string, std::string>& embedded);

// As a C string literal.
std::string c_string(std::string_view text);

}  // namespace clocl::frontends::c::host
