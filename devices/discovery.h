// Finds the devices of every back end.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "devices/device.h"

namespace clocl::devices {

struct Discovery {
  std::optional<std::string> vendors;  // Libraries separated by colons, in place of the registered ones.
  std::function<void(const std::string&)> warn;
  std::function<void(const std::string&)> note;
  std::vector<std::unique_ptr<Device>> found;
};

// Each back end adds its devices to `discovery.found`, and explains what it had to skip.
void discover(Discovery& discovery);

}  // namespace clocl::devices
