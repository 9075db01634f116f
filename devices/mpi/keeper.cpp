#include "devices/mpi/keeper.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <optional>

#include "devices/mpi/channel.h"
#include "devices/parent_process.h"

namespace clocl::devices::mpi {
namespace {

constexpr std::chrono::milliseconds kGrace{1000};  // For a command that has been told to end.

int shell_status(int status) { return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status); }

// The orphans of each child become children in turn.
void end_descendants() {
  while (waitpid(-1, nullptr, WNOHANG) >= 0) {
    std::error_code unreadable;
    bool killed = false;
    for (const auto& entry : std::filesystem::directory_iterator("/proc", unreadable)) {
      const pid_t process = std::atoi(entry.path().filename().c_str());
      if (process > 0 && parent_of(entry) == getpid()) killed |= kill(process, SIGKILL) == 0;
    }
    if (!killed) return;
    wait(nullptr);
  }
}

// The command's status, unless it outlasts its owner by too long.
std::optional<int> await_command(pid_t command, const Descriptor& line, const Descriptor& signals) {
  using Clock = std::chrono::steady_clock;
  std::optional<Clock::time_point> deadline;
  while (!deadline || Clock::now() < *deadline) {
    pollfd waits[] = {{signals.get(), POLLIN, 0}, {line.get(), POLLIN, 0}};
    poll(waits, deadline ? 1 : 2, deadline ? kGrace.count() / 10 : -1);
    for (signalfd_siginfo signal; read(signals.get(), &signal, sizeof signal) > 0;) continue;
    int status = 0;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == command) return status;
    }
    if (waits[1].revents == 0) continue;
    kill(command, SIGTERM);
    deadline = Clock::now() + kGrace;
  }
  return std::nullopt;
}

int keep(char** command, const std::string& socket_name, const Descriptor& line) {
  char go = 0;
  if (TEMP_FAILURE_RETRY(read(line.get(), &go, 1)) != 1) return 0;
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t watched, original;
  sigemptyset(&watched);
  for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) sigaddset(&watched, signal);
  sigaddset(&watched, SIGPIPE);  // The launcher, which reads the errors, may leave first.
  sigprocmask(SIG_BLOCK, &watched, &original);
  const Descriptor signals(checked(signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd"));

  const pid_t child = checked(fork(), "fork");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &original, nullptr);
    // Without a socket, clocl-run would take the launcher's variables for its own.
    socket_name.empty() ? setenv("CLOCL_MPI", "0", 1) : setenv(kSocketVariable, socket_name.c_str(), 1);
    checked(execv(command[0], command), command[0]);
  }
  setpgid(0, 0);  // Launchers end a rank by killing its process group, in which the command stays.
  const std::optional<int> status = await_command(child, line, signals);
  if (status && WIFSIGNALED(*status))
    std::fprintf(stderr, "clocl-run: the command %s\n", describe_end(*status).c_str());
  end_descendants();
  return status ? shell_status(*status) : 128 + SIGKILL;
}

}  // namespace

std::string describe_end(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

Keeper::Keeper(char** command, const std::string& socket_name) {
  int ends[2];
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), "socketpair");
  line_ = Descriptor(ends[0]);
  const Descriptor other_end(ends[1]);
  process_ = checked(fork(), "fork");
  if (process_ != 0) return;
  line_ = Descriptor();
  try {
    _exit(keep(command, socket_name, other_end));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "clocl-run: %s\n", error.what());
    _exit(1);
  }
}

void Keeper::start_command() { checked(send(line_.get(), "!", 1, MSG_NOSIGNAL), "cannot start the command"); }

int Keeper::dismiss() {
  line_ = Descriptor();
  int status = 0;
  checked(TEMP_FAILURE_RETRY(waitpid(process_, &status, 0)), "waitpid");
  return shell_status(status);
}

}  // namespace clocl::devices::mpi
