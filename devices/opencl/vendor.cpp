#include "devices/opencl/vendor.h"

#include <cstdlib>
#include <thread>

namespace clocl::devices::opencl {

// Only the table is read from the vendor's object: under cl_khr_icd 2.0 the word after it belongs to the loader, and
// the slots of clGetPlatformIDs and clUnloadCompiler hold tags.
Vendor::Vendor(cl_platform_id platform)
    : platform_(platform), table_(*reinterpret_cast<const cl_icd_dispatch* const*>(platform)) {
  require(table_ != nullptr, CL_INVALID_PLATFORM, "its platform has no dispatch table");
  name_ = text(CLOCL_SLOT(clGetPlatformInfo), platform, CL_PLATFORM_NAME);
  version_ = text(CLOCL_SLOT(clGetPlatformInfo), platform, CL_PLATFORM_VERSION);
  require(!name_.empty(), CL_INVALID_PLATFORM, "its platform does not answer clGetPlatformInfo");
  thread_safe_ = name_ != "Oclgrind";
}

// Leak checkers would report what is not released at exit.
void Vendor::keep_reachable(void* object) {
  static auto* const kept = new std::pair<std::mutex, std::vector<void*>>;
  const std::lock_guard lock(kept->first);
  kept->second.push_back(object);
}

// Exit handlers run newest first, so this one comes before the driver's. A release can be stuck behind a kernel.
void Vendor::stop_releasing_at_exit() {
  std::atexit([] {
    constexpr int kMostMilliseconds = 500;
    exiting_ = true;
    for (int waited = 0; releases_under_way_ > 0 && waited < kMostMilliseconds; ++waited) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  });
}

}  // namespace clocl::devices::opencl
