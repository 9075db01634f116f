#include "offloader/driver/sites.h"

#include <algorithm>

namespace clocl::driver {
namespace {

constexpr double kColdShare = 0.005;        // of the time in all nests
constexpr double kShortestRun = 10e-6;      // seconds; a launch takes as long
constexpr double kFollowerLaunches = 0.01;  // the share of time that a follower's launches may take
constexpr size_t kMostFollowers = 48;       // each is a program to build at start

}  // namespace

Sites::Sites(const Session& session, const Profile& profile, const Exclusions& exclusions) : session_(session) {
  for (const size_t loop : session.subject.nests()) {
    process::throw_if_interrupted();
    nests_[loop] = survey(loop, profile, exclusions);
    if (!session.subject.outer_nest(loop)) total_seconds_ += nests_[loop].seconds;
  }
  // Time in a function that a nest calls has been counted twice.
  total_seconds_ = std::min(total_seconds_, profile.seconds);
  space_ = search::Space(choose_sites());
}

Sites::Nest Sites::survey(size_t loop, const Profile& profile, const Exclusions& exclusions) const {
  const auto timed = profile.nests.find(session_.subject.loop(loop).id);
  if (timed == profile.nests.end() || timed->second.host_runs == 0) return {.why_left_out = "it never ran"};
  Nest nest{timed->second.host_seconds, timed->second.host_runs};
  if (exclusions.rounding.contains(loop)) nest.fixed.insert(kStrictRounding);
  std::string obstacle;
  for (size_t device = session_.devices.size(); device-- > 0;) {
    const Device& facts = session_.devices[device];
    if (const auto excluded = exclusions.nests.find({loop, device}); excluded != exclusions.nests.end()) {
      obstacle = excluded->second;
    } else if (const auto unfit = session_.subject.candidate(loop, nest.fixed)->unfit_for(facts.target)) {
      obstacle = fmt::format("it cannot run on {}: {}", facts.name.name, *unfit);
    } else if (!exclusions.devices.contains(device)) {
      nest.devices.insert(device);
    }
  }
  if (nest.devices.empty()) nest.why_left_out = obstacle.empty() ? "no device starts soon enough" : obstacle;
  return nest;
}

std::vector<search::Site> Sites::choose_sites() {
  std::vector<search::Site> sites;
  std::map<size_t, size_t> site_of_loop;
  for (auto& [loop, nest] : nests_) {
    if (!nest.why_left_out.empty()) continue;
    if (nest.seconds < kColdShare * total_seconds_) {
      nest.why_left_out = "it takes too little of the time to matter";
      continue;
    }
    if (const double each = nest.seconds / static_cast<double>(nest.runs); each < kShortestRun) {
      nest.why_left_out = fmt::format("a run takes {}, less than a launch", report::duration_text(each));
      continue;
    }
    search::Site site{.seconds = nest.seconds, .runs = nest.runs};
    std::optional<size_t> outer = session_.subject.outer_nest(loop);
    while (outer && !site_of_loop.contains(*outer)) outer = session_.subject.outer_nest(*outer);
    if (outer) site.parent = site_of_loop[*outer];
    for (const size_t device : nest.devices) {
      site.options.push_back(
          {device, session_.subject.candidate(loop, nest.fixed)->knobs(session_.devices[device].target)});
    }
    site_of_loop[loop] = sites.size();
    loop_of_site_.push_back(loop);
    sites.push_back(std::move(site));
  }
  return sites;
}

search::Genome Sites::without_summing_drivers(search::Genome genome) const {
  for (size_t site = 0; site < genome.size(); ++site) {
    const compiler::Verdict& verdict = session_.subject.verdicts()[loop_of_site_[site]];
    if (verdict.kind == compiler::Verdict::Kind::Driver && !verdict.rounding.empty()) {
      genome = space_.opened(std::move(genome), site);
    }
  }
  return genome;
}

search::Plan Sites::plan(const search::Genome& genome) const {
  search::Plan plan = session_.empty_plan();
  std::set<size_t> placed;
  std::vector<double> seconds_on(session_.devices.size());
  int64_t most_runs = 0;
  for (size_t index = 0; index < genome.size(); ++index) {
    if (!genome[index].option) continue;
    const search::Site& site = space_.sites()[index];
    const search::Option& option = site.options[*genome[index].option];
    search::PlannedNest& nest = plan.nests[session_.subject.loop(loop_of_site_[index]).id];
    nest.device = session_.devices[option.device].name;
    nest.choices = nests_.at(loop_of_site_[index]).fixed;
    for (size_t knob = 0; knob < option.knobs.size(); ++knob) {
      nest.choices[option.knobs[knob].name] = option.knobs[knob].values[genome[index].values[knob]];
    }
    placed.insert(loop_of_site_[index]);
    seconds_on[option.device] += site.seconds;
    most_runs = std::max(most_runs, site.runs);
  }
  if (!placed.empty())
    add_followers(plan, placed, std::ranges::max_element(seconds_on) - seconds_on.begin(), most_runs);
  return plan;
}

// A follower may run about as often as the nests that it follows. One that runs once saves a single copy, which is not
// worth a change in rounding.
void Sites::add_followers(search::Plan& plan, std::set<size_t> covered, size_t device, int64_t most_runs) const {
  const double affordable_runs =
      std::max(4 * static_cast<double>(most_runs), kFollowerLaunches * total_seconds_ / search::kSecondsPerRun);
  std::set<size_t> around_placed;
  for (const size_t loop : covered) {
    for (auto outer = session_.subject.outer_nest(loop); outer; outer = session_.subject.outer_nest(*outer)) {
      around_placed.insert(*outer);
    }
  }
  std::vector<size_t> followers;
  for (const auto& [loop, nest] : nests_) {
    if (const std::optional<size_t> outer = session_.subject.outer_nest(loop); outer && covered.contains(*outer)) {
      covered.insert(loop);
    } else if (!nest.why_left_out.empty() && nest.devices.contains(device) && !around_placed.contains(loop) &&
               static_cast<double>(nest.runs) <= affordable_runs &&
               (nest.runs > 1 || session_.subject.candidate(loop, nest.fixed)->rounding_notes().empty())) {
      followers.push_back(loop);
      covered.insert(loop);
    }
  }
  std::ranges::stable_sort(followers, std::greater{}, [&](size_t loop) { return nests_.at(loop).runs; });
  followers.resize(std::min(followers.size(), kMostFollowers));
  for (const size_t loop : followers) {
    plan.nests[session_.subject.loop(loop).id] = {
        .device = session_.devices[device].name, .follows_data = true, .choices = nests_.at(loop).fixed};
  }
}

}  // namespace clocl::driver
