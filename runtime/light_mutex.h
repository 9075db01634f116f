// A mutex for the launch path, which takes several. Uncontended it is one inlined instruction each way, where the C
// library's takes dozens.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

namespace clocl::runtime {

class LightMutex {
 public:
  bool try_lock() {
    int expected = kFree;
    return state_.compare_exchange_strong(expected, kTaken, std::memory_order_acquire);
  }

  void lock() {
    if (try_lock()) [[likely]]
      return;
    while (state_.exchange(kWanted, std::memory_order_acquire) != kFree) futex(FUTEX_WAIT_PRIVATE, kWanted);
  }

  void unlock() {
    if (state_.exchange(kFree, std::memory_order_release) == kWanted) [[unlikely]]
      futex(FUTEX_WAKE_PRIVATE, 1);
  }

 private:
  enum : int { kFree, kTaken, kWanted };

  void futex(int operation, int value) { syscall(SYS_futex, &state_, operation, value, nullptr); }

  std::atomic<int> state_ = kFree;
};

}  // namespace clocl::runtime
