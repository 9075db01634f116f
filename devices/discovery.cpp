#include "devices/discovery.h"

#include <algorithm>

#include "devices/opencl/backend.h"

namespace clocl::devices {

std::vector<Source> list_sources(const std::optional<std::string>& vendors) {
  std::vector<Source> sources = opencl::list_sources(vendors);
  std::ranges::stable_partition(sources, &Source::only_gpus);
  return sources;
}

}  // namespace clocl::devices
