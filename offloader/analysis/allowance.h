// Bounds what isl may spend on one phase of one nest.
#pragma once

#include <thread>

#include "offloader/analysis/affine.h"

namespace clocl::analysis {

// While this lives, isl throws isl::exception_quota after a fixed number of operations, which is the same on every
// machine. Arithmetic on huge numbers is not counted in those, so it also throws isl::exception_abort once this thread
// has used a fixed CPU time.
class Allowance {
 public:
  static constexpr unsigned long kOperations = 3'000'000;
  static constexpr int kSeconds = 5;

  explicit Allowance(Affine& affine);
  Allowance(const Allowance&) = delete;
  ~Allowance();

 private:
  Affine& affine_;
  std::jthread watchdog_;
};

// Whether `attempt` ended within one, and met no other limit of the analysis.
bool within_allowance(Affine& affine, const std::function<void()>& attempt);

}  // namespace clocl::analysis
