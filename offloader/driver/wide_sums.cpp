#include "offloader/driver/wide_sums.h"

namespace clocl::driver {

WideSums::Sums WideSums::reordered_by(const search::Plan& plan) const {
  Sums sums;
  for (const auto& [id, nest] : plan.nests) {
    std::set<ir::VariableId> inputs =
        session_.subject.candidate(*session_.subject.find_nest(id), nest.choices)->reordered_sums();
    if (!inputs.empty()) sums[id] = std::move(inputs);
  }
  return sums;
}

const std::filesystem::path& WideSums::executable(const Sums& sums) {
  if (!executables_.contains(sums)) {
    frontends::PatchRequest request = session_.patch_for_trials();
    request.wide_sums = sums;
    executables_.emplace(sums, session_.builder.patched(request));
  }
  return executables_.at(sums);
}

const check::Results* WideSums::reference(const Sums& sums) {
  if (!references_.contains(sums)) {
    const auto is_good = [](const report::Trial& trial) {
      return trial.measurement.status == search::Measurement::Status::Good;
    };
    const bool can_do_without = !references_.empty() || std::ranges::any_of(session_.report.search.trials, is_good);
    if (can_do_without && session_.seconds_left() < 4 * baseline_.seconds()) return nullptr;
    session_.progress("running the original with its reordered sums in higher precision");
    references_.emplace(sums,
                        runner_.run({.executable = executable(sums), .limit_seconds = 10 * baseline_.seconds() + 10}));
  }
  const Run& run = references_.at(sums);
  return run.exited() ? &run.results : nullptr;
}

}  // namespace clocl::driver
