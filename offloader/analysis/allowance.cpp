#include "offloader/analysis/allowance.h"

#include <isl/ctx.h>
#include <pthread.h>

#include <condition_variable>
#include <ctime>

#include "offloader/analysis/polynomial.h"

namespace clocl::analysis {
namespace {

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace

Allowance::Allowance(Affine& affine) : affine_(affine) {
  isl_ctx* const context = affine.context().get();
  isl_ctx_reset_operations(context);
  isl_ctx_set_max_operations(context, kOperations);
  clockid_t clock = CLOCK_MONOTONIC;
  pthread_getcpuclockid(pthread_self(), &clock);
  watchdog_ = std::jthread([context, clock, end = seconds_on(clock) + kSeconds](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!never.wait_for(lock, stop, std::chrono::milliseconds(250), [&] { return stop.stop_requested(); })) {
      if (seconds_on(clock) > end) isl_ctx_abort(context);
    }
  });
}

Allowance::~Allowance() {
  watchdog_ = {};
  isl_ctx* const context = affine_.context().get();
  isl_ctx_resume(context);
  isl_ctx_reset_error(context);
  isl_ctx_set_max_operations(context, 0);
  affine_.forget_sets();
}

bool within_allowance(Affine& affine, const std::function<void()>& attempt) {
  try {
    const Allowance allowance(affine);
    attempt();
    return true;
  } catch (const isl::exception&) {
    return false;
  } catch (const TooComplex&) {
    return false;
  }
}

}  // namespace clocl::analysis
