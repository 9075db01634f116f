// What every OpenCL object is: a tagged handle for the application, and a shared_ptr for the runtime.
#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/light_mutex.h"

namespace clocl::runtime {

// Set by the ICD layer before any object exists.
inline const void* dispatch_table = nullptr;

template <uint32_t kTagValue>
struct Tagged {
  Tagged() = default;
  Tagged(const Tagged&) = delete;
  ~Tagged() { tag = 0; }
  bool valid() const { return dispatch == dispatch_table && tag == kTagValue; }

  const void* dispatch = dispatch_table;  // The loader expects it first.
  volatile uint32_t tag = kTagValue;      // Volatile, or the compiler drops the destructor's store.
};

}  // namespace clocl::runtime

struct _cl_platform_id : clocl::runtime::Tagged<0xC10C1001> {};
struct _cl_device_id : clocl::runtime::Tagged<0xC10C1002> {};
struct _cl_context : clocl::runtime::Tagged<0xC10C1003> {};
struct _cl_command_queue : clocl::runtime::Tagged<0xC10C1004> {};
struct _cl_mem : clocl::runtime::Tagged<0xC10C1005> {};
struct _cl_sampler : clocl::runtime::Tagged<0xC10C1006> {};
struct _cl_program : clocl::runtime::Tagged<0xC10C1007> {};
struct _cl_kernel : clocl::runtime::Tagged<0xC10C1008> {};
struct _cl_event : clocl::runtime::Tagged<0xC10C1009> {};

namespace clocl::runtime {

// The application's references together count as one owner, so a surplus release cannot take away one of ours.
template <class Derived, class Handle>
class Object : public Handle, public std::enable_shared_from_this<Derived> {
 public:
  Handle* handle() { return this; }

  // Gives the application a reference.
  Handle* retain() {
    const std::lock_guard lock(count_mutex_);
    if (references_++ == 0) self_ = this->shared_from_this();
    return this;
  }

  // Returns false if the application had none.
  bool release() {
    std::shared_ptr<Derived> last;
    {
      const std::lock_guard lock(count_mutex_);
      if (references_ == 0) return false;
      if (--references_ == 0) last = std::move(self_);
    }
    if (last) last->abandoned();
    return true;
  }

  cl_uint references() const {
    const std::lock_guard lock(count_mutex_);
    return references_;
  }

  // A class hides this to act when the application lets go.
  void abandoned() {}

 private:
  mutable LightMutex count_mutex_;
  cl_uint references_ = 0;
  std::shared_ptr<Derived> self_;
};

// Callbacks that run, latest first, when their holder is destroyed.
class Farewells {
 public:
  Farewells() = default;
  Farewells(Farewells&& other) noexcept : callbacks_(std::move(other.callbacks_)) {}
  ~Farewells() {
    for (auto callback = callbacks_.rbegin(); callback != callbacks_.rend(); ++callback) (*callback)();
  }

  void add(std::function<void()> callback) {
    const std::lock_guard lock(mutex_);
    callbacks_.push_back(std::move(callback));
  }

 private:
  std::mutex mutex_;
  std::vector<std::function<void()>> callbacks_;
};

}  // namespace clocl::runtime
