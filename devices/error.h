// The one exception of the platform: an OpenCL status with the reason for it.
#pragma once

#include <CL/cl.h>
#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace clocl {

class Failure : public std::runtime_error {
 public:
  Failure(cl_int status, const std::string& reason) : std::runtime_error(reason), status(status) {}
  cl_int status;
};

[[noreturn]] void throw_failure(cl_int status, fmt::string_view format, fmt::format_args values);

template <class... Values>
[[noreturn, gnu::cold, gnu::noinline]] void fail(cl_int status, fmt::format_string<const Values&...> format,
                                                 Values... values) {
  throw_failure(status, format, fmt::make_format_args(values...));
}

// The reason costs nothing while the condition holds.
template <class... Values>
[[gnu::always_inline]] inline void require(bool condition, cl_int status,
                                           fmt::format_string<const std::decay_t<const Values>&...> format,
                                           const Values&... values) {
  if (!condition) fail(status, format, values...);
}

// The exception being handled, as a Failure.
Failure current_failure();

// "CL_INVALID_VALUE" for -30.
std::string status_name(cl_int status);

}  // namespace clocl
