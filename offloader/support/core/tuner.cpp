#include "offloader/support/core/tuner.h"

#include <sysexits.h>
#include <unistd.h>

#include <cmath>
#include <sstream>

#include "offloader/launch/tuning.h"
#include "offloader/support/core/thread.h"

namespace clocl::support {
namespace {

namespace tuning = launch::tuning;

constexpr int64_t kFirstBreadth = 8;
constexpr double kSecondsPerPass = 0.015;
constexpr double kSecondsPerRoutine = 0.04;
constexpr double kMostLaunchesPerPass = 2048;
constexpr int kMostPasses = 4;

std::string text_of(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

int loop_depth(const std::vector<launch::Step>& steps) {
  int depth = 0;
  for (const launch::Step& step : steps) {
    depth = std::max(depth, loop_depth(step.body) + (step.kind == launch::Step::Kind::Loop ? 1 : 0));
  }
  return depth;
}

// Skipped iterations leave wrong data, which must not steer an address.
bool can_skip_iterations(const launch::Routine& routine) {
  return routine.fault_cell < 0 &&
         std::ranges::all_of(routine.arrays, [](const launch::ArrayUse& use) { return use.touched.has_value(); });
}

// Noise only ever adds time.
void keep_least(LaunchTimer::Estimate& least, const LaunchTimer::Estimate& another) {
  least.seconds = std::min(least.seconds, another.seconds);
  for (const auto& [kernel, seconds] : another.kernels) {
    double& known = least.kernels.try_emplace(kernel, seconds).first->second;
    known = std::min(known, seconds);
  }
}

}  // namespace

Tuner::Tuner(std::filesystem::path folder, const Environment& environment, const Startup& startup)
    : folder_(std::move(folder)), environment_(environment), startup_(startup) {
  std::ifstream stops(folder_ / tuning::kStopsFile);
  for (std::string id; stops >> id;) stops >> runs_to_go_[id];
}

void Tuner::visit(Nest& nest, const Cell* values, const volatile void* const* addresses,
                  std::span<const Probe> probes) {
  const auto stop = runs_to_go_.find(nest.id());
  if (stop == runs_to_go_.end() || --stop->second != 0 || nest.device() == nullptr || !connect()) return;
  startup_.wait();
  try {
    replies_ << tuning::kAt << ' ' << nest.id() << '\n' << std::flush;
    serve(*nest.device(), {{values, nest.placed().routine.inputs.size()}, addresses, probes});
  } catch (const std::exception& error) {
    say(error.what());
    _exit(EX_SOFTWARE);
  }
}

// A script may start the program several times. The process that removes the stops is the one that serves.
bool Tuner::connect() {
  if (std::error_code taken; !requests_.is_open() && std::filesystem::remove(folder_ / tuning::kStopsFile, taken)) {
    requests_.open(folder_ / tuning::kRequestPipe);
    replies_.open(folder_ / tuning::kReplyPipe);
  }
  return requests_.is_open();
}

void Tuner::serve(Device& device, const Call& call) {
  for (std::string request, name; requests_ >> request;) {
    if (request == tuning::kGo) return;
    requests_ >> name;
    if (request == tuning::kBuild) {
      build(device, name);
      replies_ << tuning::kBuilt;
    } else {
      int64_t limit = 0;
      requests_ >> limit;
      replies_ << answer(device, name, call, 1e-9 * static_cast<double>(limit));
    }
    replies_ << '\n' << std::flush;
  }
  throw std::runtime_error("the search that tunes this program has ended");
}

void Tuner::build(Device& device, const std::string& file) {
  std::vector<std::thread> builders;
  for (auto& [name, placed] : launch::placement_from_json(text_of(folder_ / file)).nests) {
    placed.routine.source = text_of(folder_ / placed.source_file);
    Nest& routine = routines_.try_emplace(name, name, std::move(placed), environment_).first->second;
    if (!routine.claim_build()) continue;
    builders.push_back(start_thread([&device, &routine, &error = build_errors_[name]] {
      try {
        routine.set_program(std::make_unique<Program>(device, routine.placed().routine));
      } catch (const std::exception& failure) {
        error = failure.what();
      }
    }));
  }
  for (std::thread& builder : builders) builder.join();
}

std::string Tuner::answer(Device& device, const std::string& name, const Call& call, double limit) {
  const auto nanoseconds = [](double seconds) { return " " + std::to_string(std::llround(1e9 * seconds)); };
  try {
    if (const std::string& error = build_errors_.at(name); !error.empty()) throw std::runtime_error(error);
    const LaunchTimer::Estimate estimate = time(routines_.at(name), call, limit);
    std::string reply = tuning::kTimed + nanoseconds(estimate.seconds);
    for (const auto& [kernel, seconds] : estimate.kernels) reply += " " + kernel + nanoseconds(seconds);
    return reply;
  } catch (const std::runtime_error& error) {
    device.finish();
    if (device.lost_commands()) throw;
    std::string reason = error.what();
    std::ranges::replace(reason, '\n', ' ');
    return std::string(tuning::kFailed) + " " + reason;
  }
}

// A small sample first. Unless that is behind, a sample that is large enough for the clock, a few times.
LaunchTimer::Estimate Tuner::time(Nest& routine, const Call& call, double limit) {
  const launch::Routine& steps = routine.placed().routine;
  int64_t breadth = can_skip_iterations(steps) ? kFirstBreadth : INT64_MAX;
  bool skipped_any = false;
  const auto pass = [&] {
    LaunchTimer timer(routine.device()->api(), breadth);
    std::vector<Cell> values(call.values.begin(), call.values.end());
    if (const Refusal refusal = routine.rehearse(values.data(), call.addresses, call.probes, timer)) {
      throw std::runtime_error(describe(refusal, steps));
    }
    skipped_any = timer.skipped_any();
    return timer.estimate();
  };
  LaunchTimer::Estimate least = pass();
  if (least.seconds > limit && least.sampled_seconds > kSecondsPerPass / 4) return least;
  const double growth = std::min(kSecondsPerPass / least.sampled_seconds,
                                 kMostLaunchesPerPass / static_cast<double>(least.sampled_launches + 1));
  if (skipped_any && growth > 2) {
    breadth = std::llround(kFirstBreadth * std::pow(growth, 1.0 / loop_depth(steps.steps)));
    least = pass();
  }
  for (int passes = 1; passes < kMostPasses && passes * least.sampled_seconds < kSecondsPerRoutine; ++passes) {
    if (passes > 1 && least.seconds > limit) break;
    keep_least(least, pass());
  }
  return least;
}

}  // namespace clocl::support
