// What scheduling knows of a device, and the choices that it leaves to the search.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace clocl::schedule {

struct Target {
  bool is_cpu = false;  // few strong cores with caches, as opposed to many work-items in lockstep
  int compute_units = 1;
  int64_t max_group_size = 256;
  int64_t local_memory = 32768;  // bytes
  int64_t vector_bytes = 16;     // of a CPU's registers
  int64_t largest_buffer = int64_t{1} << 30;
  bool fp64 = true;
  bool int64_atomics = true;
  bool exact_float_division = true;  // CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
  bool float_denormals = true;       // CL_FP_DENORM
};

// One choice to make for a nest. The first value is the cost model's guess.
struct Knob {
  std::string name;
  std::vector<std::string> values;
};

// A value for each knob, by name. The name "tile@2" overrides "tile" for the schedule's kernel number 2.
using Choices = std::map<std::string, std::string>;

}  // namespace clocl::schedule
