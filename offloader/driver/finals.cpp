#include "offloader/driver/finals.h"

#include <algorithm>

#include "offloader/search/samples.h"

namespace clocl::driver {
namespace {

constexpr size_t kFinalists = 3;
constexpr size_t kSamplesPerFinalist = 3;
constexpr size_t kSamplesInDuel = 5;
constexpr size_t kSamplesInCloseDuel = 9;
constexpr double kWorthAnotherLook = 0.85;  // a trial's speed-up
// By how much a plan must beat one that has passed its check, to be worth a check of its own.
constexpr double kGainWorthACheck = 1.02;
constexpr double kGainWorthOvertime = 1.5;

struct Finalist {
  search::Plan plan;
  std::vector<double> costs;
  double seconds = 0;  // of a run

  double cost() const { return search::median(costs); }
};

class Finals {
 public:
  explicit Finals(Lab& lab) : lab_(lab), session_(lab.session), timing_(lab.session.report.timing) {}

  Delivery hold() {
    std::vector<Finalist> finalists = choose();
    if (finalists.empty()) return original_because(session_, why_no_finalist());
    remeasure(finalists);
    std::string problem;
    int checks_in_overtime = 0;
    for (const Finalist& finalist : finalists) {
      if (finalist.cost() == search::kFailed) break;
      if (!lab_.inspector.has_passed(finalist.plan)) {
        if (session_.seconds_left() < lab_.inspector.expected_seconds() && ++checks_in_overtime > 2) continue;
        const std::optional<std::string> found = lab_.inspector.inspect(finalist.plan);
        if (!lab_.inspector.has_passed(finalist.plan)) {
          if (problem.empty()) problem = found.value_or("not all of its nests ran in the check");
          continue;
        }
      }
      if (!problem.empty()) session_.report.notes.push_back("A faster version was rejected: " + problem + ".");
      return duel(finalist);
    }
    return original_because(session_,
                            "the best offloaded version was rejected: " + (problem.empty() ? flaw_ : problem));
  }

 private:
  using Status = search::Measurement::Status;

  std::vector<double> costs_of(std::vector<double> figures) const {
    for (double& figure : figures) figure = session_.cost_of(figure);
    return figures;
  }

  // The best few, the best one that has passed its check, and the very best without its followers.
  std::vector<Finalist> choose() const {
    std::vector<Finalist> finalists;
    bool any_passed = false;
    for (const Trials::Entry* entry : lab_.trials.ranking()) {
      if (entry->cost == search::kFailed) break;
      if (search::advantage(search::median(costs_of(timing_.original)), entry->cost) < kWorthAnotherLook) break;
      const search::Plan plan = used_part(entry->plan, statistics_of(entry->measurement));
      const bool passed = lab_.inspector.has_passed(plan);
      const bool failed = !passed && lab_.inspector.findings(plan).size() == plan.nests.size();
      if (failed || std::ranges::count(finalists, plan, &Finalist::plan) > 0) continue;
      if (finalists.size() >= kFinalists && (any_passed || !passed)) continue;
      finalists.push_back({plan, {entry->cost}, entry->measurement.seconds});
      any_passed |= passed;
    }
    if (finalists.empty()) return finalists;
    Finalist lean{finalists[0].plan, {}, finalists[0].seconds};
    if (std::erase_if(lean.plan.nests, [](const auto& nest) { return nest.second.follows_data; }) > 0) {
      finalists.push_back(lean);
    }
    return finalists;
  }

  std::string why_no_finalist() {
    const std::vector<const Trials::Entry*> ranking = lab_.trials.ranking();
    if (ranking.empty()) return "no offloaded version could be tried";
    if (ranking[0]->cost != search::kFailed) {
      timing_.offloaded = {ranking[0]->measurement.figure};
      if (ranking[0]->cost >= search::median(costs_of(timing_.original)))
        return "it is the fastest" + figures_in_words();
      return "the faster versions write other values than the original loops";
    }
    const search::Measurement& first = session_.report.search.trials[0].measurement;
    if (first.status == Status::Stopped)
      return "it is the fastest; the offloaded versions fell behind and were stopped";
    if (first.status == Status::Wrong) {
      return fmt::format("the offloaded versions give other results (see --rtol and --strict-fp): {}", first.detail);
    }
    return "no offloaded version worked: " + first.detail;
  }

  std::string figures_in_words() const {
    return fmt::format(" ({}, against {} for the best offloaded version)",
                       timing_.text(search::median(timing_.original)), timing_.text(search::median(timing_.offloaded)));
  }

  // Round by round, so that a change in the machine's load falls on all alike. Leaves the one to try first in front.
  void remeasure(std::vector<Finalist>& finalists) {
    double round_seconds = 0;
    for (const Finalist& finalist : finalists) round_seconds += finalist.seconds;
    const double needed_later = lab_.inspector.expected_seconds() + session_.builder.seconds() +
                                lab_.baseline.seconds() + 3 * finalists[0].seconds;
    for (size_t round = 1; finalists.size() > 1 && round < kSamplesPerFinalist; ++round) {
      if (session_.seconds_left() < needed_later + round_seconds) break;
      if (round == 1) session_.progress("measuring {} finalists again", finalists.size());
      for (Finalist& finalist : finalists) {
        const search::Measurement again = lab_.trials.repeat(finalist.plan);
        if (again.status != Status::Good) flaw_ = again.detail;
        // One bad run is enough: a plan that is sometimes wrong must not win on its median.
        const size_t weight = again.status == Status::Good ? 1 : 2 * kSamplesPerFinalist;
        finalist.costs.insert(finalist.costs.end(), weight,
                              again.status == Status::Good ? session_.cost_of(again.figure) : search::kFailed);
      }
    }
    std::erase_if(finalists, [](const Finalist& finalist) { return finalist.costs.empty(); });
    std::ranges::stable_sort(finalists, {}, &Finalist::cost);

    const auto passed = std::ranges::find_if(finalists, [&](const Finalist& finalist) {
      return finalist.cost() != search::kFailed && lab_.inspector.has_passed(finalist.plan);
    });
    const double margin =
        session_.seconds_left() > lab_.inspector.expected_seconds() ? kGainWorthACheck : kGainWorthOvertime;
    if (passed != finalists.end() && search::advantage(passed->cost(), finalists[0].cost()) < margin) {
      std::rotate(finalists.begin(), passed, passed + 1);
    }
  }

  // A time that was taken in a crowd may be too long by as much as the size of the crowd.
  bool is_won() const {
    const std::vector<double> original = costs_of(timing_.original), offloaded = costs_of(timing_.offloaded);
    const double speedup = search::advantage(search::median(original), search::median(offloaded));
    return search::clearly_wins(original, offloaded) && speedup > static_cast<double>(timing_.crowd);
  }

  void time_original() {
    const Run run =
        lab_.runner.run({.executable = session_.builder.original(), .limit_seconds = session_.options.timeout_seconds});
    const std::optional<double> figure = run.exited() ? lab_.baseline.figure_of(run) : std::nullopt;
    if (!figure) throw frontends::InputError("the original program does not repeat itself: it " + run.last_words());
    if (std::exchange(timing_.crowd, 1) > 1) timing_.original.clear();
    timing_.original.push_back(*figure);
  }

  // The two take turns while there is time. Past the budget, only as long as an apparent win is still in doubt.
  std::optional<std::string> take_turns(const Finalist& finalist, const RunRequest& request) {
    bool timed_with_trace = true;
    double spent_on_original = 0;
    for (size_t round = 0; round < (is_won() ? kSamplesInDuel : kSamplesInCloseDuel); ++round) {
      const bool in_doubt = round < 2 && !is_won() &&
                            search::advantage(search::median(costs_of(timing_.original)), finalist.cost()) > 1.1;
      if (in_doubt || session_.seconds_left() > finalist.seconds) {
        const search::Measurement again = lab_.referee.judge(finalist.plan, lab_.runner.run(request));
        if (again.status != Status::Good) return again.detail;
        if (std::exchange(timed_with_trace, false)) timing_.offloaded.clear();
        timing_.offloaded.push_back(again.figure);
      }
      const bool enough =
          is_won() && timing_.crowd == 1 &&
          (spent_on_original > 0.1 * session_.options.budget_seconds || timing_.original.size() > round + 1);
      if ((in_doubt && !is_won()) || (!enough && session_.seconds_left() > 1.1 * lab_.baseline.seconds())) {
        time_original();
        spent_on_original += lab_.baseline.seconds();
      }
    }
    return std::nullopt;
  }

  Delivery duel(const Finalist& finalist) {
    session_.progress("building the winner, and running it against the original");
    const std::filesystem::path executable =
        session_.builder.patched(session_.patch_for(finalist.plan), session_.placer.place(finalist.plan).files);
    RunRequest request{executable, RunRequest::Purpose::Trace, nullptr, 5 * finalist.seconds + 60};
    const Run traced = lab_.runner.run(request);
    const search::Measurement first = lab_.referee.judge(finalist.plan, traced);
    std::optional<std::string> flaw;
    if (first.status == Status::Good) {
      timing_.offloaded = {first.figure};
      request.purpose = RunRequest::Purpose::Measure;
      flaw = take_turns(finalist, request);
    } else {
      flaw = first.detail;
    }
    if (flaw) return original_because(session_, "the best offloaded version failed when it ran again: " + *flaw);
    if (std::filesystem::exists(traced.trace)) {
      session_.report.timeline = report::timeline_from_trace(process::MappedFile(traced.trace).bytes());
    }
    if (!is_won()) {
      return original_because(
          session_,
          (timing_.speedup().median > 1 ? "no version is clearly faster" : "it is the fastest") + figures_in_words());
    }
    describe_winner(finalist.plan, first);
    return {finalist.plan, executable, "the fastest version found that gives the same results"};
  }

  void describe_winner(const search::Plan& plan, const search::Measurement& run) {
    report::Report& report = session_.report;
    launch::Statistics statistics = statistics_of(run);
    bool widened = !run.detail.empty();
    for (const auto& [id, finding] : lab_.inspector.findings(plan)) {
      launch::NestStatistics& nest = report.loops[*session_.subject.find_nest(id)].statistics;
      nest.device_runs = statistics.nests[id].device_runs;
      nest.launches = statistics.nests[id].launches;
      nest.fallbacks = statistics.nests[id].fallbacks;
      nest.checked_runs = finding.statistics.checked_runs;
      nest.checked_values = finding.statistics.checked_values;
      nest.largest_error = finding.statistics.largest_error;
      widened |= finding.widened;
    }
    if (widened) {
      report.notes.push_back(fmt::format(
          "A reordered sum differs from the original's by more than the tolerance{}. It agrees with the same sum in "
          "higher precision, so the larger rounding error is the original's. --strict-fp keeps the original's order.",
          run.detail.empty() ? "" : " (" + run.detail + ")"));
    }
    if (timing_.crowd > 1) {
      report.notes.push_back(fmt::format(
          "The original was timed once, beside {} of it, which may have slowed it. A larger --budget times it alone.",
          report::count_of(static_cast<int64_t>(timing_.crowd) - 1, "other run")));
    }
  }

  Lab& lab_;
  Session& session_;
  report::Timing& timing_;
  std::string flaw_;  // of a finalist that failed when it ran again
};

}  // namespace

Delivery hold_finals(Lab& lab) { return Finals(lab).hold(); }

Delivery original_because(Session& session, const std::string& reason) {
  return {session.empty_plan(), session.builder.original(), "the original, because " + reason};
}

}  // namespace clocl::driver
