#include "devices/mpi/node/pacer.h"

#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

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
constexpr nanoseconds kLongestWaitForEnd = 100ms;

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
  void* const page = mmap(nullptr, sizeof(SharedTime), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  checked(page == MAP_FAILED ? -1 : 0, "mmap");
  page_ = Mapping(static_cast<std::byte*>(page), {sizeof(SharedTime)});
  last_activity_ = new (page) SharedTime(Clock::now());
  const pid_t router = getpid();
  const SignalsBlocked blocked;
  process_ = fork();
  if (process_ != 0) return;
  part_from(router);
  keep_ticking();
}

// On busy cores, the process is left to die when its turn comes.
Pacer::~Pacer() {
  if (process_ < 0) return;
  kill(process_, SIGKILL);
  const auto deadline = Clock::now() + kLongestWaitForEnd;
  while (waitpid(process_, nullptr, WNOHANG) == 0 && Clock::now() < deadline) std::this_thread::sleep_for(1ms);
}

// It keeps only the two events, since the launcher and the keeper wait for the ends of the router's files.
void Pacer::part_from(pid_t router) const {
  prctl(PR_SET_NAME, "clocl-pacer");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != router) _exit(0);
  const int last = std::max(tick_.get(), rousing_.get());
  for (int file = 0; file < last; ++file) {
    if (file != tick_.get() && file != rousing_.get()) close(file);
  }
  closefrom(last + 1);
}

nanoseconds Pacer::longest_nap() const {
  return std::clamp(quiet_time() / kNapsPerQuietTime, kShortestNap, kLongestNap);
}

void Pacer::take_tick() { clear(tick_); }

void Pacer::note_activity() {
  const bool ticks_slowly = quiet_time() > kShortestTick * kTicksPerQuietTime;
  *last_activity_ = Clock::now();
  if (ticks_slowly) eventfd_write(rousing_.get(), 1);
}

void Pacer::keep_ticking() {
  const sched_param none{};
  const bool gives_way = sched_setscheduler(0, SCHED_IDLE, &none) == 0;
  for (;;) {
    const bool spins = gives_way && quiet_time() < kLongestSpin;
    spins ? spin_for(kShortestTick) : sleep_until_tick();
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
