// A routine's kernels, built for one device, and the interpreter of its steps.
#pragma once

#include <span>
#include <vector>

#include "offloader/launch/routine.h"
#include "offloader/support/core/binding.h"
#include "offloader/support/core/launch_timer.h"

namespace clocl::support {

// A scalar at the start of eight bytes, in its own type. An integer's low bytes come first, so it may be wider.
using Cell = int64_t;

// What the steps of one run refer to.
struct Frame {
  std::vector<Cell> inputs;
  std::vector<int64_t> slots;
  std::vector<Binding> arrays;
  std::vector<Buffer> scratch;
  std::vector<size_t> scratch_sizes;
  Buffer state;
  LaunchTimer* timer = nullptr;  // set for a rehearsal
};

// Lives as long as the process.
class Program {
 public:
  // Throws client::Error, with the compiler's log. May run beside any other use of the device.
  Program(Device& device, const launch::Routine& routine);

  Device& device() const { return device_; }
  void enqueue(Frame& frame) { enqueue(steps_, frame); }

 private:
  struct BuiltStep {
    const launch::Step* step = nullptr;
    cl_kernel kernel = nullptr;
    std::vector<std::optional<int64_t>> arguments;  // as last set; a buffer by its serial number
    std::vector<BuiltStep> body;
  };

  std::vector<BuiltStep> create_kernels(const std::vector<launch::Step>& steps) const;
  std::string build_log() const;
  void enqueue(std::vector<BuiltStep>& steps, Frame& frame);
  void loop(BuiltStep& built, Frame& frame);
  void launch(BuiltStep& built, const Frame& frame);
  void set_arguments(BuiltStep& built, const Frame& frame) const;

  Device& device_;
  const launch::Routine& routine_;
  cl_program program_ = nullptr;
  std::vector<BuiltStep> steps_;
};

}  // namespace clocl::support
