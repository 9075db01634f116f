#include "offloader/driver/held_program.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "offloader/launch/tuning.h"

namespace clocl::driver {
namespace {

constexpr int kPollMilliseconds = 20;

std::filesystem::path new_pipe(const std::filesystem::path& path) {
  if (mkfifo(path.c_str(), 0600) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make the pipe " + path.string());
  }
  return path;
}

}  // namespace

// With both ends of each pipe open here, neither side waits to open one, and a write raises no SIGPIPE.
HeldProgram::HeldProgram(const Runner& runner, RunRequest request, const Stops& stops, std::filesystem::path folder)
    : folder_(std::move(folder)),
      requests_(new_pipe(folder_.path() / launch::tuning::kRequestPipe), O_RDWR),
      replies_(new_pipe(folder_.path() / launch::tuning::kReplyPipe), O_RDWR) {
  std::string lines;
  for (const auto& [id, run] : stops) lines += fmt::format("{} {}\n", id, run);
  process::write_file(folder_.path() / launch::tuning::kStopsFile, lines);
  request.tuning_folder = folder_.path();
  request.stop = stop_.get_token();
  running_ = std::async(std::launch::async, [&runner, request] { return runner.run(request); });
}

void HeldProgram::send(const std::string& request) const {
  const std::string line = request + "\n";
  if (write(requests_.get(), line.data(), line.size()) != std::ssize(line)) {
    throw std::system_error(errno, std::generic_category(), "cannot write to the program that is being tuned");
  }
}

std::optional<std::string> HeldProgram::receive(double seconds) {
  const process::Stopwatch watch;
  size_t end = 0;
  while ((end = received_.find('\n')) == std::string::npos) {
    process::throw_if_interrupted();
    if (pollfd pipe{replies_.get(), POLLIN}; poll(&pipe, 1, kPollMilliseconds) > 0) {
      std::array<char, 4096> bytes{};
      received_.append(bytes.data(), std::max<ssize_t>(read(replies_.get(), bytes.data(), bytes.size()), 0));
    } else if (watch.seconds() > seconds || running_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
      return std::nullopt;
    }
  }
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return line;
}

}  // namespace clocl::driver
