// The device query language; docs/queries.md describes it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clocl::query {

// In the default order of devices.
enum class DeviceType { kGpu, kAccelerator, kCma, kCpu };

struct Facts {
  DeviceType type = DeviceType::kCpu;
  std::string vendor;
  std::string name;
  unsigned node = 0;
  uint64_t global_memory = 0;
  uint64_t local_memory = 0;
  unsigned compute_units = 0;
  unsigned clock = 0;  // MHz
  bool fp64 = false;
  std::vector<std::string> extensions;
  bool simulated = false;
};

// The indices of the devices that `text` selects, in its order; ties keep the order of `devices`. Throws Failure with
// CL_INVALID_VALUE, and a message that points at the column, if the query is malformed.
std::vector<size_t> select(std::string_view text, std::span<const Facts> devices);

}  // namespace clocl::query
