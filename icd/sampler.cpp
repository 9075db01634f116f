#include "icd/entry.h"
#include "icd/reply.h"

namespace clocl::icd {
namespace {

cl_sampler make_sampler(Context& context, const devices::SamplerState& state,
                        std::vector<cl_sampler_properties> properties) {
  require(state.normalized == CL_TRUE || state.normalized == CL_FALSE, CL_INVALID_VALUE, "{} is not a cl_bool",
          state.normalized);
  require(state.addressing >= CL_ADDRESS_NONE && state.addressing <= CL_ADDRESS_MIRRORED_REPEAT, CL_INVALID_VALUE,
          "{:#x} is not an addressing mode", state.addressing);
  require(state.filter == CL_FILTER_NEAREST || state.filter == CL_FILTER_LINEAR, CL_INVALID_VALUE,
          "{:#x} is not a filter mode", state.filter);
  require(context.any_device([](const Device& device) { return device.limits().images; }), CL_INVALID_OPERATION,
          "no device of the context supports images");
  return std::make_shared<Sampler>(context, state, std::move(properties))->retain();
}

cl_sampler create_sampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                          cl_filter_mode filter) {
  return make_sampler(resolve(context), {normalized, addressing, filter}, {});
}

cl_sampler create_sampler_with_properties(cl_context handle, const cl_sampler_properties* list) {
  Context& context = resolve(handle);
  devices::SamplerState state;
  auto properties =
      read_properties(list, CL_INVALID_VALUE, [&](cl_sampler_properties name, cl_sampler_properties value) {
        cl_uint* field = name == CL_SAMPLER_NORMALIZED_COORDS ? &state.normalized
                         : name == CL_SAMPLER_ADDRESSING_MODE ? &state.addressing
                         : name == CL_SAMPLER_FILTER_MODE     ? &state.filter
                                                              : nullptr;
        if (field != nullptr) *field = static_cast<cl_uint>(value);
        return field != nullptr;
      });
  return make_sampler(context, state, std::move(properties));
}

void get_sampler_info(cl_sampler handle, cl_sampler_info name, size_t size, void* value, size_t* size_out) {
  const Sampler& sampler = resolve(handle);
  const Reply reply{size, value, size_out};
  switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT:
      return reply.value<cl_uint>(sampler.references());
    case CL_SAMPLER_CONTEXT:
      return reply.value<cl_context>(&sampler.context());
    case CL_SAMPLER_NORMALIZED_COORDS:
      return reply.value<cl_bool>(sampler.state().normalized);
    case CL_SAMPLER_ADDRESSING_MODE:
      return reply.value<cl_addressing_mode>(sampler.state().addressing);
    case CL_SAMPLER_FILTER_MODE:
      return reply.value<cl_filter_mode>(sampler.state().filter);
    case CL_SAMPLER_PROPERTIES:
      return reply.list(sampler.properties());
    default:
      unknown_query(name);
  }
}

}  // namespace

void add_sampler_entries(cl_icd_dispatch& table) {
  CLOCL_ENTRY(clCreateSampler, create_sampler);
  CLOCL_ENTRY(clCreateSamplerWithProperties, create_sampler_with_properties);
  CLOCL_ENTRY(clRetainSampler, retain_object<cl_sampler>);
  CLOCL_ENTRY(clReleaseSampler, release_object<cl_sampler>);
  CLOCL_ENTRY(clGetSamplerInfo, get_sampler_info);
}

}  // namespace clocl::icd
