#include "offloader/support/core/launch_timer.h"

#include <algorithm>
#include <set>
#include <utility>

namespace clocl::support {
namespace {

constexpr int64_t kMostBursts = 16;
constexpr double kLongestPause = 1e-3;  // anything longer is the machine's doing
constexpr double kUsualPause = 5e-6;

}  // namespace

LaunchTimer::~LaunchTimer() {
  for (const Launch& launch : launches_) {
    if (launch.event != nullptr) api_->clReleaseEvent(launch.event);
  }
}

void LaunchTimer::sample(int64_t first, int64_t limit, const std::function<void(int64_t)>& iteration) {
  const int64_t count = limit - first;
  if (count <= breadth_) {
    for (int64_t index = first; index < limit; ++index) iteration(index);
    return;
  }
  skipped_any_ = true;
  const int64_t bursts = std::clamp<int64_t>(breadth_ / 2, 1, kMostBursts);
  const int64_t length = breadth_ / bursts;
  const double outer_weight = weight_;
  for (int64_t burst = 0; burst < bursts; ++burst) {
    const int64_t begin = first + count * burst / bursts;
    const int64_t share = first + count * (burst + 1) / bursts - begin;
    weight_ = outer_weight * static_cast<double>(share) / static_cast<double>(length);
    for (int64_t step = 0; step < length; ++step) iteration(begin + (share - length) / 2 + step);
  }
  weight_ = outer_weight;
}

cl_event* LaunchTimer::next_event(const std::string& kernel) {
  launches_.push_back({&kernel, weight_});
  return &launches_.back().event;
}

LaunchTimer::Estimate LaunchTimer::estimate() const {
  const auto read = [&](const Launch& launch, cl_profiling_info name) {
    cl_ulong time = 0;
    client::Connection::check(api_->clGetEventProfilingInfo(launch.event, name, sizeof time, &time, nullptr),
                              "clGetEventProfilingInfo");
    return static_cast<int64_t>(time);
  };
  Estimate estimate{.sampled_launches = launches_.size()};
  std::set<const std::string*> launched;
  double all_launches = 0, pause_seconds = kUsualPause, pauses = 1;
  int64_t end = 0;
  for (const Launch& launch : launches_) {
    const int64_t start = read(launch, CL_PROFILING_COMMAND_START);
    const int64_t previous_end = std::exchange(end, read(launch, CL_PROFILING_COMMAND_END));
    const double seconds = 1e-9 * static_cast<double>(end - start);
    estimate.kernels[*launch.kernel] += launch.weight * seconds;
    estimate.seconds += launch.weight * seconds;
    estimate.sampled_seconds += seconds;
    all_launches += launch.weight;
    // A driver may compile a kernel at its first launch.
    if (launched.insert(launch.kernel).second) continue;
    pause_seconds += std::min(1e-9 * static_cast<double>(start - previous_end), kLongestPause);
    ++pauses;
  }
  const double pause = std::max(pause_seconds / pauses, 0.0);
  estimate.seconds += all_launches * pause;
  estimate.sampled_seconds += static_cast<double>(launches_.size()) * pause;
  return estimate;
}

}  // namespace clocl::support
