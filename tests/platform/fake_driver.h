// A vendor's driver for tests: three GPUs with memories of their own, which count what they are asked to do.
//
// It is as awkward as real drivers are. Most of its table is null, and two slots hold the tags of cl_khr_icd 2.0. It
// ends the process unless sub-buffers are released newest first. Every program has the kernels `add(global int* to, int
// value)` and `sum(global int* to, global const int* from)`, which add to `to`. The devices are fake-0, fake-1 and
// fake-small, whose limits are low.
#pragma once

#include <CL/cl.h>

#include <array>
#include <atomic>

struct FakeDeviceState {
  std::atomic<size_t> contexts, allocated, uploaded, downloaded, largest_transfer, launches, events, builds,
      sub_buffers;
};

struct FakeDriverState {
  static constexpr size_t kMemory = 256 << 20;
  static constexpr size_t kSmallMemory = 64 << 10;

  std::array<FakeDeviceState, 3> devices;
  std::atomic<bool> gone;     // Once it is set, releasing memory ends the process, as after a driver's exit handlers.
  std::atomic<bool> stalled;  // While it is set, kernels do not end.
  std::atomic<cl_int> kernel_status;                          // What kernels launched from now on end with.
  std::atomic<size_t> memory_elsewhere;                       // What other processes occupy of each device.
  std::atomic<cl_command_queue_properties> queue_properties;  // All that it was ever asked for.
};
