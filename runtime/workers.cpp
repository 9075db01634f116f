#include "runtime/workers.h"

#include "devices/background_thread.h"

namespace clocl::runtime {

Workers& Workers::commands() {
  static auto* const instance = new Workers("clocl-command", 32);
  return *instance;
}

Workers& Workers::watchers() {
  static auto* const instance = new Workers("clocl-watcher", SIZE_MAX);
  return *instance;
}

Workers& Workers::callbacks() {
  static auto* const instance = new Workers("clocl-callback", 1);
  return *instance;
}

void Workers::post(std::function<void()> task) {
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    const bool short_handed = tasks_.size() > idle_ && threads_ < limit_;
    if (short_handed && devices::start_background_thread(name_, [this] { serve(); })) {
      ++threads_;
      ++idle_;
    }
  }
  posted_.notify_one();
}

void Workers::serve() {
  constexpr std::chrono::seconds kPatience{5};
  std::unique_lock lock(mutex_);
  while (posted_.wait_for(lock, kPatience, [this] { return !tasks_.empty(); })) {
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    --idle_;
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
    ++idle_;
  }
  --idle_;
  --threads_;
}

}  // namespace clocl::runtime
