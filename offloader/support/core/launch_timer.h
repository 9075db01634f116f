// Estimates how long a routine's kernels take from a sample of its launches.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "icd/client/connection.h"

namespace clocl::support {

// For one run of a routine, on a queue that profiles.
class LaunchTimer {
 public:
  struct Estimate {
    double seconds = 0;                     // of the whole run, with the pauses between launches
    std::map<std::string, double> kernels;  // by name
    double sampled_seconds = 0;             // of the launches that did happen
    size_t sampled_launches = 0;
  };

  // Each host loop does about `breadth` of its iterations.
  LaunchTimer(const client::Connection& api, int64_t breadth) : api_(api), breadth_(breadth) {}
  LaunchTimer(const LaunchTimer&) = delete;
  ~LaunchTimer();

  // Calls `iteration` in short bursts that are spread evenly over the range, since iterations may shrink or grow.
  void sample(int64_t first, int64_t limit, const std::function<void(int64_t)>& iteration);
  // Where the event of the next launch is to be put. `kernel` must outlive the object.
  cl_event* next_event(const std::string& kernel);

  bool skipped_any() const { return skipped_any_; }
  // Once the queue has finished. Throws client::Error.
  Estimate estimate() const;

 private:
  struct Launch {
    const std::string* kernel;
    double weight;  // how many launches it stands for
    cl_event event = nullptr;
  };

  const client::Connection& api_;
  int64_t breadth_;
  double weight_ = 1;
  bool skipped_any_ = false;
  std::vector<Launch> launches_;
};

}  // namespace clocl::support
