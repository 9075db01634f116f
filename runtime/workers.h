// The runtime's threads. None exists until there is work for it, and the fast path has none.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace clocl::runtime {

class Workers {
 public:
  static Workers& commands();   // Issue held commands and move their data.
  static Workers& watchers();   // Wait on devices.
  static Workers& callbacks();  // One thread, so the application's callbacks run in order and under no lock.

  // May be called under any lock. The task must not throw.
  void post(std::function<void()> task);

 private:
  Workers(const char* name, size_t limit) : name_(name), limit_(limit) {}
  void serve();

  const char* name_;
  size_t limit_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> tasks_;
  size_t threads_ = 0;
  size_t idle_ = 0;
};

}  // namespace clocl::runtime
