/* Test data and exact checksums, kept on the host so that only the loops under test become kernels. */
#ifndef DATA_H
#define DATA_H
#include <stddef.h>
#include <stdio.h>

enum { N = 37, M = 21 };

static inline void fill(double* values, int count, int seed) {
#pragma clocl skip
  for (int i = 0; i < count; i++) values[i] = (i * 7 + seed * 5) % 23 - 11;
}

static inline void show(const char* name, const void* data, size_t bytes) {
  unsigned hash = 2166136261u;
#pragma clocl skip
  for (size_t i = 0; i < bytes; i++) hash = (hash ^ ((const unsigned char*)data)[i]) * 16777619u;
  printf("%s %08x\n", name, hash);
}
#endif
