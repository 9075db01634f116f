#pragma once

#include <pthread.h>

#include <csignal>
#include <functional>
#include <system_error>
#include <thread>

namespace clocl::devices {

// Starts a detached thread that takes none of the host program's signals. Returns false if the system refuses.
inline bool start_background_thread(const char* name, std::function<void()> body) {
  sigset_t blocked, previous;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  bool started = true;
  try {
    std::thread([name, body = std::move(body)] {
      pthread_setname_np(pthread_self(), name);
      body();
    }).detach();
  } catch (const std::system_error&) {
    started = false;
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return started;
}

}  // namespace clocl::devices
