// One nest of each shape that the scheduler treats differently. All values are small integers, so that no order of
// summation changes a result. The command line has pairs of sizes.
#include <stdio.h>
#include <stdlib.h>

static int n, m;

static double* matrix(int seed) {
  double* values = malloc(sizeof(double) * (size_t)(n + 2) * (size_t)(m + n + 2));
#pragma clocl skip
  for (int i = 0; i < (n + 2) * (m + n + 2); i++) values[i] = (i * seed + i / 7) % 5 - 2;
  return values;
}

static void show(const char* name, double* values) {
  double sum = 0;
#pragma clocl skip
  for (int i = 0; i < (n + 2) * (m + n + 2); i++) sum += values[i] * (i % 31 + 1);
  printf("%s %.1f\n", name, sum);
  free(values);
}

static void product(double* c, const double* a, const double* b) {
  for (int i = 0; i < n; i++) { /* nest product */
    for (int j = 0; j < m; j++) c[i * m + j] *= 2;
    for (int k = 0; k < n; k++)
      for (int j = 0; j < m; j++) c[i * m + j] += 3 * a[i * n + k] * b[k * m + j];
  }
}

static void triangle(double* c, const double* a) {
  for (int i = 0; i < n; i++) /* nest triangle */
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < m; k++) c[i * n + j] += a[i * m + k] * a[j * m + k];
}

static void there_and_back(double* y, double* t, const double* a, const double* x) {
  for (int i = 0; i < n; i++) { /* nest there and back */
    t[i] = 0;
    for (int j = 0; j < m; j++) t[i] += a[i * m + j] * x[j];
    for (int j = 0; j < m; j++) y[j] += a[i * m + j] * t[i];
  }
}

static void sweeps(double* a, double* b) {
  for (int t = 0; t < 3; t++) { /* nest sweeps */
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++) b[i * m + j] = a[(i - 1) * m + j] + a[(i + 1) * m + j] - a[i * m + j - 1];
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++) a[i * m + j] = b[i * m + j] + t;
  }
}

static void wavefront(double* a) {
  for (int i = 1; i < n; i++) /* nest wavefront */
    for (int j = 1; j < m; j++) a[i * m + j] += a[(i - 1) * m + j] > a[i * m + j - 1] ? 1 : a[i * m + j - 1];
}

static void substitution(double* x, const double* l) {
  for (int i = 0; i < n; i++) { /* nest substitution */
    for (int j = 0; j < i; j++) x[i] -= l[i * n + j] * x[j];
    x[i] = x[i] > 0 ? 1 : -1;
  }
}

static void rows_through_scratch(double* a, double* scratch, const double* c) {
  for (int r = 0; r < n; r++) { /* nest scratch */
    for (int p = 0; p < m; p++) scratch[p] = a[r * m + p] + c[p];
    for (int p = 0; p < m; p++) a[r * m + p] = scratch[m - 1 - p];
  }
}

static void private_rows(double* out, const double* a) {
  for (int i = 0; i < n; i++) { /* nest private */
    double row[40], total = 0;
    for (int j = 0; j < 40; j++) row[j] = a[i + j % 3];
    for (int j = 0; j < 40; j++) total += row[j] * row[39 - j];
    out[i] = total;
  }
}

static void reductions(const double* a) {
  double sum = 7, top = -9, last = 0;
  int where = -1, latest = -1, low = 9, odd = 0, all = 5;
  for (int i = 0; i < n; i++) /* nest reductions */
    for (int j = 0; j < m; j++) {
      double value = a[i * m + j];
      sum += value;
      odd ^= (int)value + j;
      all = all && value < 2;
      if (value > top) top = value, where = i * m + j;
      if ((int)value <= low) low = (int)value, latest = i * m + j;
      if (value == 1) last = i + 0.5 * j;
    }
  printf("reductions %.1f %.1f %.1f %d %d %d %d %d\n", sum, top, last, where, latest, low, odd, all);
}

static void norm_of_rows(double* out, const double* a) {
  double total = 0;
  for (int i = 0; i < n; i++) { /* nest norms */
    double row = 0;
    for (int j = 0; j < m; j++) row += a[i * m + j] * a[i * m + j];
    out[i] = row;
    total += row;
  }
  printf("norms %.1f\n", total);
}

static void scatters(double* bins, double* out, const double* a) {
  for (int i = 0; i < n * m; i++) bins[(int)a[i] + 2] += i % 3; /* nest histogram */
  for (int i = 0; i < n; i++) out[(int)a[i] + 2 + 5 * i] = i;   /* nest scatter */
}

static void pivots(double* a) {
  for (int k = 0; k < n; k++) /* nest pivots */
    if (a[k] > 0)
      for (int j = 0; j < m; j++) a[j] = a[j] > 0 ? -1 : j % 3;
}

static void run_all(void) {
  double *a = matrix(3), *b = matrix(11), *out[12];
#pragma clocl skip
  for (int i = 0; i < 12; i++) out[i] = matrix(i + 1);
  product(out[0], a, b);
  triangle(out[1], a);
  there_and_back(out[2], out[3], a, b);
  sweeps(out[4], out[5]);
  wavefront(out[6]);
  substitution(out[7], a);
  rows_through_scratch(out[8], out[9], b);
  private_rows(out[10], a);
  reductions(a);
  norm_of_rows(out[11], b);
  scatters(out[2], out[3], a);
  pivots(out[5]);
#pragma clocl skip
  for (int i = 0; i < 12; i++) show("out", out[i]);
  free(a);
  free(b);
}

int main(int argc, char** argv) {
  for (int pair = 1; pair + 1 < argc; pair += 2) {
    n = atoi(argv[pair]);
    m = atoi(argv[pair + 1]);
    run_all();
  }
  return 0;
}
