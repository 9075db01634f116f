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

class Exploration : private search::Measurer {
 public:
  Exploration(Lab& lab, const Profile& profile) : lab_(lab), session_(lab.session), profile_(profile) { renew_sites(); }

  std::optional<std::string> run() {
    for (int round = 0; round < kScoutingRounds && scout(round == 0 ? process::kNoLimit : session_.seconds_left());
         ++round)
      renew_sites();
    renew_sites();
    for (const size_t loop : session_.subject.nests())
      session_.report.loops[loop].decision = sites_->why_left_out(loop);
    report::Search& record = session_.report.search;
    const search::Space& space = sites_->space();
    record.placements = std::max(space.size(), static_cast<double>(record.trials.size()));
    if (space.sites().empty()) return why_nothing_is_left();

    session_.progress("searching {} of {}", report::placements_text(space.size()),
                      report::count_of(std::ssize(space.sites()), "hot nest"));
    const search::SearchResult result = search::evolve(space, seeds(), session_.options.search, *this);
    record.stop = std::array{"Every placement was tried.", "It ended when new generations brought no gain.",
                             "It ended with the last generation.", "It ended with the budget."}
                      .at(static_cast<size_t>(result.stop));
    return std::nullopt;
  }

 private:
  using Status = search::Measurement::Status;

  void renew_sites() { sites_.emplace(session_, profile_, exclusions_); }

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
      // The schedule matters more than any other knob, so the cost model's runners-up are not left to chance.
      for (const size_t rank : {1, 2}) seeds.push_back(space.with_knob(guess_for(device), "schedule", rank));
    }
    return seeds;
  }

  // What the finals will need is set aside: a check, a build, and runs of the finalists and of the original.
  double seconds_for_trials() const {
    const double remeasuring = 2 * lab_.baseline.seconds() + 14 * lab_.trials.best_seconds();
    return session_.seconds_left() - lab_.inspector.expected_seconds() - session_.builder.seconds() -
           std::min(remeasuring, kShareForRemeasuring * session_.options.budget_seconds);
  }

  // Whether it found nests to restrict, or to leave out so that the nests inside them get their turn.
  bool scout(double seconds_for_first) {
    const size_t excluded = exclusions_.nests.size() + exclusions_.rounding.size();
    std::map<size_t, const Trials::Entry*> guesses;
    for (size_t device = 0; device < session_.devices.size(); ++device) {
      const search::Plan plan = sites_->plan(guess_for(device));
      if (plan.nests.empty()) continue;
      const bool first = guesses.empty();
      const Trials::Entry* guess =
          lab_.trials.measure(plan, 0, first ? seconds_for_first : seconds_for_trials(), first);
      if (guess != nullptr) guesses[device] = guess;
    }
    exclude_devices(guesses);
    for (const auto& [device, guess] : guesses) {
      if (!exclusions_.devices.contains(device)) exclude_nests(device, *guess);
    }
    return exclusions_.nests.size() + exclusions_.rounding.size() > excluded;
  }

  void exclude_devices(const std::map<size_t, const Trials::Entry*>& guesses) {
    double best = search::kFailed;
    for (const auto& [device, guess] : guesses) best = std::min(best, guess->cost);
    for (const auto& [device, guess] : guesses) {
      const double start_up = statistics_of(guess->measurement).startup_seconds;
      const Status status = guess->measurement.status;
      if (session_.options.metric.empty() && start_up >= lab_.baseline.seconds() && guess->cost > original_cost()) {
        exclusions_.devices.insert(device);
        quickest_start_up_ = std::min(quickest_start_up_, start_up);
      } else if (best < original_cost() &&
                 (status == Status::Stopped ||
                  (status == Status::Good && search::advantage(guess->cost, best) > kHopelessLag))) {
        exclusions_.devices.insert(device);
      }
    }
  }

  // A wrong guess is inspected to find the nest at fault; a good one if there is time, so that the search is not spent
  // on a nest that the last check will reject.
  void exclude_nests(size_t device, const Trials::Entry& guess) {
    launch::Statistics statistics = statistics_of(guess.measurement);
    const search::Plan used = used_part(guess.plan, statistics);
    const bool worth_inspecting =
        guess.measurement.status == Status::Wrong ||
        (guess.cost < original_cost() && seconds_for_trials() > 3 * lab_.inspector.expected_seconds());
    if (worth_inspecting && lab_.inspector.findings(used).size() < used.nests.size()) lab_.inspector.inspect(used);

    const auto exclude = [&](const std::string& id, const std::string& reason) {
      const size_t loop = *session_.subject.find_nest(id);
      exclusions_.nests[{loop, device}] = reason;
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
    if (guess.measurement.status == Status::Wrong && !any_at_fault) {
      for (const auto& [id, planned] : used.nests) restrict_rounding(id, used);
    }
    for (const auto& [id, planned] : guess.plan.nests) {
      const launch::NestStatistics& nest = statistics.nests[id];
      if (statistics.device_error.starts_with(id + ": ")) {
        exclude(id, statistics.device_error.substr(id.size() + 2));
      } else if (statistics.device_error.empty() && !planned.follows_data && nest.device_runs == 0 &&
                 !nest.fallbacks.empty()) {
        exclude(id, "the original loop ran every time, because " + nest.fallbacks.begin()->first);
      }
    }
  }

  // False if the nest rounds as the original does already, or cannot be made to.
  bool restrict_rounding(const std::string& id, const search::Plan& plan) {
    const Subject& subject = session_.subject;
    const size_t loop = *subject.find_nest(id);
    if (subject.candidate(loop, plan.nests.at(id).choices)->rounding_notes().empty()) return false;
    if (!subject.candidate(loop, {kStrictRounding})) return false;
    if (exclusions_.rounding.insert(loop).second) {
      session_.progress("trying {} with the original's order of arithmetic",
                        report::location_of(subject.loop(loop).origin));
    }
    return true;
  }

  std::string why_nothing_is_left() const {
    if (exclusions_.devices.size() == session_.devices.size()) {
      return fmt::format("it takes {}, and a device takes {} to start", report::duration_text(lab_.baseline.seconds()),
                         report::duration_text(quickest_start_up_));
    }
    const auto seconds_in = [&](size_t loop) { return session_.report.loops[loop].statistics.host_seconds; };
    const size_t hottest = std::ranges::max(session_.subject.nests(), {}, seconds_in);
    return fmt::format("no nest is worth offloading; as for the loop at {}, {}",
                       report::location_of(session_.subject.loop(hottest).origin), sites_->why_left_out(hottest));
  }

  double original_cost() const { return session_.cost_of(search::median(session_.report.timing.original)); }

  std::optional<double> cost(const search::Genome& genome, int generation) override {
    process::throw_if_interrupted();
    if (genome == sites_->space().all_host()) return original_cost();
    const Trials::Entry* entry = lab_.trials.measure(sites_->plan(genome), generation, seconds_for_trials());
    return entry != nullptr ? std::optional(entry->cost) : std::nullopt;
  }

  Lab& lab_;
  Session& session_;
  const Profile& profile_;
  Exclusions exclusions_;
  std::optional<Sites> sites_;
  double quickest_start_up_ = process::kNoLimit;  // of the devices that start too slowly
};

}  // namespace

std::optional<std::string> explore(Lab& lab, const Profile& profile) { return Exploration(lab, profile).run(); }

}  // namespace clocl::driver
