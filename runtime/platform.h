#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "runtime/device.h"

namespace clocl::runtime {

// Never destroyed. Drivers are loaded when devices are first asked for.
class Platform : public _cl_platform_id {
 public:
  static Platform& instance();
  // True in the child of a process that had loaded drivers. Their threads and ours did not come along.
  static bool forked() { return forked_.load(std::memory_order_relaxed); }

  cl_platform_id handle() { return this; }

  // What clGetDeviceIDs lists: the choice of CLOCL_DEVICES, or else every device that is not simulated.
  const std::vector<Device*>& devices();
  // Chooses among the choice of CLOCL_DEVICES, or else among all devices. Throws if nothing matches.
  std::vector<Device*> select(std::string_view query);

 private:
  Platform() = default;
  void discover();

  static inline std::atomic<bool> forked_ = false;
  std::once_flag discovered_;
  std::vector<std::unique_ptr<Device>> all_;
  std::vector<Device*> selectable_;
  std::vector<Device*> listed_;
  std::optional<Failure> bad_setting_;
};

}  // namespace clocl::runtime
