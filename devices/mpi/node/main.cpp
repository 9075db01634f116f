// clocl-node-MPI RANKS COMMAND...: what clocl-run becomes on each rank of a job. Rank 0 runs COMMAND.
#include <sys/resource.h>

#include <csignal>
#include <random>

#include "devices/mpi/keeper.h"
#include "devices/mpi/node/router.h"

namespace {

using namespace clocl::devices::mpi;

std::string random_socket_name() {
  std::random_device random;
  return fmt::format("clocl-{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

// Each large parcel that waits here or in a worker is a file.
void allow_many_files() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

// MPI's hwloc would list the OpenCL devices, and so make the router a program of clocl's: it would open every driver,
// and replace the program's trace with its own.
void start_mpi() {
  constexpr const char* kName = "HWLOC_COMPONENTS";
  const char* const value = std::getenv(kName);
  const std::string users = value != nullptr ? value : "";
  setenv(kName, ("-opencl," + users).c_str(), 1);
  MPI_Init(nullptr, nullptr);
  value != nullptr ? setenv(kName, users.c_str(), 1) : unsetenv(kName);
}

int run_rank(Node ranks, char** command) {
  const std::string socket_name = random_socket_name();
  Keeper keeper(command, socket_name);
  allow_many_files();
  // Launchers pass these on to every process, but they are meant for the command.
  for (const int signal : {SIGUSR1, SIGUSR2}) std::signal(signal, SIG_IGN);

  Pacer pacer;
  start_mpi();
  // Never destroyed: after a failure its buffers may still be MPI's.
  Router& router = *new Router(std::filesystem::canonical("/proc/self/exe").replace_filename("clocl-worker"), pacer);
  clocl::require(router.size() == ranks, CL_INVALID_VALUE,
                 "the launcher started {} ranks, but " CLOCL_MPI_NAME " sees {}; set CLOCL_MPI to the launcher's MPI",
                 ranks, router.size());
  int status = 0;
  if (router.rank() == kProgramNode) {
    const Descriptor listener = listen_at(socket_name);
    keeper.start_command();
    router.lead(listener, keeper.descriptor());
    status = keeper.dismiss();
  } else {
    keeper.dismiss();
    router.follow();
  }
  MPI_Finalize();
  return status;
}

}  // namespace

int main(int count, char** arguments) try {
  clocl::require(count > 2, CL_INVALID_VALUE, "{} is for clocl-run to start", arguments[0]);
  return run_rank(std::atoi(arguments[1]), arguments + 2);
} catch (const std::exception& error) {
  std::fprintf(stderr, "clocl-run: %s\n", error.what());
  int started = 0;
  MPI_Initialized(&started);
  if (started) MPI_Abort(MPI_COMM_WORLD, 1);
  return 1;
}
