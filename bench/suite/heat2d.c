// Heat conduction on a square plate: a five-point stencil on two grids that swap roles.
// Arguments: the points along a side, and the steps.
#include "suite.h"

// Returns the grid that holds the last step.
double* compute(int n, int steps, double* now, double* next) {
  for (int step = 0; step < steps; step++) {
    for (int i = 1; i < n - 1; i++) {
      for (int j = 1; j < n - 1; j++) {
        double around = now[(i - 1) * n + j] + now[(i + 1) * n + j] + now[i * n + j - 1] + now[i * n + j + 1];
        next[i * n + j] = 0.2 * now[i * n + j] + 0.2 * around;
      }
    }
    double* old = now;
    now = next;
    next = old;
  }
  return now;
}

int main(int argc, char** argv) {
  int n = argument_or(argc, argv, 1, BY_SIZE(67, 2500, 8192));
  int steps = argument_or(argc, argv, 2, BY_SIZE(5, 200, 1000));
  long count = (long)n * n;
  double* now = malloc(count * sizeof(double));
  double* next = malloc(count * sizeof(double));
  for (long i = 0; i < count; i++) now[i] = next[i] = noise(i) + (i < n ? 100 : 0);

  double start = seconds();
  double* last = compute(n, steps, now, next);
  double elapsed = seconds() - start;

  report(elapsed, checksum_of(last, count), 2 * 8.0 * count * steps, 6.0 * (n - 2) * (n - 2) * steps);
  return 0;
}
