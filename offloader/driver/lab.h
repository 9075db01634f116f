// The instruments of a search, once the original has been measured.
#pragma once

#include "offloader/driver/inspector.h"
#include "offloader/driver/trials.h"

namespace clocl::driver {

struct Lab {
  Session& session;
  const Runner& runner;
  const Baseline& baseline;
  search::Store& store;
  std::filesystem::path executable;  // holds every candidate
  WideSums wide_sums{session, runner, baseline};
  Referee referee{session, baseline, wide_sums};
  Inspector inspector{session, runner, baseline, wide_sums, store, executable};
  Trials trials{session, runner, baseline, referee, store, executable};
};

}  // namespace clocl::driver
