// Nests that are blocked for registers and caches. Sums are not exact, so the hashes show any change of order. The
// command line has pairs of sizes.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int n, m;

static size_t elements(void) { return 2 * (size_t)(n + 1) * (size_t)(n + m + 1); }

static double* matrix(int seed) {
  double* values = malloc(sizeof(double) * elements());
#pragma clocl skip
  for (size_t i = 0; i < elements(); i++) values[i] = (double)((i * (size_t)seed + i / 7) % 23 + 1) / 29;
  return values;
}

static void show(const char* name, void* values) {
  unsigned long hash = 0;
#pragma clocl skip
  for (size_t i = 0; i < elements() * sizeof(double); i++) hash = hash * 1000003 + ((unsigned char*)values)[i];
  printf("%s %lx\n", name, hash);
  free(values);
}

// The triangle of `a` that is not read holds infinities, which must not reach a result.
static void triangular_factor(double* c, const double* a, const double* b) {
  for (int i = 0; i < n; i++) /* panels: rows end early */
    for (int j = 0; j < m; j++) {
      double sum = -0.0;
      for (int k = 0; k < i; k++) sum += a[i * n + k] * b[k * m + j];
      c[i * m + j] = sum;
    }
}

static void banded(double* c, const double* a, const double* b) {
  for (int i = 0; i < n; i++) /* panels: both ends move */
    for (int j = 0; j < n; j++) {
      const double before = c[i * n + j];
      double sum = 1;
      for (int k = j; k <= i; k++) sum += a[k * n + i] * b[j * n + k];
      c[i * n + j] = sum - before;
    }
}

static void rank_two(double* c, const double* a, const double* b) {
  for (int i = 0; i < n; i++) /* panels: four operands */
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < m; k++) c[i * n + j] += a[j * m + k] * 0.3 * b[i * m + k] + b[j * m + k] * a[i * m + k];
}

static void shortest_detours(int* c, const int* a, const int* b) {
  for (int i = 0; i < n; i++) /* panels: min-plus */
    for (int j = 0; j < m; j++) {
      int best = 1 << 30;
      for (int k = 0; k < n; k++) {
        const int length = (a[i * n + k] & 1023) + (b[k * m + j] & 1023);
        if (length < best) best = length;
      }
      c[i * m + j] = best;
    }
}

static void batch_of_distances(double* c, const double* a, const double* b, int batch) {
  for (int h = 0; h < batch; h++) /* panels: a third axis, and two loops */
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) {
        float sum = 0;
        for (int half = 0; half < 2; half++)
          for (int k = 0; k < n / 2; k++) {
            const float gap = (float)a[(h * n + i) * n + 2 * k + half] - (float)b[k * m + j];
            sum = fmaxf(sum * 0.5f, gap * gap);
          }
        c[(h * n + i) * m + j] = sum;
      }
}

static void symmetric(double* c, const double* a, const double* b) {
  for (int i = 0; i < n; i++) /* expanded */
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = 0; k < i; k++) {
        c[k * m + j] += b[i * m + j] * a[i * n + k];
        sum += b[k * m + j] * a[i * n + k];
      }
      c[i * m + j] = 0.7 * c[i * m + j] + sum;
    }
}

static void in_place(double* b, const double* a) {
  for (int i = 0; i < n; i++) /* snapshot */
    for (int j = 0; j < m; j++)
      for (int k = i + 1; k < n; k++) b[i * m + j] += a[k * n + i] * b[k * m + j];
}

static void column_filter(double* y, double* x) {
  for (int j = 0; j < m; j++) { /* columns */
    double last = 0;
    y[j] = 1;
    for (int i = 1; i < n; i++) {
      y[i * m + j] = (x[i * m + j] + last) / (2 + y[(i - 1) * m + j]);
      last = x[i * m + j];
    }
    for (int i = n - 2; i >= 0; i--) x[i * m + j] = x[i * m + j] * y[i * m + j] - x[(i + 1) * m + j] / 3;
  }
}

static void relax(double* a, double* b) {
  for (int t = 0; t < n / 2; t++) { /* tiles: two sweeps */
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++) b[i * m + j] = (a[(i - 1) * m + j] + a[(i + 1) * m + j] + a[i * m + j + 1]) / 3;
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++) a[i * m + j] = b[i * m + j - 1] * 0.9;
  }
}

static void relax_in_place(double* a) {
  for (int t = 0; t < n / 2; t++) /* tiles: one sweep */
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        a[i * m + j] = (a[(i - 1) * m + j] + a[(i + 1) * m + j] + a[i * m + j - 1] + a[i * m + j + 1]) / 4.1;
}

static void eliminate(double* a) {
  for (int k = 0; k < n; k++) /* tiles: factors */
    for (int i = k + 1; i < n; i++) {
      const double factor = a[i * n + k] / (a[k * n + k] + n);
      for (int j = k + 1; j < n; j++) a[i * n + j] -= factor * a[k * n + j];
    }
}

int main(int argc, char** argv) {
  for (int pair = 1; pair + 1 < argc; pair += 2) {
    n = atoi(argv[pair]);
    m = atoi(argv[pair + 1]);
    double *a = matrix(3), *b = matrix(5), *lower = matrix(2), *c, *d;
#pragma clocl skip
    for (int i = 0; i < n * n; i++) lower[i] = i % n < i / n ? lower[i] : INFINITY;
    triangular_factor(c = matrix(7), lower, b), show("triangular", c);
    banded(c = matrix(7), a, b), show("banded", c);
    rank_two(c = matrix(7), a, b), show("rank two", c);
    shortest_detours((int*)(c = matrix(7)), (int*)a, (int*)b), show("detours", c);
    batch_of_distances(c = matrix(7), a, b, 1 + (n > 1)), show("distances", c);
    symmetric(c = matrix(7), a, b), show("symmetric", c);
    in_place(c = matrix(7), lower), show("in place", c);
    column_filter(c = matrix(7), d = matrix(4)), show("filter", c), show("filtered", d);
    relax(c = matrix(7), d = matrix(4)), show("relaxed", c), show("halfway", d);
    relax_in_place(c = matrix(7)), show("relaxed in place", c);
    eliminate(c = matrix(7)), show("eliminated", c);
    free(a), free(b), free(lower);
  }
}
