#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kCount = 4096 };
static int out[4 * kCount], in[4 * kCount];
static long places[kCount];

static void rows_longer_than_their_stride(int* o, const int* length, int n, int m) {
  for (int i = 0; i < n; i++) /* refused ragged */
    for (int j = 0; j < length[i] % 7 + 4; j++) o[i * m + j] = i;
}

static void local_array_in_two_shapes(int* o, int n, int m) {
  for (int p = 0; p < n; p++) { /* spread local */
    int t[64];
    for (int q = 0; q < 64; q++) t[q] = p;
    for (int j = 0; j < m; j++) t[9] += t[m + j];
    for (int i = 0; i < m; i++)
      for (int j = 0; j < m; j++) t[i * m + j] += i + t[m + 1];
    o[p] = t[9];
  }
}

static void wrapping_integers(int* o, int n, unsigned long state) {
  for (int i = 0; i < n; i++) { /* spread wrapping */
    state += 0x5851F42D4C957F2Dul;
    o[i] = 0;
    if ((long)state < 0) o[i] += 1;
    if ((long)(i * 0x5851F42D4C957F2Dul) < 0) o[i] += 2;
    if (i * 0x9E3779B97F4A7C15ul >> 63) o[i] += 4;
    if (i << 28 >> 28 < 0) o[i] += 8;
  }
}

static void hash_decides_a_launch(int* o, int n) {
  for (int t = 0; t < 8; t++) {
    for (int i = 0; i < n; i++) o[i] = o[2 * n - 1 - i] + t; /* spread before the hash */
    if (t * 0x5851F42D4C957F2Dul >> 63)
      for (int i = 0; i < n; i++) o[i + n] += o[n - 1 - i];
  }
}

static void place_valid_only_for_records(int* o, const int* a, const long* place, int n) {
  int best = -1, found = 0;
  for (int i = 0; i < n; i++) /* refused records */
    if (a[i] > best) {
      best = a[i];
      found = a[place[i]];
    }
  o[0] = best + found;
}

static void count_fed_through_a_while(int* o, int* a, int n) {
  int count = 0;
  for (int i = 0; i < n; i++) {
    for (int k = i | 1; k > 0; k /= 2) {
      count += a[i] & 1;
      a[i] >>= 1;
    }
    o[i] = count;
  }
}

// Vectors would multiply the step by the trip's number, which rounds otherwise.
static void step_handed_on_in_memory(int* o, int rows, float step) {
  static float x[16][256];
  for (int i = 0; i < rows; i++) { /* spread steps */
    x[i][0] = (float)i;
    for (int j = 1; j < 256; j++) x[i][j] = x[i][j - 1] + step;
  }
  memcpy(o, x, sizeof x);
}

static void fill_then_read(int* o, int* middle, int** rows, int n) {
  for (int step = 0; step < 1; step++) {
    for (int i = 0; i < n; i++) middle[i] = 7 * i; /* spread between rows */
    for (int r = 0; r < 2; r++)
      for (int i = 0; i < n; i++) o[r * n + i] = rows[r][i] + middle[n - 1 - i];
  }
}

static void array_between_the_rows_of_another(int* o, int* block, int n) {
  int* rows[2] = {block, block + 2L * n};
  fill_then_read(o, block + n, rows, n);
}

static void show(const char* name) {
  unsigned long hash = 0;
#pragma clocl skip
  for (int i = 0; i < 4 * kCount; i++) {
    hash = hash * 1000003 + (unsigned)out[i];
    out[i] = i % 13;
    in[i] = i == 0 ? 5000 : i % 1000;
    places[i / 4] = i < 4 ? 0 : 1L << 40;
  }
  printf("%s %lx\n", name, hash);
}

int main(int argc, char** argv) {
  show(argc > 1 ? argv[1] : "start");
  rows_longer_than_their_stride(out, in, 1000 * argc, 4 * argc);
  show("ragged");
  local_array_in_two_shapes(out, 1000 * argc, 8 * argc);
  show("local");
  wrapping_integers(out, kCount * argc, (unsigned long)argc);
  show("wrapping");
  hash_decides_a_launch(out, kCount * argc);
  show("hash");
  place_valid_only_for_records(out, in, places, kCount * argc);
  show("records");
  count_fed_through_a_while(out, in, kCount * argc);
  show("count");
  step_handed_on_in_memory(out, 16 * argc, 0.1F * (float)argc);
  show("steps");
  array_between_the_rows_of_another(out, in, kCount * argc);
  show("between");
  return 0;
}
