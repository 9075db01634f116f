#include "offloader/driver/exploration.h"

#include <algorithm>
#include <array>

#include "offloader/search/samples.h"

namespace clocl::driver {
namespace {

constexpr int kScoutingRounds = 4;
constexpr double kHopelessLag = 2.5;           // of a device behind the best device
constexpr double kDearTransfers = 0.05;        // for the seed that moves only the hottest nests
constexpr double kShareForRemeasuring = 0.25;  // of the budget, at most
constexpr double kShareForPlacement = 0.2;     // of the time after scouting, at most
constexpr double kShareForBestDevice = 0.7;    // of the time for tuning, if there are other devices
constexpr double kShareAfterHalfTime = 0.5;
constexpr double kSecondsToCompile = 1;
constexpr double kClearLead = 2;            // over the original: the finals then need few runs
constexpr double kChecksToAffordOne = 8;    // a guess is checked if so many checks would fit into the time left
constexpr double kChecksToAffordFirst = 2;  // the same, where trials do not compare their output

class Exploration : private search::Measurer {
 public:
  Exploration(Lab& lab, const Profile& profile)
      : lab_(lab), session_(lab.session), profile_(profile), shortlists_(session_.devices.size()) {
    exclusions_.unscheduled = schedule_nests(session_, profile);
    renew_sites();
  }

  std::optional<std::string> run() {
    // A second guess costs a second check. That may overrun only a budget that is lost already.
    for (int round = 0; round < kScoutingRounds; ++round) {
      const bool again = scout(round == 0 || (round == 1 && session_.seconds_left() < 0));
      renew_sites();
      if (!again) break;
    }
    for (const size_t loop : session_.subject.nests()) {
      session_.report.loops[loop].decision = sites_->why_left_out(loop);
    }
    report::Search& record = session_.report.search;
    record.placements = static_cast<double>(record.trials.size());
    if (sites_->space().sites().empty()) return why_nothing_is_left();

    tune_guesses();
    session_.progress("searching {} of {}", report::placements_text(sites_->space().size()),
                      report::count_of(std::ssize(sites_->space().sites()), "hot nest"));
    const search::SearchResult::Stop stop = search_placements();
    record.stop = std::array{"Every placement was tried.", "It ended when new generations brought no gain.",
                             "It ended with the last generation.", "It ended with the budget."}
                      .at(static_cast<size_t>(stop));
    record.placements = std::max(sites_->space().size(), static_cast<double>(record.trials.size()));
    if (lacked_time_to_tune_ && record.tunings.empty() && session_.seconds_left() > 0) {
      session_.report.notes.push_back(fmt::format("The budget left no time to tune the kernels. Raise --budget{}.",
                                                  session_.options.small ? "" : kSmallSizeAdvice));
    }
    return std::nullopt;
  }

 private:
  using Status = search::Measurement::Status;

  void renew_sites() { sites_.emplace(session_, profile_, exclusions_, shortlists_); }

  search::Genome guess_for(size_t device) const {
    const search::Genome profitable = sites_->space().profitable_on(device, 0);
    return profitable == sites_->space().all_host() ? sites_->space().all_on(device) : profitable;
  }

  std::vector<search::Genome> seeds() const {
    const search::Space& space = sites_->space();
    std::vector<search::Genome> seeds = {space.all_host()};
    for (size_t device = 0; device < session_.devices.size(); ++device) {
      seeds.insert(seeds.end(), {guess_for(device), sites_->without_summing_drivers(guess_for(device)),
                                 space.all_on(device), space.profitable_on(device, kDearTransfers)});
      // The runners-up of the tuning, or else the cost model's for the knob that matters most, are not left to chance.
      for (const size_t rank : {1, 2}) {
        seeds.push_back(space.with_knob(space.with_knob(guess_for(device), kTunedKnob, rank), "schedule", rank));
      }
    }
    return seeds;
  }

  // The best trial that no check has rejected.
  const Trials::Entry* leader() const {
    for (const Trials::Entry* entry : lab_.trials.ranking()) {
      if (entry->cost != search::kFailed && !lab_.inspector.has_failed(entry->used_plan())) return entry;
    }
    return nullptr;
  }

  double seconds_for_a_run() const {
    const Trials::Entry* best = leader();
    return best != nullptr ? best->measurement.seconds : lab_.trials.best_seconds();
  }

  // A trial with new kernels has a rehearsal.
  double seconds_for_a_trial() const { return 2 * seconds_for_a_run() + kSecondsToCompile; }

  // The finals need a check, a build, a run of that, and the original's too unless it is far behind. With `generous`,
  // they also get to repeat their runs.
  double seconds_for_trials(bool generous = true) const {
    const Trials::Entry* best = leader();
    const double run = seconds_for_a_run(), original = lab_.original_seconds.value_or(kClearLead * run);
    const bool leads = best != nullptr && search::advantage(original_cost(), best->cost) >
                                              kClearLead * static_cast<double>(session_.report.timing.crowd);
    const double check =
        best != nullptr ? lab_.inspector.expected_seconds(best->used_plan(), run) : lab_.inspector.expected_seconds();
    const double needed = leads && lab_.original_seconds ? run : 2 * run + original;
    const double wanted = std::min(leads ? needed + 8 * run : 2 * original + 14 * run,
                                   kShareForRemeasuring * session_.options.budget_seconds);
    return session_.seconds_left() - check - session_.builder.seconds() - std::max(needed, generous ? wanted : 0);
  }

  // Untuned nests take part with their first guess. If some of them are in the best placement at half-time, they are
  // tuned, and the evolution goes on from there.
  search::SearchResult::Stop search_placements() {
    kept_back_ = kShareAfterHalfTime * std::max(seconds_for_trials(), 0.0);
    const search::SearchResult first = search::evolve(sites_->space(), seeds(), session_.options.search, *this);
    kept_back_ = 0;
    const search::Genome& best = first.ranking[0].genome;
    const search::Plan plan = sites_->plan(best);
    bool tuned = false;
    for (size_t device = 0; device < session_.devices.size(); ++device) {
      tuned |= tune(plan, device, (1 - kShareForPlacement) * seconds_for_trials());
    }
    renew_sites();
    if (!tuned && first.stop != search::SearchResult::Stop::Time) return first.stop;
    std::vector<search::Genome> starts = seeds();
    if (tuned) starts.insert(starts.begin() + 1, sites_->space().adopted(best));
    return search::evolve(sites_->space(), starts, session_.options.search, *this).stop;
  }

  // The best device first. Where the guess went wrong, the knobs are left to runs whose results are compared.
  void tune_guesses() {
    std::multimap<double, size_t> devices;
    for (const auto& [device, guess] : guesses_) {
      if (exclusions_.devices.contains(device)) continue;
      if (guess->measurement.status == Status::Good || guess->measurement.status == Status::Stopped) {
        devices.emplace(guess->cost, device);
      } else {
        for (const TuningJob& job : sites_->tuning_jobs(guess->plan, device)) shortlists_[device][job.nest] = {};
      }
    }
    const double for_placement =
        std::min(kShareForPlacement * seconds_for_trials(), (sites_->space().size() - 2) * seconds_for_a_trial());
    for (size_t left = devices.size(); const auto& [cost, device] : devices) {
      const double share = --left > 0 ? kShareForBestDevice : 1;
      tune(sites_->plan(guess_for(device)), device, share * (seconds_for_trials() - for_placement));
    }
    renew_sites();
  }

  // Tunes the plan's nests on this device, and tries the plan with the winners. Returns whether it got to any.
  bool tune(search::Plan plan, size_t device, double seconds) {
    std::vector<TuningJob> jobs = sites_->tuning_jobs(plan, device);
    if (jobs.empty() || session_.options.search.generations == 0) return false;
    // The profile may be of the small size.
    for (const Trials::Entry* entry : lab_.trials.ranking()) {
      launch::Statistics statistics = statistics_of(entry->measurement);
      for (TuningJob& job : jobs) job.runs = std::max(job.runs, statistics.nests[job.nest].device_runs);
    }
    const Shortlists found = tune_nests(lab_, plan, session_.devices[device], jobs, seconds - seconds_for_a_trial());
    for (const auto& [id, shortlist] : found) {
      shortlists_[device][id] = shortlist;
      if (!shortlist.empty()) plan.nests.at(id).choices = shortlist[0];
    }
    lacked_time_to_tune_ |= found.empty();
    if (!found.empty()) lab_.trials.measure(plan, 0, seconds_for_trials(false));
    return !found.empty();
  }

  // Whether it found nests to restrict, or to leave out so that the nests inside them get their turn. If it is
  // `required`, the first device's guess is tried and checked whatever the time.
  bool scout(bool required) {
    const size_t excluded = exclusions_.nests.size() + exclusions_.rounding.size();
    std::map<size_t, const Trials::Entry*> guesses;
    for (size_t device = 0; device < session_.devices.size(); ++device) {
      const search::Plan plan = sites_->plan(guess_for(device));
      if (plan.nests.empty()) continue;
      const bool first = guesses.empty();
      const double seconds = std::max(seconds_for_trials(), first && required ? lab_.trials.seconds_to_scout(plan) : 0);
      const Trials::Entry* guess = lab_.trials.scout(plan, seconds, first);
      if (guess != nullptr) guesses_[device] = guesses[device] = guess;
    }
    exclude_devices(guesses);
    for (const auto& [device, guess] : guesses) {
      if (exclusions_.devices.contains(device)) continue;
      if (is_worth_inspecting(*guess, required)) {
        lab_.inspector.inspect(guess->used_plan(), required ? process::kNoLimit : session_.seconds_left());
      }
      exclude_nests(device, *guess);
    }
    lab_.trials.set_aside([&](const Trials::Entry& entry) { return lab_.inspector.has_failed(entry.used_plan()); });
    return exclusions_.nests.size() + exclusions_.rounding.size() > excluded;
  }

  void exclude_devices(const std::map<size_t, const Trials::Entry*>& guesses) {
    double best = search::kFailed;
    for (const auto& [device, guess] : guesses) best = std::min(best, guess->cost);
    for (const auto& [device, guess] : guesses) {
      const double start_up = statistics_of(guess->measurement).startup_seconds;
      const Status status = guess->measurement.status;
      if (session_.options.metric.empty() && start_up >= lab_.original_seconds.value_or(process::kNoLimit) &&
          guess->cost > original_cost()) {
        exclusions_.devices.insert(device);
        quickest_start_up_ = std::min(quickest_start_up_, start_up);
      } else if (best < original_cost() &&
                 (status == Status::Stopped ||
                  (status == Status::Good && search::advantage(guess->cost, best) > kHopelessLag))) {
        exclusions_.devices.insert(device);
      }
    }
  }

  // A wrong guess is inspected to find the nest at fault. A good one is if there is time, so that the search is not
  // spent on a nest that the last check will reject, or if it can then stand in for the original loops in that check.
  bool is_worth_inspecting(const Trials::Entry& guess, bool required) const {
    const Inspector& inspector = lab_.inspector;
    const search::Plan used = guess.used_plan();
    if (inspector.has_passed(used) || inspector.has_failed(used)) return false;
    const double seconds = inspector.expected_seconds(used, guess.measurement.seconds);
    if (guess.measurement.status == Status::Wrong) {
      return (required && leader() == nullptr) || seconds_for_trials() > seconds;
    }
    if (guess.cost >= original_cost()) return false;
    if (&guess == leader() && inspector.uses_stand_ins()) return required || session_.seconds_left() > seconds;
    return seconds_for_trials() > (session_.options.small ? kChecksToAffordFirst : kChecksToAffordOne) * seconds;
  }

  void exclude_nests(size_t device, const Trials::Entry& guess) {
    launch::Statistics statistics = statistics_of(guess.measurement);
    const search::Plan used = guess.used_plan();

    const auto exclude = [&](const std::string& id, const std::string& reason) {
      const size_t loop = *session_.subject.find_nest(id);
      exclusions_.nests[{loop, device}] = reason;
      std::erase_if(exclusions_.unscheduled, [&](const auto& inner) {
        return session_.subject.outer_nest(inner.first) == loop &&
               session_.report.loops[inner.first].statistics.host_runs > 0;
      });
      session_.progress("leaving out {}: {}", report::location_of(session_.subject.loop(loop).origin), reason);
    };
    bool any_at_fault = false;
    for (const auto& [id, finding] : lab_.inspector.findings(guess.plan)) {
      if (finding.statistics.mismatches.empty()) continue;
      any_at_fault = true;
      if (restrict_rounding(id, guess.plan)) continue;
      exclude(id, "its results differ by more than the tolerance (see --rtol): " + finding.statistics.mismatches[0]);
    }
    // The program may amplify differences that are within the tolerance in every nest.
    if (lab_.inspector.output_of(used).value_or(guess.measurement).status == Status::Wrong && !any_at_fault) {
      for (const auto& [id, planned] : used.nests) restrict_rounding(id, used);
    }
    for (const auto& [id, planned] : guess.plan.nests) {
      if (exclusions_.nests.contains({*session_.subject.find_nest(id), device})) continue;
      const launch::NestStatistics& nest = statistics.nests[id];
      if (statistics.device_error.starts_with(id + ": ")) {
        exclude(id, statistics.device_error.substr(id.size() + 2));
      } else if (statistics.device_error.empty() && !planned.follows_data && nest.device_runs == 0 &&
                 !nest.fallbacks.empty()) {
        const std::string reason = "the original loop ran every time, because " + nest.fallbacks.begin()->first;
        exclude(id, reason);
        if (nest.fallbacks.begin()->first == launch::kStillStarting) exclude_inside(id, device, reason);
      }
    }
  }

  void exclude_inside(const std::string& id, size_t device, const std::string& reason) {
    const Subject& subject = session_.subject;
    std::set<std::optional<size_t>> family = {subject.find_nest(id)};
    for (const size_t loop : subject.nests()) {
      if (!family.contains(subject.outer_nest(loop))) continue;
      family.insert(loop);
      exclusions_.nests[{loop, device}] = reason;
    }
  }

  // False if the nest rounds as the original does already, or cannot be made to.
  bool restrict_rounding(const std::string& id, const search::Plan& plan) {
    const Subject& subject = session_.subject;
    const size_t loop = *subject.find_nest(id);
    if (subject.candidate(loop, plan.nests.at(id).choices)->rounding_notes().empty()) return false;
    const Subject& checked = *profile_.subject;
    if (!subject.candidate(loop, {kStrictRounding}) || !checked.candidate(*checked.find_nest(id), {kStrictRounding}))
      return false;
    if (exclusions_.rounding.insert(loop).second) {
      session_.progress("trying {} with the original's order of arithmetic",
                        report::location_of(subject.loop(loop).origin));
    }
    return true;
  }

  std::string why_nothing_is_left() const {
    if (exclusions_.devices.size() == session_.devices.size()) {
      return fmt::format("it takes {}, and a device takes {} to start",
                         report::duration_text(lab_.original_seconds.value_or(0)),
                         report::duration_text(quickest_start_up_));
    }
    const auto seconds_in = [&](size_t loop) { return session_.report.loops[loop].statistics.host_seconds; };
    const size_t hottest = std::ranges::max(session_.subject.nests(), {}, seconds_in);
    return fmt::format("no nest is worth offloading; as for the loop at {}, {}",
                       report::location_of(session_.subject.loop(hottest).origin), sites_->why_left_out(hottest));
  }

  double original_cost() const { return session_.original_cost(); }

  std::optional<double> cost(const search::Genome& genome, int generation) override {
    process::throw_if_interrupted();
    if (genome == sites_->space().all_host()) return original_cost();
    const Trials::Entry* entry =
        lab_.trials.measure(sites_->plan(genome), generation, seconds_for_trials() - kept_back_);
    return entry != nullptr ? std::optional(entry->cost) : std::nullopt;
  }

  Lab& lab_;
  Session& session_;
  const Profile& profile_;
  Exclusions exclusions_;
  std::vector<Shortlists> shortlists_;              // by device
  std::map<size_t, const Trials::Entry*> guesses_;  // by device: the latest
  bool lacked_time_to_tune_ = false;
  double kept_back_ = 0;  // seconds that the present evolution must leave
  std::optional<Sites> sites_;
  double quickest_start_up_ = process::kNoLimit;  // of the devices that start too slowly
};

}  // namespace

std::optional<std::string> explore(Lab& lab, const Profile& profile) { return Exploration(lab, profile).run(); }

}  // namespace clocl::driver
