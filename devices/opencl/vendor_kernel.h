#pragma once

#include "devices/opencl/vendor.h"

namespace clocl::devices::opencl {

class VendorKernel final : public Kernel {
 public:
  VendorKernel(Owned<cl_kernel> kernel, cl_device_id device) : kernel_(std::move(kernel)), device_(device) {}

  cl_kernel handle() const { return kernel_.get(); }

  void set_value(cl_uint index, size_t size, const void* value) override {
    kernel_.vendor().call(CLOCL_SLOT(clSetKernelArg), handle(), index, size, value);
  }

  void set_memory(cl_uint index, Allocation* memory) override {
    cl_mem value = handle_of(memory);
    set_value(index, sizeof(cl_mem), &value);
  }

  void set_sampler(cl_uint index, Sampler& sampler) override {
    cl_sampler value = static_cast<VendorSampler&>(sampler).get();
    set_value(index, sizeof(cl_sampler), &value);
  }

  Blob work_group_info(cl_kernel_work_group_info name) override {
    const auto answer = kernel_.vendor().query(CLOCL_SLOT(clGetKernelWorkGroupInfo), handle(), device_, name);
    require(answer.has_value(), CL_INVALID_VALUE, "the device does not answer the query {:#x}", name);
    return *answer;
  }

  Blob sub_group_info(cl_kernel_sub_group_info name, std::string_view input, size_t answer_size) override {
    Blob answer(answer_size, '\0');
    size_t size = 0;
    kernel_.vendor().call(CLOCL_SLOT(clGetKernelSubGroupInfo), handle(), device_, name, input.size(), input.data(),
                          answer_size, answer.data(), &size);
    answer.resize(size);
    return answer;
  }

 private:
  Owned<cl_kernel> kernel_;
  cl_device_id device_;
};

}  // namespace clocl::devices::opencl
