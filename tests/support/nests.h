// A few routines, and host code that enters them as a patched program does.
#pragma once

#include <functional>
#include <vector>

#include "clocl/offload.h"
#include "offloader/launch/placement.h"

namespace clocl::test {

// The nests, all on a CPU device:
//   shift    (n; dst, src)        dst[i] = src[i] + 1
//   bump     (n; a)               a[i] += 1
//   evens    (n; a)               a[2 * i] += 1
//   sum      (n, total; a)        total += a[i], through a scratch buffer and a host loop
//   gather   (n; dst, src, at)    dst[i] = src[at[i]], speculating that the indices are in range
//   fields   (n; id, x)           p[i].id += 1, p[i].x += 1, in an array of Particle
//   rows     (lo, hi, m; dst, src)  dst[i][j] = src[i][j] + 1 for lo <= i < hi
launch::Placement standard_placement();

struct Particle {
  int32_t id;
  float x;
};

// The source of all their kernels.
extern const char* const kKernels;

// Calls clocl_start with the placement and the kernels embedded.
void start(const launch::Placement& placement, int flags);

// Enters a nest as a patched program does. Returns whether the device took it.
bool enter(clocl_site& site, clocl_value* values, const std::vector<const volatile void*>& addresses,
           const std::function<void()>& original);

bool shift(double* dst, const double* src, int64_t n);
bool bump(double* a, int64_t n);
bool evens(double* a, int64_t n);
bool sum(double& total, const double* a, int64_t n);
bool gather(double* dst, const double* src, const int32_t* at, int64_t n);
bool shift_rows(double** dst, double** src, int64_t lo, int64_t hi, int64_t m);

}  // namespace clocl::test
