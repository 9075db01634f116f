// The search for one nest's knobs, by the times of its kernels alone. It knows nothing of programs or devices.
//
// A knob that can be set for a single kernel (`tile@2`) evolves in a population for each kernel, and one routine
// carries a child of each, so a measurement advances them all. The other knobs, such as the schedule, decide which
// kernels there are. Each setting of those is a family, and families get measurements by how promising they are.
#pragma once

#include <set>

#include "offloader/search/genetic.h"

namespace clocl::search {

// The name of the choice that sets a knob for one kernel.
std::string for_kernel(const std::string& knob, int number);

// Equal for choices that give the same routine, or the same kernel. Kernels go by their numbers.
struct Identity {
  std::string routine;
  std::map<int, std::string> kernels;
};

// Of one run of the nest.
struct RoutineTime {
  double seconds = kFailed;
  std::map<int, double> kernels;

  double pauses() const;  // the time outside its kernels
};

class Workbench {
 public:
  virtual ~Workbench() = default;

  virtual Identity identify(const schedule::Choices& choices) = 0;
  // How many new routines to measure next. At 0, only the time to compare the best few is left.
  virtual size_t room() = 0;
  // The list is cut short when time runs out.
  virtual std::vector<RoutineTime> measure(const std::vector<schedule::Choices>& routines) = 0;
};

// Whether setting the knob for each kernel is the same as setting it for the nest. Absent if none of its values changes
// the routine of `choices`.
std::optional<bool> acts_by_kernel(const schedule::Knob& knob, const schedule::Choices& choices, Workbench& workbench);

struct TunedRoutine {
  schedule::Choices choices;  // has every knob
  double seconds = kFailed;
};

struct TuningResult {
  // The best of each family that is close to the very best, which comes first, and the best of the first guess's
  // family, whose results are the least likely to differ. Empty if no routine worked.
  std::vector<TunedRoutine> shortlist;
  schedule::Choices hint;  // the choices of the winner's longest kernel
  double guess_seconds = kFailed;
  size_t routines = 0;  // that were measured
  SearchResult::Stop stop = SearchResult::Stop::Generations;
};

// `hints` are choices that have suited other nests.
TuningResult tune_kernels(const std::vector<schedule::Knob>& knobs, const std::vector<schedule::Choices>& hints,
                          const Settings& settings, Workbench& workbench);

}  // namespace clocl::search
