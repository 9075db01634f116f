// The state behind the C interface.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "clocl/offload.h"
#include "offloader/support/c/process_memory.h"
#include "offloader/support/core/runtime.h"
#include "offloader/support/core/thread.h"

namespace clocl::support {

// Notices that have been dealt with since the last nest ran, so that repeating one in a loop costs a few instructions.
class SettledNotices {
 public:
  bool has_pointer(uintptr_t pointer, Access access, uint64_t epoch) const {
    return pointers_[slot_of(pointer)].covers({pointer, pointer}, access, epoch);
  }
  bool has_bytes(Range bytes, Access access, uint64_t epoch) const {
    return std::ranges::any_of(ranges_, [&](const Entry& entry) { return entry.covers(bytes, access, epoch); });
  }
  void add_pointer(uintptr_t pointer, Access access, uint64_t epoch) {
    pointers_[slot_of(pointer)] = {{pointer, pointer}, access, epoch};
  }
  void add_bytes(Range bytes, Access access, uint64_t epoch) {
    ranges_[next_range_++ % ranges_.size()] = {bytes, access, epoch};
  }

 private:
  struct Entry {
    Range range;
    Access access = Access::Read;
    uint64_t epoch = 0;

    bool covers(Range bytes, Access wanted, uint64_t now) const {
      return epoch == now && range.contains(bytes) && wanted <= access;
    }
  };
  static constexpr int kPointerBits = 6;
  static size_t slot_of(uintptr_t pointer) { return pointer * 0x9E3779B97F4A7C15 >> (64 - kPointerBits); }

  std::array<Entry, 1 << kPointerBits> pointers_;
  std::array<Entry, 8> ranges_;
  size_t next_range_ = 0;
};

// A thread counts as the program's, rather than a driver's, once it has one of these.
struct ThreadState {
  StackObjects stack;
  SettledNotices settled;
  uint64_t walk_epoch = 0;  // in which clocl_notice_reachable has been called `walks` times
  int walks = 0;
  int open_regions = 0;
  Site* entering = nullptr;  // between clocl_begin and clocl_run
  std::vector<Probe> probes;
  Site* compared = nullptr;  // whose original loop is running for `comparison`
  std::unique_ptr<Comparison> comparison;
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadState* current_thread = nullptr;
ThreadState& adopt_thread();
inline ThreadState& this_thread() { return current_thread != nullptr ? *current_thread : adopt_thread(); }

// Nothing in it is ever destroyed, since exit handlers and other threads may use it to the last.
struct Process {
  Runtime* runtime = nullptr;  // null before clocl_start, and in a forked child
  ProcessMemory* memory = nullptr;
  bool started = false;
  bool region_only = false;
  std::atomic<bool> offloading = false;  // nests may go to devices
};
inline constinit Process process;

// Creates process.memory if need be; static arrays may be announced before clocl_start.
ProcessMemory& process_memory();

}  // namespace clocl::support
