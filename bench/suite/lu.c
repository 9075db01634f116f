// LU factorisation in place, without pivoting, of a diagonally dominant matrix. Argument: the order.
#include "suite.h"

void compute(int n, double a[n][n]) {
  for (int k = 0; k < n; k++) {
    for (int i = k + 1; i < n; i++) a[i][k] /= a[k][k];
    for (int i = k + 1; i < n; i++) {
      for (int j = k + 1; j < n; j++) a[i][j] -= a[i][k] * a[k][j];
    }
  }
}

int main(int argc, char** argv) {
  int n = argument_or(argc, argv, 1, BY_SIZE(70, 2000, 4096));
  double(*a)[n] = malloc(sizeof(double[n][n]));
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) a[i][j] = noise((long)i * n + j) + (i == j ? n : 0);
  }

  double start = seconds();
  compute(n, a);
  double elapsed = seconds() - start;

  report(elapsed, checksum_of(a[0], (long)n * n), 2 * 8.0 * n * n, 2.0 / 3 * n * n * n);
  return 0;
}
