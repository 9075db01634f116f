#include "offloader/driver/workshop.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "offloader/driver/held_program.h"
#include "offloader/driver/identity.h"
#include "offloader/launch/tuning.h"
#include "offloader/search/landscape.h"

namespace clocl::driver {
namespace {

namespace protocol = launch::tuning;

constexpr double kSecondsPerRoutine = 0.4;  // to build and time one, until that has been measured
constexpr double kFewestRoutines = 2;       // that make a stop worth while
constexpr double kShareForArriving = 0.15;  // of the time, spent on getting to a nest's middle run
constexpr double kNegligibleNest = 0.005;   // of the time of the process; with a metric, of the heaviest nest
constexpr double kBehind = 1.5;             // a routine that is so much slower than the best is timed once
constexpr double kFarBehind = 5;            // one that takes so much longer to time is given up
constexpr double kOvertime = 0.1;           // of a nest's share
constexpr double kFinalTimings = 3;
constexpr size_t kMostHints = 2;

// One run of the program after another, for as long as there are stops to make.
class Tour {
 public:
  Tour(Lab& lab, const Placed& placed, double end) : lab_(lab), placed_(placed), end_(end) {}

  HeldProgram::Stops& stops() { return stops_; }
  double seconds_left() const { return end_ - lab_.session.clock.seconds(); }
  // What it would cost to get here again.
  double seconds_to_arrive() const { return seconds_to_arrive_; }

  // The nest that the program has stopped at. Absent if it reaches none in the time that is left.
  std::optional<std::string> next_stop() {
    const process::Stopwatch watch;
    if (program_) {
      program_->send(protocol::kGo);
    } else {
      seconds_to_arrive_ = 0;
      program_.emplace(lab_.runner, RunRequest{.executable = lab_.executable, .placed = &placed_}, stops_,
                       lab_.session.folder.work() / "tuning");
    }
    const std::optional<std::string> reply = receive(process::kNoLimit);
    seconds_to_arrive_ += watch.seconds();
    return reply ? std::optional(reply->substr(reply->find(' ') + 1)) : std::nullopt;
  }

  // After a routine has crashed or hung, a new process goes to the same stop.
  bool hold_at(const std::string& nest) {
    if (program_) return true;
    if (seconds_left() < seconds_to_arrive_ + kSecondsPerRoutine) return false;
    std::optional<std::string> stop = next_stop();
    while (stop && stop != nest) stop = next_stop();
    return stop.has_value();
  }

  bool is_holding() const { return program_.has_value(); }
  const std::filesystem::path& folder() const { return program_->folder(); }

  // Without a reply, the process is ended.
  std::optional<std::string> ask(const std::string& request, double seconds) {
    program_->send(request);
    return receive(seconds);
  }

 private:
  std::optional<std::string> receive(double seconds) {
    std::optional<std::string> reply = program_->receive(std::min(seconds, seconds_left()));
    if (!reply) program_.reset();
    return reply;
  }

  Lab& lab_;
  const Placed& placed_;
  double end_;
  HeldProgram::Stops stops_;
  std::optional<HeldProgram> program_;
  double seconds_to_arrive_ = 0;
};

search::RoutineTime time_in(const std::string& reply) {
  std::istringstream words(reply);
  std::string word;
  double nanoseconds = 0;
  if (!(words >> word >> nanoseconds) || word != protocol::kTimed) return {};
  search::RoutineTime time{1e-9 * nanoseconds};
  while (words >> word >> nanoseconds) {
    if (const std::optional<int> number = kernel_number(word)) time.kernels[*number] += 1e-9 * nanoseconds;
  }
  return time;
}

// The program while it is held at one nest.
class NestBench : public search::Workbench {
 public:
  // It has `seconds`, and gives up once all runs of the nest take less than `negligible`.
  NestBench(Lab& lab, Tour& tour, const Device& device, const TuningJob& job, double seconds, double negligible)
      : lab_(lab),
        tour_(tour),
        device_(device),
        job_(job),
        candidate_(*lab.session.subject.candidate(*lab.session.subject.find_nest(job.nest), job.fixed)),
        seconds_(seconds),
        negligible_(negligible),
        best_timing_seconds_(lab.trials.cutoff_seconds() / kFarBehind) {}

  int64_t failures() const { return failures_; }
  double building_seconds() const { return building_seconds_; }

  search::Identity identify(const schedule::Choices& choices) override {
    process::throw_if_interrupted();
    const auto [known, is_new] = identities_.try_emplace(choices);
    if (is_new) known->second = identity_of(generate(choices));
    return known->second;
  }

  size_t room() override {
    if (routines_ == 0) return 1;
    if (best_seconds_ * static_cast<double>(job_.runs) < negligible_) return 0;
    // The first routine was in the caches.
    const double each = routines_ > 1 ? (watch_.seconds() - first_seconds_) / static_cast<double>(routines_ - 1)
                                      : kSecondsPerRoutine + first_seconds_;
    const double finals = (several_kernels_ && routines_ > 2 ? each : 0) + kFinalTimings * repeat_seconds_;
    const double affordable = std::max(seconds_ - watch_.seconds() - finals, 0.0) / each;
    return std::min(static_cast<size_t>(affordable), batch_size());
  }

  std::vector<search::RoutineTime> measure(const std::vector<schedule::Choices>& routines) override {
    std::vector<search::RoutineTime> times;
    for (std::span rest(routines); !rest.empty(); rest = rest.subspan(1)) {
      if (watch_.seconds() > (1 + kOvertime) * seconds_ || !build(rest)) break;
      const search::RoutineTime time =
          built_.contains(identify(rest[0]).routine) ? run(rest[0]) : search::RoutineTime{};
      if (time.seconds == search::kFailed && tour_.seconds_left() <= 0) break;
      failures_ += time.seconds == search::kFailed ? 1 : 0;
      times.push_back(time);
      if (++routines_ == 1) first_seconds_ = watch_.seconds();
    }
    return times;
  }

 private:
  launch::Routine generate(schedule::Choices choices) const {
    choices.insert(job_.fixed.begin(), job_.fixed.end());
    return candidate_.generate(device_.target, choices);
  }

  // PoCL compiles one program at a time, whatever the number of threads.
  size_t batch_size() const {
    if (device_.target.is_cpu) return 1;
    return std::min<size_t>(process::usable_cores(), lab_.session.options.search.population);
  }

  // Builds all that are new at once. If the process dies of that, it tries the first alone, which may stay unbuilt.
  // False if the program cannot be held any more.
  bool build(std::span<const schedule::Choices> routines) {
    if (!tour_.is_holding()) built_.clear();
    if (!tour_.hold_at(job_.nest)) return false;
    if (built_.contains(identify(routines[0]).routine)) return true;
    const process::Stopwatch watch;
    launch::Placement batch;
    for (const schedule::Choices& choices : routines) {
      const std::string name = identify(choices).routine;
      const launch::PlacedNest& nest = batch.nests[name] = {.source_file = name + ".cl", .routine = generate(choices)};
      launch::validate(nest.routine);
      process::write_file(tour_.folder() / nest.source_file, nest.routine.source);
    }
    process::write_file(tour_.folder() / "batch.json", launch::to_json(batch));
    const bool built = tour_.ask(fmt::format("{} batch.json", protocol::kBuild), seconds_).has_value();
    building_seconds_ += watch.seconds();
    if (!built) {
      built_.clear();
      return routines.size() == 1 || build(routines.first(1));
    }
    for (const auto& [name, nest] : batch.nests) built_.insert(name);
    return true;
  }

  // A kernel cannot be stopped without its process, so a slow one gets at least as long as a new process would take.
  search::RoutineTime run(const schedule::Choices& choices) {
    const search::Identity identity = identify(choices);
    const double compiling = compile_seconds(static_cast<double>(identity.kernels.size()), device_.target.is_cpu);
    const double patience = compiling + std::max(kFarBehind * best_timing_seconds_, tour_.seconds_to_arrive());
    const double limit = std::min(kBehind * best_seconds_, 1e6);
    const process::Stopwatch watch;
    const std::optional<std::string> reply =
        tour_.ask(fmt::format("{} {} {:.0f}", protocol::kTime, identity.routine, 1e9 * limit), patience);
    search::RoutineTime time = time_in(reply.value_or(""));
    if (time.seconds < best_seconds_) {
      best_seconds_ = time.seconds;
      best_timing_seconds_ = watch.seconds();
      repeat_seconds_ = std::min(watch.seconds(), time.seconds + 0.1);
      several_kernels_ = identity.kernels.size() > 1;
    }
    return time;
  }

  Lab& lab_;
  Tour& tour_;
  const Device& device_;
  const TuningJob& job_;
  const compiler::Candidate& candidate_;
  const process::Stopwatch watch_;
  double seconds_;
  double negligible_;
  std::map<schedule::Choices, search::Identity> identities_;
  std::set<std::string> built_;  // in the present process
  size_t routines_ = 0;
  int64_t failures_ = 0;
  double first_seconds_ = 0;
  double building_seconds_ = 0;

  // Of the best routine: a run of it; timing it the first time, and again.
  double best_seconds_ = search::kFailed;
  double best_timing_seconds_;
  double repeat_seconds_ = 0;
  bool several_kernels_ = false;
};

class Workshop {
 public:
  Workshop(Lab& lab, const search::Plan& plan, const Device& device, double seconds)
      : lab_(lab),
        session_(lab.session),
        device_(device),
        placed_(session_.placer.place(plan)),
        tour_(lab, placed_, session_.clock.seconds() + seconds) {}

  Shortlists tune(std::vector<TuningJob> jobs) {
    if (session_.options.landscapes.empty()) std::erase_if(jobs, [&](const TuningJob& job) { return recall(job); });
    keep_affordable(jobs);
    if (jobs.empty()) return shortlists_;
    session_.progress("tuning the kernels of {} on {}", report::count_of(std::ssize(jobs), "nest"), device_.name.name);
    // The middle run is the most typical one, if the program gets there soon enough.
    const double progress = std::min(0.5, kShareForArriving * tour_.seconds_left() / lab_.trials.best_seconds());
    for (const double part : {progress, 0.0}) {
      for (const TuningJob& job : jobs) {
        tour_.stops()[job.nest] = 1 + static_cast<int64_t>(part * static_cast<double>(job.runs - 1));
      }
      while (!jobs.empty() && tour_.seconds_left() > 0) {
        const std::optional<std::string> nest = tour_.next_stop();
        if (!nest) break;
        const auto job = std::ranges::find(jobs, *nest, &TuningJob::nest);
        if (job == jobs.end()) continue;
        tune_nest(*job, share_of(*job, jobs) * tour_.seconds_left());
        tour_.stops().erase(*nest);
        jobs.erase(job);
      }
      if (std::ranges::all_of(tour_.stops(), [](const auto& stop) { return stop.second == 1; })) break;
    }
    for (const TuningJob& job : jobs) {
      if (tour_.seconds_left() > 0) shortlists_[job.nest] = {};
    }
    return shortlists_;
  }

 private:
  // By the square root of the time on the host, which says only roughly how long the kernels take.
  static double share_of(const TuningJob& job, const std::vector<TuningJob>& jobs) {
    double total = 0;
    for (const TuningJob& other : jobs) total += std::sqrt(other.host_seconds);
    return std::sqrt(job.host_seconds) / total;
  }

  void keep_affordable(std::vector<TuningJob>& jobs) const {
    const double seconds = tour_.seconds_left() - lab_.trials.best_seconds();
    std::ranges::stable_sort(jobs, std::greater{}, &TuningJob::host_seconds);
    while (!jobs.empty() && share_of(jobs.back(), jobs) * seconds < kFewestRoutines * kSecondsPerRoutine)
      jobs.pop_back();
  }

  // A search with other means starts afresh.
  std::string key_of(const TuningJob& job) const {
    const search::Settings& settings = session_.options.search;
    return fmt::format("kernels {} {} {} {} {} {} {}", placed_.routines.at(job.nest), session_.options.budget_seconds,
                       settings.seed, settings.population, settings.generations, settings.patience,
                       static_cast<int>(settings.strategy));
  }

  bool recall(const TuningJob& job) {
    const std::optional<search::Measurement> stored = lab_.store.find(key_of(job));
    if (stored) take(job, nlohmann::json::parse(stored->statistics), true);
    return stored.has_value();
  }

  void write_landscape(const TuningJob& job, NestBench& bench) const {
    std::optional<search::Landscape> landscape = search::record_landscape(job.knobs, bench);
    if (!landscape) {
      session_.report.notes.push_back(
          fmt::format("The nest {} has no landscape: its {} settings are more than {}, or need a larger --budget.",
                      job.nest, search::count_settings(job.knobs), search::kMostSettingsInLandscape));
      return;
    }
    landscape->device = device_.name.name;
    const std::filesystem::path& folder = session_.options.landscapes;
    std::filesystem::create_directories(folder);
    process::write_file(folder / fmt::format("{}-{}-{}.json", session_.options.stem, job.nest, device_.name.type),
                        search::to_json(*landscape));
  }

  void tune_nest(const TuningJob& job, double seconds) {
    const process::Stopwatch watch;
    const double whole = session_.options.metric.empty() ? lab_.trials.best_seconds() : heaviest_nest_;
    NestBench bench(lab_, tour_, device_, job, seconds, kNegligibleNest * whole);
    if (!session_.options.landscapes.empty()) write_landscape(job, bench);
    const search::TuningResult result = search::tune_kernels(job.knobs, hints_, session_.options.search, bench);
    if (result.shortlist.empty()) {
      if (result.routines > 0) shortlists_[job.nest] = {};
      return;
    }
    if (hints_.size() == kMostHints) hints_.pop_back();
    hints_.insert(hints_.begin(), result.hint);
    nlohmann::json record = {{"routines", result.routines},
                             {"failures", bench.failures()},
                             {"guess_seconds", result.guess_seconds == search::kFailed ? 0 : result.guess_seconds},
                             {"best_seconds", result.shortlist[0].seconds},
                             {"seconds", watch.seconds()},
                             {"building_seconds", bench.building_seconds()}};
    for (search::TunedRoutine routine : result.shortlist) {
      routine.choices.insert(job.fixed.begin(), job.fixed.end());
      record["shortlist"].push_back(routine.choices);
    }
    lab_.store.save(key_of(job), {.statistics = record.dump()});
    take(job, record, false);
  }

  void take(const TuningJob& job, const nlohmann::json& record, bool stored) {
    record.at("shortlist").get_to(shortlists_[job.nest]);
    heaviest_nest_ = std::max(heaviest_nest_, record.at("best_seconds").get<double>() * static_cast<double>(job.runs));
    const size_t loop = *session_.subject.find_nest(job.nest);
    const report::Tuning& tuning =
        session_.report.search.tunings.emplace_back(report::Tuning{.loop = loop,
                                                                   .device = device_.name.name,
                                                                   .routines = record.at("routines"),
                                                                   .failures = record.at("failures"),
                                                                   .guess_seconds = record.at("guess_seconds"),
                                                                   .best_seconds = record.at("best_seconds"),
                                                                   .best = shortlists_[job.nest][0],
                                                                   .seconds = record.at("seconds"),
                                                                   .building_seconds = record.at("building_seconds")});
    session_.progress("{}: {}{}", report::location_of(session_.subject.loop(loop).origin), report::in_words(tuning),
                      stored ? ", measured earlier" : "");
  }

  Lab& lab_;
  Session& session_;
  const Device& device_;
  Placed placed_;
  Tour tour_;
  std::vector<schedule::Choices> hints_;  // the latest first
  Shortlists shortlists_;
  double heaviest_nest_ = 0;  // the seconds of all its runs, once tuned
};

}  // namespace

Shortlists tune_nests(Lab& lab, const search::Plan& plan, const Device& device, std::vector<TuningJob> jobs,
                      double seconds) {
  return Workshop(lab, plan, device, seconds).tune(std::move(jobs));
}

}  // namespace clocl::driver
