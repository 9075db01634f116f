#include "runtime/platform.h"

#include <pthread.h>

#include "runtime/settings.h"
#include "runtime/trace.h"
#include "scheduler/directory.h"

namespace clocl::runtime {
namespace {

using query::Query;

auto default_rank(const Device* device) { return std::pair(device->facts().node, device->facts().type); }

std::vector<Device*> select_among(const std::vector<Device*>& devices, const Query& query) {
  std::vector<query::Facts> facts;
  for (const Device* device : devices) facts.push_back(device->facts());
  std::vector<Device*> chosen;
  for (const size_t index : query.select(facts)) chosen.push_back(devices[index]);
  return chosen;
}

[[noreturn]] void explain_no_match(std::string_view query, const std::vector<Device*>& devices) {
  require(!devices.empty(), CL_DEVICE_NOT_FOUND,
          "no OpenCL device was found; install a driver such as pocl-opencl-icd, or name one in CLOCL_VENDORS");
  std::string names;
  for (const Device* device : devices) names.append(names.empty() ? "" : ", ").append(device->facts().name);
  fail(CL_DEVICE_NOT_FOUND, "no device matches \"{}\"; the devices are: {}", query.substr(0, 200), names);
}

}  // namespace

Platform& Platform::instance() {
  static auto* const platform = new Platform;
  return *platform;
}

std::unique_lock<std::mutex> Platform::start() {
  std::unique_lock lock(mutex_);
  if (std::exchange(started_, true)) return lock;
  pthread_atfork(nullptr, nullptr, [] { forked_ = true; });
  if (settings().trace) Trace::start(*settings().trace);
  for (devices::Source& source : devices::list_sources(settings().vendors)) origins_.push_back({std::move(source)});
  return lock;
}

void Platform::open(Origin& origin) {
  if (std::exchange(origin.opened, true)) return;
  try {
    for (auto& backend : origin.source.open()) {
      constexpr unsigned kMost = scheduler::kMaxLocations - 1;
      require(device_count_ < kMost, CL_OUT_OF_RESOURCES, "the platform is limited to {} devices", kMost);
      origin.devices.push_back(std::make_unique<Device>(std::move(backend), device_count_++));
    }
    note(fmt::format("{} has {} device(s)", origin.source.name, origin.devices.size()));
  } catch (const Failure& failure) {
    warn(fmt::format("skipping {}: {}", origin.source.name, failure.what()));
  }
}

// Gives the answer that opening every source would. In the default order no later device comes before a local GPU.
std::vector<Device*> Platform::search(const Query& query, size_t wanted) {
  std::vector<Device*> candidates, chosen;
  for (Origin& origin : origins_) {
    if (origin.source.only_gpus && !query.may_select(query::DeviceType::kGpu)) continue;
    open(origin);
    for (const auto& device : origin.devices) candidates.push_back(device.get());
    std::ranges::stable_sort(candidates, {}, default_rank);
    chosen = select_among(candidates, query);
    const size_t enough = std::clamp<size_t>(wanted, 1, query.limit());
    if (query.reorders() || chosen.size() < enough) continue;
    if (default_rank(chosen[enough - 1]) == std::pair(0u, query::DeviceType::kGpu)) break;
  }
  return chosen;
}

std::vector<Device*> Platform::search_or_explain(std::string_view query, size_t wanted) {
  std::vector<Device*> chosen = search(Query(query), wanted);
  if (chosen.empty()) explain_no_match(query, search(Query("SELECT ALL"), SIZE_MAX));
  return chosen;
}

std::vector<Device*> Platform::chosen_by_setting() try {
  return search_or_explain(*settings().devices, SIZE_MAX);
} catch (const Failure& failure) {
  fail(failure.status, "CLOCL_DEVICES: {}", failure.what());
}

std::vector<Device*> Platform::devices() {
  const auto lock = start();
  if (listed_) return *listed_;
  try {
    listed_ = settings().devices ? chosen_by_setting() : search(Query("NOT simulated"), SIZE_MAX);
  } catch (const Failure& failure) {
    warn(failure.what());  // The application can only be told that there is no device.
    listed_.emplace();
  }
  return *listed_;
}

std::vector<Device*> Platform::select(std::string_view query, size_t wanted) {
  const auto lock = start();
  if (!settings().devices) return search_or_explain(query, wanted);
  const std::vector<Device*> allowed = chosen_by_setting();
  std::vector<Device*> chosen = select_among(allowed, Query(query));
  if (chosen.empty()) explain_no_match(query, allowed);
  return chosen;
}

}  // namespace clocl::runtime
