#include "icd/entry.h"
#include "icd/reply.h"

namespace clocl::icd {
namespace {

using ContextCallback = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);

std::vector<cl_context_properties> read_context_properties(const cl_context_properties* list) {
  return read_properties(list, CL_INVALID_PROPERTY, [](cl_context_properties name, cl_context_properties value) {
    if (name == CL_CONTEXT_PLATFORM) {
      require(reinterpret_cast<cl_platform_id>(value) == Platform::instance().handle(), CL_INVALID_PLATFORM,
              "CL_CONTEXT_PLATFORM is not this platform");
    }
    return name == CL_CONTEXT_PLATFORM || (name == CL_CONTEXT_INTEROP_USER_SYNC && (value == 0 || value == 1));
  });
}

Context::Listener listener_of(ContextCallback callback, void* data) {
  require(callback != nullptr || data == nullptr, CL_INVALID_VALUE, "there is user data but no callback");
  if (callback == nullptr) return nullptr;
  return [=](const std::string& message) { callback(message.c_str(), nullptr, 0, data); };
}

cl_context create_context(const cl_context_properties* list, cl_uint count, const cl_device_id* devices,
                          ContextCallback callback, void* data) {
  auto properties = read_context_properties(list);
  auto listener = listener_of(callback, data);
  return std::make_shared<Context>(resolve_devices(required_list(count, devices, "devices")), std::move(properties),
                                   std::move(listener))
      ->retain();
}

cl_context create_context_from_type(const cl_context_properties* list, cl_device_type type, ContextCallback callback,
                                    void* data) {
  auto properties = read_context_properties(list);
  auto listener = listener_of(callback, data);
  std::vector<Device*> devices = devices_of_type(type);
  require(!devices.empty(), CL_DEVICE_NOT_FOUND, "no device is of this type");
  return std::make_shared<Context>(std::move(devices), std::move(properties), std::move(listener))->retain();
}

void get_context_info(cl_context handle, cl_context_info name, size_t size, void* value, size_t* size_out) {
  const Context& context = resolve(handle);
  const Reply reply{size, value, size_out};
  switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
      return reply.value<cl_uint>(context.references());
    case CL_CONTEXT_NUM_DEVICES:
      return reply.value<cl_uint>(context.devices().size());
    case CL_CONTEXT_DEVICES:
      return reply.handles(context.devices());
    case CL_CONTEXT_PROPERTIES:
      return reply.list(context.properties());
    default:
      unknown_query(name);
  }
}

}  // namespace

void add_context_entries(cl_icd_dispatch& table) {
  CLOCL_ENTRY(clCreateContext, create_context);
  CLOCL_ENTRY(clCreateContextFromType, create_context_from_type);
  CLOCL_ENTRY(clRetainContext, retain_object<cl_context>);
  CLOCL_ENTRY(clReleaseContext, release_object<cl_context>);
  CLOCL_ENTRY(clGetContextInfo, get_context_info);
  CLOCL_ENTRY(clSetContextDestructorCallback, set_destructor_callback<cl_context>);
}

}  // namespace clocl::icd
