// The check of what each nest writes: a run in which nests run both ways from the same data. It takes about as long as
// the original, so what it finds is kept for each routine, whichever plan that appears in next.
#pragma once

#include "offloader/driver/referee.h"

namespace clocl::driver {

class Inspector {
 public:
  struct Finding {
    launch::NestStatistics statistics;
    bool widened = false;  // it agrees only with sums in higher precision
  };

  // The arguments must outlive the object.
  Inspector(Session& session, const Runner& runner, const Baseline& baseline, WideSums& wide_sums, search::Store& store,
            std::filesystem::path executable);

  // Runs the check, unless the store has it. Returns what is wrong, if anything, with the plan as a whole.
  std::optional<std::string> inspect(const search::Plan& plan);
  // Takes in a check that has been run already.
  void adopt(const search::Plan& plan, const Run& run);

  // By nest, for those that have been compared.
  std::map<std::string, Finding> findings(const search::Plan& plan) const;
  bool has_passed(const search::Plan& plan) const;
  double expected_seconds() const { return expected_seconds_; }

 private:
  search::Measurement run_check(const Placed& placed, const WideSums::Sums& sums);

  Session& session_;
  const Runner& runner_;
  const Baseline& baseline_;
  WideSums& wide_sums_;
  search::Store& store_;
  std::filesystem::path executable_;
  std::map<std::string, Finding> by_routine_;
  std::set<std::string> widened_nests_;
  double expected_seconds_;
};

}  // namespace clocl::driver
