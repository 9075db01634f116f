#include "offloader/driver/inspector.h"

#include <algorithm>

namespace clocl::driver {
namespace {

std::string check_key(const Placed& placed, bool wide) { return (wide ? "wide check " : "check ") + placed.digest; }

}  // namespace

Inspector::Inspector(Session& session, const Runner& runner, const Baseline& baseline, WideSums& wide_sums,
                     search::Store& store, std::filesystem::path executable)
    : session_(session),
      runner_(runner),
      baseline_(baseline),
      wide_sums_(wide_sums),
      store_(store),
      executable_(std::move(executable)),
      expected_seconds_(1.2 * baseline.seconds() + 1) {}

search::Measurement Inspector::run_check(const Placed& placed, const WideSums::Sums& sums) {
  const std::string key = check_key(placed, !sums.empty());
  std::optional<search::Measurement> check = store_.find(key);
  if (!check || check->status != search::Measurement::Status::Good) {
    session_.progress("comparing what each nest writes with the original loop{}",
                      sums.empty() ? "" : ", with sums in higher precision");
    check = outcome_of(runner_.run({.executable = sums.empty() ? executable_ : wide_sums_.executable(sums),
                                    .purpose = RunRequest::Purpose::Check,
                                    .placed = &placed,
                                    .limit_seconds = 10 * baseline_.seconds() + 60}));
    store_.save(key, *check);
  }
  if (check->status == search::Measurement::Status::Good) expected_seconds_ = check->seconds;
  return *check;
}

// The wider sums are tried when a nest that has some differs, and first once it is known to need them.
std::optional<std::string> Inspector::inspect(const search::Plan& plan) {
  const Placed placed = session_.placer.place(plan);
  const WideSums::Sums sums = wide_sums_.reordered_by(plan);
  const auto any_sum = [&](auto test) { return std::ranges::any_of(sums, test, &WideSums::Sums::value_type::first); };
  bool wide = any_sum([&](const std::string& id) { return widened_nests_.contains(id); });
  search::Measurement check = run_check(placed, wide ? sums : WideSums::Sums{});
  launch::Statistics statistics = statistics_of(check);
  for (const auto& [id, inputs] : sums) {
    if (!wide && !statistics.nests[id].mismatches.empty()) widened_nests_.insert(id);
  }
  if (!wide && any_sum([&](const std::string& id) { return widened_nests_.contains(id); })) {
    wide = true;
    check = run_check(placed, sums);
    statistics = statistics_of(check);
  }
  if (check.status != search::Measurement::Status::Good) return "its check did not finish: " + check.detail;

  std::optional<std::string> problem;
  for (const auto& [id, routine] : placed.routines) {
    const launch::NestStatistics& nest = statistics.nests[id];
    if (nest.checked_runs > 0) by_routine_[routine] = {nest, wide && widened_nests_.contains(id)};
    if (!nest.mismatches.empty()) {
      const ir::Origin& origin = session_.subject.loop(*session_.subject.find_nest(id)).origin;
      problem = fmt::format("after the loop at {}, {}", report::location_of(origin), nest.mismatches[0]);
    }
  }
  return problem;
}

void Inspector::adopt(const search::Plan& plan, const Run& run) {
  const search::Measurement check = outcome_of(run);
  if (check.status != search::Measurement::Status::Good) return;
  store_.save(check_key(session_.placer.place(plan), false), check);
  inspect(plan);
}

std::map<std::string, Inspector::Finding> Inspector::findings(const search::Plan& plan) const {
  std::map<std::string, Finding> findings;
  for (const auto& [id, routine] : session_.placer.place(plan).routines) {
    if (const auto found = by_routine_.find(routine); found != by_routine_.end()) findings[id] = found->second;
  }
  return findings;
}

bool Inspector::has_passed(const search::Plan& plan) const {
  const auto agrees = [](const auto& finding) { return finding.second.statistics.mismatches.empty(); };
  return std::ranges::count_if(findings(plan), agrees) == std::ssize(plan.nests);
}

}  // namespace clocl::driver
