#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "runtime/device.h"

namespace clocl::runtime {

class Context : public Object<Context, _cl_context> {
 public:
  using Listener = std::function<void(const std::string&)>;

  Context(std::vector<Device*> devices, std::vector<cl_context_properties> properties, Listener listener)
      : devices_(std::move(devices)), properties_(std::move(properties)), listener_(std::move(listener)) {}

  const std::vector<Device*>& devices() const { return devices_; }
  const std::vector<cl_context_properties>& properties() const { return properties_; }
  Farewells& farewells() { return farewells_; }

  bool has(const Device& device) const { return std::count(devices_.begin(), devices_.end(), &device) > 0; }
  // What any one device can do, the context can.
  template <class Predicate>
  bool any_device(Predicate predicate) const {
    return std::any_of(devices_.begin(), devices_.end(), [&](Device* device) { return predicate(*device); });
  }

  // Tells the application's callback why something failed. Call it under no lock.
  void report(const std::string& message) const {
    if (listener_) listener_(message);
  }

  // The handles of live memory objects and samplers, to recognise them in kernel arguments of unknown type.
  void enrol(const void* handle) {
    const std::lock_guard lock(mutex_);
    handles_.insert(handle);
  }
  void withdraw(const void* handle) {
    const std::lock_guard lock(mutex_);
    handles_.erase(handle);
  }
  bool enrolled(const void* handle) const {
    const std::lock_guard lock(mutex_);
    return handles_.contains(handle);
  }

 private:
  Farewells farewells_;
  std::vector<Device*> devices_;
  std::vector<cl_context_properties> properties_;
  Listener listener_;
  mutable std::mutex mutex_;
  std::set<const void*> handles_;
};

}  // namespace clocl::runtime
