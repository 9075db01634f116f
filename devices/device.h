// The interface that every back end implements. Methods report failure by throwing Failure and may be called from any
// thread. A back end sees no contexts, user events or other devices: whatever it is given can run to its end unaided.
#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "devices/error.h"
#include "devices/operation.h"

namespace clocl::devices {

// The answer to a clGet*Info query, or any other run of bytes.
using Blob = std::string;

template <class T>
Blob to_blob(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Bytes that the blob lacks are zero.
template <class T>
T from_blob(std::string_view blob) {
  T value{};
  blob.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

// A buffer, a part of one, or an image. It may be destroyed once the operations that use it have ended.
class Allocation {
 public:
  virtual ~Allocation() = default;
};

class Sampler {
 public:
  virtual ~Sampler() = default;
};

struct SamplerState {
  cl_bool normalized = CL_TRUE;
  cl_addressing_mode addressing = CL_ADDRESS_CLAMP;
  cl_filter_mode filter = CL_FILTER_NEAREST;
};

// The end of one operation.
class Fence {
 public:
  // Nanoseconds on the device's own clock. `queued` falls inside the call that submitted the operation.
  struct Times {
    cl_ulong queued, start, end;
  };

  virtual ~Fence() = default;
  virtual cl_int status() noexcept = 0;  // An execution status; negative after a failure.
  virtual cl_int wait() noexcept = 0;    // CL_COMPLETE or a failure.
  virtual std::optional<Times> times() noexcept = 0;
};

// Runs operations in order. Calls of submit() and wait_for() do not overlap.
class Stream {
 public:
  virtual ~Stream() = default;
  // Returns null unless `fenced`.
  virtual std::shared_ptr<Fence> submit(const Operation& operation, bool fenced) = 0;
  // Holds later operations back until a fence of another stream of this device is reached.
  virtual void wait_for(Fence& fence) = 0;
  virtual void flush() noexcept = 0;
  virtual cl_int finish() noexcept = 0;
};

struct Parameter {
  bool described = false;  // False when the driver gives no argument information.
  cl_kernel_arg_address_qualifier address = 0;
  cl_kernel_arg_access_qualifier access = 0;
  cl_kernel_arg_type_qualifier qualifiers = 0;
  std::string type;
  std::string name;
};

struct Signature {
  std::string name;
  std::string attributes;
  std::vector<Parameter> parameters;
};

// Arguments keep their values from one launch to the next. Setting them and launching is for one thread at a time.
class Kernel {
 public:
  virtual ~Kernel() = default;
  // A null `value` reserves local memory.
  virtual void set_value(cl_uint index, size_t size, const void* value) = 0;
  virtual void set_memory(cl_uint index, Allocation* memory) = 0;
  virtual void set_sampler(cl_uint index, Sampler& sampler) = 0;
  virtual Blob work_group_info(cl_kernel_work_group_info name) = 0;
  virtual Blob sub_group_info(cl_kernel_sub_group_info name, std::string_view input, size_t answer_size) = 0;
};

class Program {
 public:
  virtual ~Program() = default;
  virtual Blob binary() = 0;
  virtual Blob build_info(cl_program_build_info name) = 0;
  virtual std::vector<Signature> signatures() = 0;
  virtual std::unique_ptr<Kernel> create_kernel(const std::string& name) = 0;
};

// A compiler's rejection is an outcome, not an exception, since it comes with a log.
struct Compilation {
  cl_int status = CL_SUCCESS;
  std::string log;
  std::shared_ptr<Program> program;
};

struct Header {
  std::string name;
  std::string source;
};

struct Traits {
  unsigned node = 0;
  bool simulated = false;
  bool shares_host_memory = false;  // Kernels work directly on host memory given to create_buffer().
  bool costly_binaries = false;     // Program::binary() compiles every kernel once more.
  std::string compiler;             // Changes whenever binaries built earlier must not be used.
};

// Listing a device and asking for its properties is cheap; the driver's context is made on first use.
class Device {
 public:
  virtual ~Device() = default;

  virtual const Traits& traits() const = 0;
  // Empty if the device does not know the query.
  virtual std::optional<Blob> info(cl_device_info name) = 0;
  virtual std::vector<cl_image_format> image_formats(cl_mem_flags flags, cl_mem_object_type type) = 0;

  // Pays now for whatever first use would pay for.
  virtual void prepare() = 0;
  virtual std::unique_ptr<Stream> create_stream(bool timed) = 0;
  // Whether submitting the operation keeps the calling thread until most of it is done.
  virtual bool occupies_caller(const Operation& operation) const = 0;

  // `host` is null, or the buffer's memory on a device that shares host memory.
  virtual std::unique_ptr<Allocation> create_buffer(size_t size, std::byte* host) = 0;
  virtual std::unique_ptr<Allocation> create_sub_buffer(Allocation& buffer, size_t offset, size_t size) = 0;
  // `buffer`, unless null, holds the pixels.
  virtual std::unique_ptr<Allocation> create_image(cl_mem_flags access, const cl_image_format& format,
                                                   const cl_image_desc& shape, Allocation* buffer) = 0;
  virtual std::unique_ptr<Sampler> create_sampler(const SamplerState& state) = 0;

  virtual Compilation build(const std::string& source, const std::string& options) = 0;
  virtual Compilation compile(const std::string& source, const std::string& options,
                              std::span<const Header> headers) = 0;
  virtual Compilation link(std::span<Program* const> inputs, const std::string& options) = 0;
  // A loaded program can be linked as it is; to run, it must be built.
  virtual std::shared_ptr<Program> load(const Blob& binary) = 0;
  virtual Compilation build_binary(const Blob& binary, const std::string& options) = 0;
};

}  // namespace clocl::devices
