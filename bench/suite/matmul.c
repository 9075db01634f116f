// The product of two square matrices of doubles. Argument: the order.
#include "suite.h"

void compute(int n, const double* a, const double* b, double* c) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
  }
}

int main(int argc, char** argv) {
  int n = argument_or(argc, argv, 1, BY_SIZE(75, 1200, 4096));
  long count = (long)n * n;
  double* a = malloc(count * sizeof(double));
  double* b = malloc(count * sizeof(double));
  double* c = malloc(count * sizeof(double));
  for (long i = 0; i < count; i++) {
    a[i] = noise(2 * i);
    b[i] = noise(2 * i + 1);
    c[i] = -1;
  }

  double start = seconds();
  compute(n, a, b, c);
  double elapsed = seconds() - start;

  report(elapsed, checksum_of(c, count), 3 * 8.0 * count, 2.0 * count * n);
  return 0;
}
