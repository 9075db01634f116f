#pragma once

#include "runtime/context.h"

namespace clocl::runtime {

class Sampler : public Object<Sampler, _cl_sampler> {
 public:
  Sampler(Context& context, const devices::SamplerState& state, std::vector<cl_sampler_properties> properties)
      : context_(context.shared_from_this()), state_(state), properties_(std::move(properties)) {
    context_->enrol(handle());
  }
  ~Sampler() { context_->withdraw(handle()); }

  Context& context() const { return *context_; }
  const devices::SamplerState& state() const { return state_; }
  const std::vector<cl_sampler_properties>& properties() const { return properties_; }

 private:
  std::shared_ptr<Context> context_;
  devices::SamplerState state_;
  std::vector<cl_sampler_properties> properties_;
};

}  // namespace clocl::runtime
