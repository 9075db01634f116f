// The instruments of a search, once the original has been measured.
#pragma once

#include "offloader/driver/inspector.h"
#include "offloader/driver/trials.h"

namespace clocl::driver {

// What compares with the original. It works at the small size, if there is one.
struct Control {
  Session& session;
  const Runner& runner;
  const Baseline& baseline;
  search::Store& store;
  std::filesystem::path executable;  // holds every candidate
  Inspector::Scope scope;
  WideSums wide_sums{session, runner, baseline};
  Inspector inspector{session, runner, baseline, wide_sums, store, executable, scope};
};

// What measures, at the real size.
struct Lab {
  Session& session;
  const Runner& runner;
  search::Store& store;
  std::filesystem::path executable;
  Control& control;
  Inspector& inspector = control.inspector;
  // Absent if the original has run only at the small size.
  std::optional<double> original_seconds =
      session.options.small ? std::nullopt : std::optional(control.baseline.seconds());
  Referee referee{session, control.baseline, control.wide_sums,
                  session.options.small ? Referee::Scope::ExitStatus : Referee::Scope::Results};
  Trials trials{session, runner, original_seconds, referee, store, executable};
};

}  // namespace clocl::driver
