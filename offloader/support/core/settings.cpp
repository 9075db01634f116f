#include "offloader/support/core/settings.h"

#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "offloader/launch/statistics.h"
#include "offloader/launch/tuning.h"

namespace clocl::support {
namespace {

std::string_view variable_text(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? "" : text;
}

// Absolute, since the program may change its directory.
std::string variable_path(const char* name) {
  std::error_code ignored;
  return variable_text(name).empty() ? "" : std::filesystem::absolute(variable_text(name), ignored).string();
}

template <class Number>
std::optional<Number> variable_number(const char* name) {
  const std::string_view text = variable_text(name);
  if (text.empty()) return std::nullopt;
  Number number{};
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  if (parsed.ec == std::errc() && parsed.ptr == text.data() + text.size() && number >= Number{}) return number;
  say("ignoring " + std::string(name) + "=" + std::string(text) + ": expected a number that is not negative");
  return std::nullopt;
}

bool variable_flag(const char* name, bool otherwise) {
  const auto number = variable_number<uint64_t>(name);
  return number ? *number != 0 : otherwise;
}

}  // namespace

Settings Settings::from_environment() {
  return {
      .placement_file = variable_path(launch::kPlacementVariable),
      .statistics_file = variable_path(launch::kStatisticsVariable),
      .tuning_folder = variable_path(launch::tuning::kFolderVariable),
      .profile = variable_flag(launch::kProfileVariable, false),
      .check = variable_flag(launch::kCheckVariable, false),
      .rtol = variable_number<double>(launch::kRtolVariable),
      .atol = variable_number<double>(launch::kAtolVariable),
      .log = variable_flag("CLOCL_OFFLOAD_LOG", false),
      .zero_copy = variable_flag("CLOCL_OFFLOAD_ZERO_COPY", true),
      .overlap = variable_flag("CLOCL_OFFLOAD_OVERLAP", true),
      .specialise = variable_flag("CLOCL_OFFLOAD_SPECIALISE", true),
      .warm_up = variable_flag("CLOCL_OFFLOAD_WARM_UP", true),
      .memory_limit = variable_number<uint64_t>("CLOCL_OFFLOAD_MEMORY"),
      .reject_launch = variable_number<uint64_t>("CLOCL_OFFLOAD_REJECT_LAUNCH"),
      .lose_device = variable_number<uint64_t>("CLOCL_OFFLOAD_LOSE_DEVICE"),
  };
}

void say(const std::string& message) {
  // Not through stdio, whose buffering and orientation are the program's.
  const std::string line = "clocl: " + message + "\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace clocl::support
