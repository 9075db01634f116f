#include "devices/opencl/backend.h"

#include <dlfcn.h>

#include <cstdlib>
#include <set>

#include "devices/opencl/registry.h"
#include "devices/opencl/vendor_device.h"

namespace clocl::devices::opencl {
namespace {

// PoCL hides hwloc's plug-ins from the whole process, children included, although only its own start needs that.
class HwlocPluginsGuard {
 public:
  ~HwlocPluginsGuard() {
    if (!was_set_ && std::getenv(kName) != nullptr) unsetenv(kName);
  }

 private:
  static constexpr const char* kName = "HWLOC_PLUGINS_PATH";
  bool was_set_ = std::getenv(kName) != nullptr;
};

std::vector<cl_platform_id> platforms_in(const std::string& library) {
  const bool aborts_on_load = library.find("xilinxopencl") != std::string::npos && !std::getenv("XILINX_XRT");
  require(!aborts_on_load, CL_INVALID_PLATFORM, "it needs XILINX_XRT to be set");

  void* const handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) fail(CL_INVALID_PLATFORM, "{}", static_cast<const char*>(dlerror()));
  require(dlsym(handle, "clGetExtensionFunctionAddress") != nullptr, CL_INVALID_PLATFORM, "it is not an OpenCL ICD");
  const auto lookup = reinterpret_cast<void* (*)(const char*)>(dlsym(handle, "clGetExtensionFunctionAddress"));
  // A loader would answer by loading clocl again.
  require(std::filesystem::path(library).filename().string().rfind("libOpenCL.so", 0) != 0, CL_INVALID_PLATFORM,
          "it is an ICD loader, not a driver");
  if (lookup("clSelectDevicesCLOCL") != nullptr) return {};  // This library, or another copy of it.
  const auto list = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(lookup("clIcdGetPlatformIDsKHR"));
  require(list != nullptr, CL_INVALID_PLATFORM, "it lacks clIcdGetPlatformIDsKHR");

  cl_uint count = 0;
  cl_int status = list(0, nullptr, &count);
  if (status == CL_PLATFORM_NOT_FOUND_KHR) return {};  // A driver without its hardware.
  std::vector<cl_platform_id> platforms(status == CL_SUCCESS ? count : 0);
  if (!platforms.empty()) status = list(count, platforms.data(), nullptr);
  require(status == CL_SUCCESS, status, "listing its platforms failed with {}", status_name(status));
  return platforms;
}

void add_devices(cl_platform_id platform, Discovery& discovery) {
  require(platform != nullptr, CL_INVALID_PLATFORM, "it lists a null platform");
  const auto vendor = std::make_shared<const Vendor>(platform);
  const cl_device_type all = CL_DEVICE_TYPE_ALL;
  cl_uint count = 0;
  const cl_int status = vendor->attempt(CLOCL_SLOT(clGetDeviceIDs), platform, all, 0u, nullptr, &count);
  if (status != CL_DEVICE_NOT_FOUND) vendor->check(status, "clGetDeviceIDs");
  std::vector<cl_device_id> devices(status == CL_SUCCESS ? count : 0);
  if (!devices.empty()) vendor->call(CLOCL_SLOT(clGetDeviceIDs), platform, all, count, devices.data(), nullptr);
  for (cl_device_id device : devices) discovery.found.push_back(std::make_unique<VendorDevice>(vendor, device));
  discovery.note(fmt::format("{} has {} device(s)", vendor->name(), devices.size()));
}

}  // namespace

void discover(Discovery& discovery) {
  const HwlocPluginsGuard guard;
  std::set<cl_platform_id> seen;
  for (const std::string& library : discovery.vendors ? split_libraries(*discovery.vendors) : registered_libraries()) {
    try {
      for (cl_platform_id platform : platforms_in(library)) {
        if (seen.insert(platform).second) add_devices(platform, discovery);
      }
    } catch (const Failure& failure) {
      discovery.warn(fmt::format("skipping the OpenCL driver {}: {}", library, failure.what()));
    }
  }
}

}  // namespace clocl::devices::opencl
