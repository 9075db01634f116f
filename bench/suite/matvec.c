// A matrix's largest singular value by power iteration: products with the matrix and with its transpose.
// Arguments: the order, and the steps.
#include <math.h>

#include "suite.h"

double compute(int n, int steps, double a[n][n], double* x, double* y) {
  double norm = 0;
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < n; i++) {
      y[i] = 0;
      for (int j = 0; j < n; j++) y[i] += a[i][j] * x[j];
    }
    for (int j = 0; j < n; j++) {
      x[j] = 0;
      for (int i = 0; i < n; i++) x[j] += a[i][j] * y[i];
    }
    double squares = 0;
    for (int j = 0; j < n; j++) squares += x[j] * x[j];
    norm = sqrt(squares);
    for (int j = 0; j < n; j++) x[j] /= norm;
  }
  return sqrt(norm);
}

int main(int argc, char** argv) {
  int n = argument_or(argc, argv, 1, BY_SIZE(90, 3000, 10000));
  int steps = argument_or(argc, argv, 2, BY_SIZE(4, 20, 100));
  double(*a)[n] = malloc(sizeof(double[n][n]));
  double* x = malloc(n * sizeof(double));
  double* y = calloc(n, sizeof(double));
  for (int i = 0; i < n; i++) {
    x[i] = 1;
    for (int j = 0; j < n; j++) a[i][j] = noise((long)i * n + j) - 0.4;
  }

  double start = seconds();
  double largest = compute(n, steps, a, x, y);
  double elapsed = seconds() - start;

  report(elapsed, largest + checksum_of(x, n), 2 * 8.0 * n * n * steps, 4.0 * n * n * steps);
  return 0;
}
