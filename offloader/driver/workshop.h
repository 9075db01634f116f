// Tunes the kernels of hot nests in one run of the program, on the data that the nests get there.
#pragma once

#include "offloader/driver/lab.h"

namespace clocl::driver {

struct TuningJob {
  std::string nest;
  std::vector<schedule::Knob> knobs;
  schedule::Choices fixed;  // beside the knobs
  double host_seconds = 0;
  int64_t runs = 0;
};

// By nest: the routines that are worth a run of the whole program, the fastest first. It is empty for a nest that could
// not be timed, and missing if there was no time for it.
using Shortlists = std::map<std::string, std::vector<schedule::Choices>>;

// The program follows `plan`, which places the jobs' nests on `device`. The results also go into the report and the
// store.
Shortlists tune_nests(Lab& lab, const search::Plan& plan, const Device& device, std::vector<TuningJob> jobs,
                      double seconds);

}  // namespace clocl::driver
