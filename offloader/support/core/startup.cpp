#include "offloader/support/core/startup.h"

#include <chrono>
#include <system_error>

#include "offloader/support/core/thread.h"

namespace clocl::support {

void Startup::begin() {
  running_ = true;
  try {
    start_thread([this] { run(); }).detach();
  } catch (const std::system_error& error) {
    complain_(std::string("cannot start a thread: ") + error.what());
    for (Nest& nest : nests_) nest.set_program(nullptr);
    running_ = false;
  }
}

std::span<const std::unique_ptr<Device>> Startup::devices() const {
  if (!opened_.load(std::memory_order_acquire)) return {};
  return devices_;
}

void Startup::run() {
  const auto began = std::chrono::steady_clock::now();
  open_devices();

  // One list of jobs: preparing each device, then building each nest.
  std::atomic<size_t> next_job = 0;
  const size_t jobs = devices_.size() + nests_.size();
  const auto work = [&] {
    for (size_t job = next_job++; job < jobs; job = next_job++) {
      if (job >= devices_.size()) {
        Nest& nest = nests_[job - devices_.size()];
        if (!nest.placed().built_on_demand && nest.claim_build()) build(nest);
      } else if (!cancelled_) {
        devices_[job]->prepare();
      }
    }
  };
  std::vector<std::thread> helpers;
  try {
    while (helpers.size() + 1 < std::min<size_t>(jobs, std::thread::hardware_concurrency())) {
      helpers.push_back(start_thread(work));
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same jobs
  }
  work();
  for (std::thread& helper : helpers) helper.join();

  seconds_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  running_ = false;
  running_.notify_all();
}

void Startup::hurry(Nest& nest) {
  opened_.wait(false, std::memory_order_acquire);
  if (nest.claim_build()) on_own_thread([&] { build(nest); });
}

void Startup::open_devices() {
  for (const bool parts : {false, true}) {
    for (const Nest& nest : nests_) {
      if (nest.placed().part_of.empty() == parts) continue;
      const auto [entry, is_new] = by_query_.try_emplace(nest.placed().device);
      if (is_new && !cancelled_) entry->second = open(nest);
    }
  }
  opened_.store(true, std::memory_order_release);
  opened_.notify_all();
}

// Without a part, the nest's own device does the whole run.
void Startup::report(const Nest& nest, const std::string& problem) const {
  if (nest.placed().part_of.empty()) {
    complain_(problem);
  } else if (settings_.log) {
    say(problem);
  }
}

Device* Startup::open(const Nest& nest) try {
  if (!connection_) connection_.emplace();
  cl_device_id id = connection_->first(nest.placed().device);
  const auto known = std::ranges::find(devices_, id, &Device::id);
  if (known != devices_.end()) return known->get();
  return devices_.emplace_back(std::make_unique<Device>(*connection_, id, settings_)).get();
} catch (const std::exception& error) {
  report(nest, std::string("no usable device: ") + error.what());
  return nullptr;
}

void Startup::build(Nest& nest) const {
  Device* const device = by_query_.at(nest.placed().device);
  std::unique_ptr<Program> program;
  try {
    if (device != nullptr && !cancelled_) program = std::make_unique<Program>(*device, nest.placed().routine);
  } catch (const std::exception& error) {
    report(nest, nest.id() + ": " + error.what());
  }
  nest.set_program(std::move(program));
}

}  // namespace clocl::support
