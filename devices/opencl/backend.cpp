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

bool is_named(const std::filesystem::path& library, std::string_view prefix) {
  return library.filename().string().starts_with(prefix);
}

std::vector<cl_platform_id> platforms_in(const std::string& library) {
  const bool aborts_on_load = is_named(library, "libxilinxopencl") && std::getenv("XILINX_XRT") == nullptr;
  require(!aborts_on_load, CL_INVALID_PLATFORM, "it needs XILINX_XRT to be set");
  // A loader would answer by loading clocl again.
  require(!is_named(library, "libOpenCL.so"), CL_INVALID_PLATFORM, "it is an ICD loader, not a driver");

  void* const handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) fail(CL_INVALID_PLATFORM, "{}", static_cast<const char*>(dlerror()));
  const auto lookup = reinterpret_cast<void* (*)(const char*)>(dlsym(handle, "clGetExtensionFunctionAddress"));
  require(lookup != nullptr, CL_INVALID_PLATFORM, "it is not an OpenCL ICD");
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

void add_devices(cl_platform_id platform, std::vector<std::unique_ptr<Device>>& found) {
  require(platform != nullptr, CL_INVALID_PLATFORM, "it lists a null platform");
  const auto vendor = std::make_shared<const Vendor>(platform);
  const cl_device_type all = CL_DEVICE_TYPE_ALL;
  cl_uint count = 0;
  const cl_int status = vendor->attempt(CLOCL_SLOT(clGetDeviceIDs), platform, all, 0u, nullptr, &count);
  if (status != CL_DEVICE_NOT_FOUND) vendor->check(status, "clGetDeviceIDs");
  std::vector<cl_device_id> devices(status == CL_SUCCESS ? count : 0);
  if (!devices.empty()) vendor->call(CLOCL_SLOT(clGetDeviceIDs), platform, all, count, devices.data(), nullptr);
  for (cl_device_id device : devices) found.push_back(std::make_unique<VendorDevice>(vendor, device));
}

// A driver may be registered under several names, and its platforms count once.
std::vector<std::unique_ptr<Device>> open_driver(const std::string& library, std::set<cl_platform_id>& seen) {
  const HwlocPluginsGuard guard;
  std::vector<std::unique_ptr<Device>> found;
  for (cl_platform_id platform : platforms_in(library)) {
    if (seen.insert(platform).second) add_devices(platform, found);
  }
  return found;
}

}  // namespace

std::vector<Source> list_sources(const std::optional<std::string>& vendors) {
  const auto seen = std::make_shared<std::set<cl_platform_id>>();
  std::vector<Source> sources;
  for (const std::string& library : vendors ? split_libraries(*vendors) : registered_libraries()) {
    const bool only_gpus = is_named(library, "libnvidia-opencl") || is_named(library, "libigdrcl");
    sources.push_back({"the OpenCL driver " + library, only_gpus, [=] { return open_driver(library, *seen); }});
  }
  return sources;
}

}  // namespace clocl::devices::opencl
