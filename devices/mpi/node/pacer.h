// When a router looks for MPI's messages, since MPI has no wait that sleeps.
//
// It naps for a share of the time since anything last happened, which bounds both the delay that it adds and the
// processor time that it takes. But each wake-up interrupts a kernel on the same core. So its own naps are long, and a
// process that runs only on a free core cuts them short. A thread would not do: even to die it has to run, so on busy
// cores it would hold up the rank's end for seconds.
#pragma once

#include <atomic>
#include <chrono>

#include "devices/mpi/shared_memory.h"

namespace clocl::devices::mpi {

// It forks, so it must be made before MPI starts.
class Pacer {
 public:
  Pacer();
  Pacer(const Pacer&) = delete;
  ~Pacer();

  std::chrono::nanoseconds longest_nap() const;
  // Readable when a nap should end, until it is taken.
  int tick() const { return tick_.get(); }
  void take_tick();
  void note_activity();

 private:
  using Clock = std::chrono::steady_clock;
  using SharedTime = std::atomic<Clock::time_point>;
  static_assert(SharedTime::is_always_lock_free);

  std::chrono::nanoseconds quiet_time() const { return Clock::now() - last_activity_->load(); }
  void part_from(pid_t router) const;
  [[noreturn]] void keep_ticking();
  void sleep_until_tick();

  Descriptor tick_, rousing_;
  Mapping page_;               // Both processes see it.
  SharedTime* last_activity_;  // In that page.
  pid_t process_;              // Negative if the system has refused it.
};

}  // namespace clocl::devices::mpi
