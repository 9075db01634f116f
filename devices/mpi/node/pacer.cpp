#include "devices/mpi/node/pacer.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>

#include "devices/background_thread.h"

namespace clocl::devices::mpi {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

constexpr int kNapsPerQuietTime = 4, kTicksPerQuietTime = 32;
constexpr nanoseconds kShortestNap = 500us, kLongestNap = 10ms, kShortestTick = 20us;
// A core that halts between two steps starts the next more slowly, above all in a virtual machine.
constexpr nanoseconds kLongestSpin = 10ms;

Descriptor new_event() { return Descriptor(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")); }

void clear(const Descriptor& event) {
  eventfd_t count = 0;
  eventfd_read(event.get(), &count);
}

void spin_for(nanoseconds time) {
  const auto end = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

}  // namespace

Pacer::Pacer() : tick_(new_event()), rousing_(new_event()) {
  start_background_thread("clocl-pacer", [this] { keep_ticking(); });
}

nanoseconds Pacer::longest_nap() const {
  return std::clamp(quiet_time() / kNapsPerQuietTime, kShortestNap, kLongestNap);
}

void Pacer::take_tick() { clear(tick_); }

void Pacer::note_activity() {
  const bool ticks_slowly = quiet_time() > kShortestTick * kTicksPerQuietTime;
  last_activity_ = Clock::now();
  if (ticks_slowly) eventfd_write(rousing_.get(), 1);
}

// It holds no lock, since it may be kept waiting for long.
void Pacer::keep_ticking() {
  const sched_param none{};
  const bool gives_way = pthread_setschedparam(pthread_self(), SCHED_IDLE, &none) == 0;
  for (;;) {
    gives_way&& quiet_time() < kLongestSpin ? spin_for(kShortestTick) : sleep_until_tick();
    eventfd_write(tick_.get(), 1);
  }
}

// After a long silence it leaves the router to its own naps.
void Pacer::sleep_until_tick() {
  const nanoseconds pause = std::max(quiet_time() / kTicksPerQuietTime, kShortestTick);
  const timespec timeout{0, pause.count()};
  pollfd roused{rousing_.get(), POLLIN, 0};
  if (ppoll(&roused, 1, pause < kLongestNap ? &timeout : nullptr, nullptr) > 0) clear(rousing_);
}

}  // namespace clocl::devices::mpi
