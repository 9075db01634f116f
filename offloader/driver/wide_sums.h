// A device adds in a tree, which is closer to the true sum than the original's running total, and so may be further
// from the original than the tolerance allows. Such a sum is judged against the original's loop with a wider
// accumulator.
#pragma once

#include "offloader/driver/baseline.h"

namespace clocl::driver {

class WideSums {
 public:
  // By nest, as in PatchRequest.
  using Sums = std::map<std::string, std::set<ir::VariableId>>;

  // The arguments must outlive the object.
  WideSums(Session& session, const Runner& runner, const Baseline& baseline)
      : session_(session), runner_(runner), baseline_(baseline) {}

  Sums reordered_by(const search::Plan& plan) const;
  // A program for trials whose original loops add these sums in a wider type. Built once.
  const std::filesystem::path& executable(const Sums& sums);
  // Its results with every nest on the host. Run once; null if that fails, or if there is no time for one more.
  const check::Results* reference(const Sums& sums);

 private:
  Session& session_;
  const Runner& runner_;
  const Baseline& baseline_;
  std::map<Sums, std::filesystem::path> executables_;
  std::map<Sums, Run> references_;
};

}  // namespace clocl::driver
