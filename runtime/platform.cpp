#include "runtime/platform.h"

#include <pthread.h>

#include "devices/discovery.h"
#include "runtime/settings.h"
#include "runtime/trace.h"
#include "scheduler/directory.h"

namespace clocl::runtime {
namespace {

std::vector<Device*> select_among(const std::vector<Device*>& devices, std::string_view text) {
  std::vector<query::Facts> facts;
  std::string names;
  for (const Device* device : devices) {
    facts.push_back(device->facts());
    names.append(names.empty() ? "" : ", ").append(device->facts().name);
  }
  std::vector<Device*> chosen;
  for (const size_t index : query::select(text, facts)) chosen.push_back(devices[index]);
  require(!devices.empty(), CL_DEVICE_NOT_FOUND,
          "no OpenCL device was found; install a driver such as pocl-opencl-icd, or name one in CLOCL_VENDORS");
  require(!chosen.empty(), CL_DEVICE_NOT_FOUND, "no device matches \"{}\"; the devices are: {}", text.substr(0, 200),
          names);
  return chosen;
}

}  // namespace

Platform& Platform::instance() {
  static auto* const platform = new Platform;
  return *platform;
}

void Platform::discover() {
  pthread_atfork(nullptr, nullptr, [] { forked_ = true; });
  if (settings().trace) Trace::start(*settings().trace);

  devices::Discovery discovery{settings().vendors, warn, note};
  devices::discover(discovery);
  for (auto& backend : discovery.found) all_.push_back(std::make_unique<Device>(std::move(backend)));
  std::stable_sort(all_.begin(), all_.end(), [](const auto& a, const auto& b) {
    return std::tie(a->facts().node, a->facts().type) < std::tie(b->facts().node, b->facts().type);
  });
  if (constexpr size_t kMost = scheduler::kMaxLocations - 1; all_.size() > kMost) {
    warn(fmt::format("using the first {} of {} devices", kMost, all_.size()));
    all_.resize(kMost);
  }
  for (const auto& device : all_) {
    device->set_index(selectable_.size());
    selectable_.push_back(device.get());
    if (!device->traits().simulated) listed_.push_back(device.get());
  }

  if (!settings().devices) return;
  try {
    listed_ = selectable_ = select_among(selectable_, *settings().devices);
  } catch (const Failure& failure) {
    listed_.clear();
    bad_setting_.emplace(failure.status, std::string("CLOCL_DEVICES: ") + failure.what());
  }
}

const std::vector<Device*>& Platform::devices() {
  std::call_once(discovered_, &Platform::discover, this);
  // The application can only be told that there is no device, so the user hears the reason from us.
  static std::once_flag explained;
  if (bad_setting_) std::call_once(explained, [this] { warn(bad_setting_->what()); });
  return listed_;
}

std::vector<Device*> Platform::select(std::string_view query) {
  std::call_once(discovered_, &Platform::discover, this);
  if (bad_setting_) throw Failure(*bad_setting_);
  return select_among(selectable_, query);
}

}  // namespace clocl::runtime
