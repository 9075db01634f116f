// The check of what each nest writes: a run in which nests run both ways from the same data. It takes about as long as
// the original, so what it finds is kept for each routine, whichever plan that appears in next. If the original is
// long, a routine that has passed then stands in for its loop, and the errors of the two comparisons are added.
#pragma once

#include "offloader/driver/referee.h"

namespace clocl::driver {

class Inspector {
 public:
  // Where trials cannot compare their output, a further run here does.
  enum class Scope { Nests, NestsAndOutput };

  struct Finding {
    launch::NestStatistics statistics;
    bool widened = false;  // it agrees only with sums in higher precision
    bool by_stand_in = false;
  };

  // The arguments must outlive the object.
  Inspector(Session& session, const Runner& runner, const Baseline& baseline, WideSums& wide_sums, search::Store& store,
            std::filesystem::path executable, Scope scope);

  // Runs the check for at most `seconds`, unless the store has it. Returns what is wrong, if anything, with the plan as
  // a whole.
  std::optional<std::string> inspect(const search::Plan& plan, double seconds = process::kNoLimit);
  // Compares the output of a build with the plan's nests alone, whose host code differs from that of the trials.
  std::optional<std::string> inspect_build(const search::Plan& plan, const std::filesystem::path& executable);
  // Takes in a check that has been run already.
  void adopt(const search::Plan& plan, const Run& run);

  // By nest, for those that have been compared.
  std::map<std::string, Finding> findings(const search::Plan& plan) const;
  bool has_passed(const search::Plan& plan) const;
  bool has_failed(const search::Plan& plan) const;
  // The verdict on its output, if that has been compared here.
  std::optional<search::Measurement> output_of(const search::Plan& plan) const;
  // Of a check with the original loops, and of the check of a plan whose runs take `run_seconds`.
  double expected_seconds() const { return expected_seconds_ + output_seconds_; }
  double expected_seconds(const search::Plan& plan, double run_seconds) const;
  bool uses_stand_ins() const;

 private:
  double limit() const;
  std::optional<search::Plan> stand_ins_for(const search::Plan& plan) const;
  bool agrees_with(const search::Plan& stand_ins, const Placed& placed);
  search::Measurement run_check(const Placed& placed, const WideSums::Sums& sums, bool by_stand_ins = false);
  std::optional<std::string> inspect_nests(const search::Plan& plan);
  std::optional<std::string> inspect_output(const search::Plan& plan);
  search::Measurement run_for_output(search::Plan plan, const std::filesystem::path& executable);

  Session& session_;
  const Runner& runner_;
  const Baseline& baseline_;
  WideSums& wide_sums_;
  search::Store& store_;
  std::filesystem::path executable_;
  Scope scope_;
  std::map<std::string, Finding> by_routine_;
  std::map<std::string, search::Measurement> outputs_;  // by the placement's digest
  std::set<std::string> widened_nests_;
  search::Plan proven_;             // for each nest, the first routine that agreed with its loop
  std::set<std::string> doubted_;   // routines that did not agree with a stand-in
  double end_ = process::kNoLimit;  // of the present inspection, by the session's clock
  double expected_seconds_;
  double output_seconds_;
};

}  // namespace clocl::driver
