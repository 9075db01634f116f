// When a router looks for MPI's messages, since MPI has no wait that sleeps.
//
// It naps for a share of the time since anything last happened, which bounds both the delay that it adds and the
// processor time that it takes. But each wake-up interrupts a kernel on the same core. So its own naps are long, and a
// thread that runs only on a free core cuts them short.
#pragma once

#include <atomic>
#include <chrono>

#include "devices/mpi/descriptor.h"

namespace clocl::devices::mpi {

// Its thread never ends, so it must never be destroyed.
class Pacer {
 public:
  Pacer();

  std::chrono::nanoseconds longest_nap() const;
  // Readable when a nap should end, until it is taken.
  int tick() const { return tick_.get(); }
  void take_tick();
  void note_activity();

 private:
  using Clock = std::chrono::steady_clock;

  std::chrono::nanoseconds quiet_time() const { return Clock::now() - last_activity_.load(); }
  void keep_ticking();
  void sleep_until_tick();

  Descriptor tick_, rousing_;
  std::atomic<Clock::time_point> last_activity_ = Clock::now();
};

}  // namespace clocl::devices::mpi
