// Profile mode: how often an original loop runs, and for how long.
#pragma once

#include <atomic>
#include <cstdint>

namespace clocl::support {

// Reading the clock would cost more than a short loop. Once a loop's runs prove short, it reads a copy of the time that
// a background thread renews now and then: most runs then take no time and a few take a whole period, which is right on
// average, and a long run is never missed. Threads that run one loop at the same time make its figures approximate.
class LoopTimer {
 public:
  void start() { put(started_, now()); }
  void stop() {
    put(nanoseconds_, get(nanoseconds_) + (now() - get(started_)));
    put(runs_, get(runs_) + 1);
    if (get(runs_) % kRunsPerReview == 0) review();
  }

  int64_t runs() const { return get(runs_); }
  double seconds() const { return static_cast<double>(get(nanoseconds_)) * 1e-9; }

 private:
  using Counter = std::atomic<int64_t>;
  static constexpr int64_t kRunsPerReview = 1024;

  static int64_t get(const Counter& counter) { return counter.load(std::memory_order_relaxed); }
  static void put(Counter& counter, int64_t value) { counter.store(value, std::memory_order_relaxed); }
  static int64_t exact_time();
  int64_t now() const { return short_.load(std::memory_order_relaxed) ? get(coarse_time) : exact_time(); }
  void review();

  static inline Counter coarse_time = 0;
  Counter started_ = 0;
  Counter nanoseconds_ = 0;
  Counter runs_ = 0;
  std::atomic<bool> short_ = false;
};

}  // namespace clocl::support
