#include "runtime/kernel.h"

namespace clocl::runtime {

KernelInstance::KernelInstance(Device& device, std::shared_ptr<const Build> build, const devices::Signature& signature)
    : device_(device), build_(std::move(build)), signature_(signature), bound_(signature.parameters.size()) {}

devices::Kernel& KernelInstance::create_backend() {
  const std::lock_guard lock(creation_mutex_);
  if (!created_) {
    backend_ = build_->backend->create_kernel(signature_.name);
    required_group_ = devices::from_blob<Triple>(backend_->work_group_info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE));
    created_ = true;
  }
  return *backend_;
}

void KernelInstance::try_value(cl_uint index, size_t size, const void* value) {
  const std::lock_guard lock(mutex_);
  bound_[index] = {};
  backend().set_value(index, size, value);
}

Blob KernelInstance::work_group_info(cl_kernel_work_group_info name, const Arguments& arguments) {
  const std::lock_guard lock(mutex_);
  for (cl_uint index = 0; index < arguments.slots.size(); ++index) {
    if (arguments.slots[index].kind != Arguments::Slot::Kind::kLocal) continue;
    bound_[index] = {};
    backend().set_value(index, arguments.slots[index].size, nullptr);
  }
  return backend().work_group_info(name);
}

std::unique_lock<LightMutex> KernelInstance::bind(const Arguments& arguments, const Accesses& accesses) {
  using Kind = Arguments::Slot::Kind;
  devices::Kernel& kernel = backend();
  std::unique_lock lock(mutex_);
  auto access = accesses.begin();
  for (cl_uint index = 0; index < arguments.slots.size(); ++index) {
    const Arguments::Slot& slot = arguments.slots[index];
    const Placed* placed = slot.kind == Kind::kMemory ? &(access++)->memory->on(device_) : nullptr;
    const uint64_t identity = placed ? placed->serial : slot.size;
    const bool has_bytes = slot.kind == Kind::kValue || slot.kind == Kind::kSampler;
    const auto bytes = has_bytes ? std::string_view(&arguments.bytes[slot.offset], slot.size) : std::string_view();

    Bound& bound = bound_[index];
    if (bound.kind == slot.kind && bound.identity == identity && (!has_bytes || bound.bytes == bytes)) continue;
    bound.kind = Kind::kUnset;
    if (slot.kind == Kind::kMemory || slot.kind == Kind::kNull) {
      kernel.set_memory(index, placed ? placed->allocation.get() : nullptr);
    } else if (slot.kind == Kind::kSampler) {
      kernel.set_sampler(index, device_.sampler(devices::from_blob<devices::SamplerState>(bytes)));
    } else {
      kernel.set_value(index, slot.size, bytes.data());
    }
    bound.bytes = bytes;
    bound.identity = identity;
    bound.kind = slot.kind;
  }
  return lock;
}

}  // namespace clocl::runtime
