// Runs of a long program that are not timed, beside one that has to be waited for anyway.
#pragma once

#include <functional>
#include <future>
#include <stop_token>
#include <vector>

namespace clocl::driver {

// It can be done later if it is not done now.
using Errand = std::function<void(std::stop_token)>;

// Errands on threads of their own. They are stopped when this goes.
class Crowd {
 public:
  ~Crowd() { stop_.request_stop(); }

  void start(const Errand& errand) { running_.push_back(std::async(std::launch::async, errand, stop_.get_token())); }
  size_t size() const { return running_.size(); }

  // Waits about as long as it would take to do an errand again. Rethrows what any has thrown.
  void finish(double original_seconds) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(original_seconds + 5);
    for (const std::future<void>& errand : running_) errand.wait_until(deadline);
    stop_.request_stop();
    for (std::future<void>& errand : running_) errand.get();
  }

 private:
  std::stop_source stop_;
  std::vector<std::future<void>> running_;
};

}  // namespace clocl::driver
