#pragma once

#include "runtime/command.h"
#include "runtime/program.h"

namespace clocl::runtime {

// A kernel on one device. It remembers what the driver was last told, and tells it only what changed.
class KernelInstance {
 public:
  KernelInstance(Device& device, std::shared_ptr<const Build> build, const devices::Signature& signature);

  Device& device() const { return device_; }
  // Made at the first call.
  devices::Kernel& backend() { return created_.load(std::memory_order_acquire) ? *backend_ : create_backend(); }
  // The arguments stay in place while the result is held. The storages of `accesses` are locked and allocated.
  std::unique_lock<LightMutex> bind(const Arguments& arguments, const Accesses& accesses);
  // Throws if the driver refuses the value.
  void try_value(cl_uint index, size_t size, const void* value);
  // The answer can depend on the sizes of local arguments.
  Blob work_group_info(cl_kernel_work_group_info name, const Arguments& arguments);
  // Zeros unless the source has reqd_work_group_size.
  const Triple& required_group() {
    backend();
    return required_group_;
  }

 private:
  struct Bound {
    Arguments::Slot::Kind kind = Arguments::Slot::Kind::kUnset;
    uint64_t identity = 0;  // An allocation's serial, or a size.
    std::string bytes;
  };

  devices::Kernel& create_backend();

  Device& device_;
  std::shared_ptr<const Build> build_;
  const devices::Signature& signature_;
  std::mutex creation_mutex_;
  std::atomic<bool> created_ = false;
  std::unique_ptr<devices::Kernel> backend_;
  Triple required_group_{};
  LightMutex mutex_;
  std::vector<Bound> bound_;
};

// As in OpenCL, no other call may overlap one that sets an argument.
class Kernel : public Object<Kernel, _cl_kernel> {
 public:
  Kernel(Program& program, const std::string& name);
  ~Kernel() { abandoned(); }

  Program& program() const { return *program_; }
  Context& context() const { return program_->context(); }
  const devices::Signature& signature() const { return *signature_; }
  const Arguments& arguments() const { return arguments_; }
  const TraceLabel& label() const { return label_; }
  // Throws if the kernel was not built for it.
  KernelInstance& on(const Device& device) const;
  const std::vector<std::unique_ptr<KernelInstance>>& instances() const { return instances_; }

  void set_argument(cl_uint index, size_t size, const void* value);
  std::shared_ptr<Kernel> clone() const;
  Command launch(cl_command_type type, const devices::Launch& range);

  void abandoned() {
    if (attached_.exchange(false)) program_->detach_kernel();
  }

 private:
  enum class Role { kValue, kLocal, kBuffer, kImage, kSampler, kUnknown };
  struct Parameter {
    Role role;
    bool read_only;
    std::weak_ptr<Memory> memory;  // OpenCL's kernels do not keep their arguments alive.
  };

  static Parameter classify(const devices::Parameter& parameter);
  Role guess_role(cl_uint index, size_t size, const void* value) const;
  void set_value(cl_uint index, size_t size, const void* value);
  void set_local(cl_uint index, size_t size, const void* value);
  void set_memory(cl_uint index, Role role, size_t size, const void* value);
  void set_sampler(cl_uint index, size_t size, const void* value);
  void store(cl_uint index, Arguments::Slot::Kind kind, size_t size, const void* value);

  std::shared_ptr<Program> program_;
  std::vector<std::unique_ptr<KernelInstance>> instances_;
  const devices::Signature* signature_ = nullptr;
  TraceLabel label_;
  std::atomic<bool> attached_ = false;
  std::vector<Parameter> parameters_;
  Arguments arguments_;
};

}  // namespace clocl::runtime
