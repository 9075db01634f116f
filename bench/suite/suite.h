// What the suite's programs share. Each times one function, `compute`.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// -DSMALL is for tests, the default for a CPU, and -DLARGE for a GPU.
#if defined(SMALL)
#define BY_SIZE(small, medium, large) (small)
#elif defined(LARGE)
#define BY_SIZE(small, medium, large) (large)
#else
#define BY_SIZE(small, medium, large) (medium)
#endif

static inline int argument_or(int argc, char** argv, int position, int otherwise) {
  if (position >= argc) return otherwise;
  char* end;
  long value = strtol(argv[position], &end, 10);
  if (*end != '\0' || value < 1 || value > 1000000000) {
    fprintf(stderr, "%s: expected a size from 1 to 1000000000, not '%s'\n", argv[0], argv[position]);
    exit(2);
  }
  return (int)value;
}

// Evenly spread over [0, 1), and the same on every machine.
static inline double noise(unsigned long long index) {
  unsigned long long bits = (index + 1) * 0x9e3779b97f4a7c15ULL;
  bits = (bits ^ (bits >> 31)) * 0xbf58476d1ce4e5b9ULL;
  return (double)(bits >> 11) / 9007199254740992.0;
}

// Unequal weights make a checksum depend on where each value is.
static inline double weight(long index) { return (double)(index % 7 + 1); }

static inline double checksum_of(const double* values, long count) {
  double sum = 0;
  for (long i = 0; i < count; i++) sum += weight(i) * values[i];
  return sum;
}

static inline double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline void report(double elapsed, double checksum, double bytes, double operations) {
  printf("checksum %.9e\nbytes %.0f\noperations %.0f\ntime %.7f s\n", checksum, bytes, operations, elapsed);
}
