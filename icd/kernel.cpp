#include "icd/entry.h"
#include "icd/reply.h"

namespace clocl::icd {
namespace {

cl_kernel create_kernel(cl_program handle, const char* name) {
  Program& program = resolve(handle);
  require(name != nullptr, CL_INVALID_VALUE, "the kernel's name is NULL");
  program.build_if_only_loaded();
  return std::make_shared<Kernel>(program, name)->retain();
}

void create_kernels_in_program(cl_program handle, cl_uint capacity, cl_kernel* handles, cl_uint* count) {
  Program& program = resolve(handle);
  program.build_if_only_loaded();
  const std::vector<std::string> names = program.kernel_names();
  if (handles != nullptr) {
    require(capacity >= names.size(), CL_INVALID_VALUE, "there are {} kernels, but room for {}", names.size(),
            capacity);
    std::vector<std::shared_ptr<Kernel>> kernels;
    for (const std::string& name : names) kernels.push_back(std::make_shared<Kernel>(program, name));
    for (const auto& kernel : kernels) *handles++ = kernel->retain();
  }
  if (count != nullptr) *count = names.size();
}

cl_kernel clone_kernel(cl_kernel kernel) { return resolve(kernel).clone()->retain(); }

void set_kernel_arg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  resolve(kernel).set_argument(index, size, value);
}

void get_kernel_info(cl_kernel handle, cl_kernel_info name, size_t size, void* value, size_t* size_out) {
  const Kernel& kernel = resolve(handle);
  const Reply reply{size, value, size_out};
  switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
      return reply.text(kernel.signature().name);
    case CL_KERNEL_NUM_ARGS:
      return reply.value<cl_uint>(kernel.signature().parameters.size());
    case CL_KERNEL_REFERENCE_COUNT:
      return reply.value<cl_uint>(kernel.references());
    case CL_KERNEL_CONTEXT:
      return reply.value<cl_context>(&kernel.context());
    case CL_KERNEL_PROGRAM:
      return reply.value<cl_program>(&kernel.program());
    case CL_KERNEL_ATTRIBUTES:
      return reply.text(kernel.signature().attributes);
    default:
      unknown_query(name);
  }
}

void get_kernel_arg_info(cl_kernel handle, cl_uint index, cl_kernel_arg_info name, size_t size, void* value,
                         size_t* size_out) {
  const Kernel& kernel = resolve(handle);
  const auto& parameters = kernel.signature().parameters;
  require(index < parameters.size(), CL_INVALID_ARG_INDEX, "the kernel has no argument {}", index);
  const devices::Parameter& parameter = parameters[index];
  require(kernel.program().shows_arguments(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
          "the build options lack -cl-kernel-arg-info");
  require(parameter.described, CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the driver does not describe the arguments");
  const Reply reply{size, value, size_out};
  switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
      return reply.value<cl_kernel_arg_address_qualifier>(parameter.address);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
      return reply.value<cl_kernel_arg_access_qualifier>(parameter.access);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
      return reply.value<cl_kernel_arg_type_qualifier>(parameter.qualifiers);
    case CL_KERNEL_ARG_TYPE_NAME:
      return reply.text(parameter.type);
    case CL_KERNEL_ARG_NAME:
      return reply.text(parameter.name);
    default:
      unknown_query(name);
  }
}

runtime::KernelInstance& resolve_instance(const Kernel& kernel, cl_device_id handle) {
  if (handle == nullptr && kernel.instances().size() == 1) return *kernel.instances().front();
  const Device& device = resolve(handle);
  for (const auto& instance : kernel.instances()) {
    if (&instance->device() == &device) return *instance;
  }
  fail(CL_INVALID_DEVICE, "the kernel has not been built for {}", device.facts().name);
}

void get_kernel_work_group_info(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info name, size_t size,
                                void* value, size_t* size_out) {
  const Kernel& kernel = resolve(handle);
  const auto answer = resolve_instance(kernel, device).work_group_info(name, kernel.arguments());
  Reply{size, value, size_out}.blob(answer);
}

void get_kernel_sub_group_info(cl_kernel handle, cl_device_id device, cl_kernel_sub_group_info name, size_t input_size,
                               const void* input, size_t size, void* value, size_t* size_out) {
  runtime::KernelInstance& instance = resolve_instance(resolve(handle), device);
  require(instance.device().value<cl_uint>(CL_DEVICE_MAX_NUM_SUB_GROUPS) > 0, CL_INVALID_OPERATION,
          "{} has no sub-groups", instance.device().facts().name);
  const std::string_view question(static_cast<const char*>(input), input != nullptr ? input_size : 0);
  const auto answer = instance.backend().sub_group_info(name, question, value != nullptr ? size : sizeof(Triple));
  Reply{size, value, size_out}.blob(answer);
}

}  // namespace

void add_kernel_entries(cl_icd_dispatch& table) {
  CLOCL_ENTRY(clCreateKernel, create_kernel);
  CLOCL_ENTRY(clCreateKernelsInProgram, create_kernels_in_program);
  CLOCL_ENTRY(clCloneKernel, clone_kernel);
  CLOCL_ENTRY(clRetainKernel, retain_object<cl_kernel>);
  CLOCL_ENTRY(clReleaseKernel, release_object<cl_kernel>);
  CLOCL_ENTRY(clSetKernelArg, set_kernel_arg);
  CLOCL_ENTRY(clGetKernelInfo, get_kernel_info);
  CLOCL_ENTRY(clGetKernelArgInfo, get_kernel_arg_info);
  CLOCL_ENTRY(clGetKernelWorkGroupInfo, get_kernel_work_group_info);
  CLOCL_ENTRY(clGetKernelSubGroupInfo, get_kernel_sub_group_info);
  CLOCL_ENTRY(clGetKernelSubGroupInfoKHR, get_kernel_sub_group_info);
}

}  // namespace clocl::icd
