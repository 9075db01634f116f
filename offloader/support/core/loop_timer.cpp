#include "offloader/support/core/loop_timer.h"

#include <chrono>
#include <system_error>

#include "offloader/support/core/thread.h"

namespace clocl::support {
namespace {

constexpr int64_t kShortRunNanoseconds = 5000;
constexpr std::chrono::microseconds kCoarseTimePeriod(500);

}  // namespace

int64_t LoopTimer::exact_time() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void LoopTimer::review() {
  if (short_ || get(nanoseconds_) / get(runs_) > kShortRunNanoseconds) return;
  const LibraryScope scope;
  static const bool ticking = [] {
    put(coarse_time, exact_time());
    try {
      start_thread([] {
        for (;;) {
          std::this_thread::sleep_for(kCoarseTimePeriod);
          put(coarse_time, exact_time());
        }
      }).detach();
    } catch (const std::system_error&) {
      return false;
    }
    return true;
  }();
  short_ = ticking;
}

}  // namespace clocl::support
