#include "offloader/driver/tuning.h"

#include <algorithm>

#include "icd/client/connection.h"
#include "offloader/driver/exploration.h"
#include "offloader/driver/finals.h"
#include "offloader/driver/fixed_plans.h"

namespace clocl::driver {
namespace {

constexpr const char* kProfileKey = "profile";
constexpr size_t kMostNestsInEarlyCheck = 40;

// All that a measurement depends on besides its placement. Input files count through the results that they lead to.
std::string experiment_of(Session& session, const Baseline& baseline) {
  const Options& options = session.options;
  process::Digest digest;
  digest.add(process::MappedFile(session.builder.original()).bytes()).add(baseline.digest);
  if (std::filesystem::is_regular_file(options.input)) digest.add(process::MappedFile(options.input).bytes());
  for (const std::string& argument : options.arguments) digest.add(argument);
  for (const Device& device : session.devices) digest.add(device.name.name).add(device.driver);
  for (const char* part : {"bin/clocl-offload", "lib/libclocl.so", "lib/libclocl-offload.so"}) {
    const auto written = std::filesystem::last_write_time(client::install_prefix() / part);
    digest.add(std::to_string(written.time_since_epoch().count()));
  }
  digest.add(options.run_command).add(options.metric).add(options.compiler.only_function);
  digest.add(fmt::format("{} {} {} {} {}", options.maximize, options.compiler.strict_fp,
                         options.tolerance.rtol.value_or(-1), options.tolerance.atol.value_or(-1),
                         process::usable_cores()));
  return digest.text();
}

// A stored profile comes before a new one: the same profile leads the search through the same trials.
search::Measurement take_profile(Lab& lab, std::optional<Run> run) {
  if (const auto stored = lab.store.find(kProfileKey)) {
    lab.session.progress("resuming with the measurements of an earlier run");
    return *stored;
  }
  if (!run || !run->exited()) {
    lab.session.progress("profiling");
    const double limit = std::max(lab.session.options.timeout_seconds, 10 * lab.baseline.seconds());
    run = lab.runner.run({lab.executable, RunRequest::Purpose::Profile, nullptr, limit});
  }
  if (run->exited() && !run->statistics && !lab.session.options.run_command.empty()) {
    throw frontends::InputError(
        "the --run command did not start the program that clocl-offload built\n"
        "Name it as {} in the command, or as \"$CLOCL_PROGRAM\" in a script.");
  }
  search::Measurement profile = outcome_of(*run);
  if (profile.status == search::Measurement::Status::Good) lab.store.save(kProfileKey, profile);
  return profile;
}

void report_profile(Session& session, Profile& profile) {
  for (const size_t nest : session.subject.nests()) {
    report::Loop& loop = session.report.loops[nest];
    loop.statistics = profile.nests[loop.id];
    if (!loop.share) loop.share = std::min(1.0, loop.statistics.host_seconds / profile.seconds);
  }
}

// A program that fails before it reaches any nest most likely wants arguments or input.
void review_exit_status(Session& session, const Baseline& baseline, const Profile& profile) {
  if (baseline.run.results.exit.succeeded()) return;
  if (std::ranges::none_of(profile.nests, [](const auto& nest) { return nest.second.host_runs > 0; })) {
    throw frontends::InputError(fmt::format(
        "the original program {}\nIts arguments go after --, and its standard input comes from --stdin FILE.",
        baseline.run.last_words()));
  }
  session.report.notes.push_back(fmt::format("The original {}.", baseline.run.results.exit.describe()));
}

}  // namespace

Delivery find_fastest(Session& session) {
  session.report.search = {.seed = session.options.search.seed, .budget_seconds = session.options.budget_seconds};
  const Runner runner(session.options, session.folder);
  if (session.subject.nests().empty()) {
    session.progress("no loop can be offloaded; looking for where the time goes");
    const Baseline baseline = measure_baseline(session, runner, {});
    review_exit_status(session, baseline, {});
    return original_because(session, kNoCandidate);
  }
  session.progress("building the original, and a version with {}",
                   report::count_of(std::ssize(session.subject.nests()), "candidate nest"));
  session.builder.original();
  const std::filesystem::path executable = session.builder.patched(session.patch_for_trials());

  // The profile and the first check take as long as the original each. Kernels on a CPU would disturb its timing.
  using enum RunRequest::Purpose;
  std::optional<Run> profile_run, early_check;
  std::vector<Errand> errands = {[&](std::stop_token stop) {
    profile_run = runner.run({executable, Profile, nullptr, process::kNoLimit, std::move(stop)});
  }};
  const Device& first = session.devices[0];
  const search::Plan everything = first.target.is_cpu ? search::Plan{} : plan_everything(session, first, false);
  std::optional<Placed> placed;
  if (!everything.nests.empty() && everything.nests.size() <= kMostNestsInEarlyCheck) {
    placed = session.placer.place(everything);
    errands.emplace_back([&](std::stop_token stop) {
      early_check = runner.run({executable, Check, &*placed, process::kNoLimit, std::move(stop)});
    });
  }
  const Baseline baseline = measure_baseline(session, runner, std::move(errands));

  search::Store store(session.folder.measurements(), experiment_of(session, baseline));
  Lab lab{session, runner, baseline, store, executable};
  const search::Measurement profiled = take_profile(lab, std::move(profile_run));
  if (profiled.status != search::Measurement::Status::Good) {
    return original_because(session, "its run with timers left no profile: " + profiled.detail);
  }
  driver::Profile profile{statistics_of(profiled).nests, profiled.seconds};
  report_profile(session, profile);
  review_exit_status(session, baseline, profile);
  if (early_check) lab.inspector.adopt(everything, *early_check);

  const std::optional<std::string> hopeless = explore(lab, profile);
  return hopeless ? original_because(session, *hopeless) : hold_finals(lab);
}

}  // namespace clocl::driver
