// The acoustic wave equation in a cube, of fourth order in space: a 13-point stencil on static arrays.
// -DN sets the points along a side. Argument: the pairs of steps.
#include "suite.h"

#ifndef N
#define N BY_SIZE(21, 160, 384)
#endif

static double even[N][N][N], odd[N][N][N], speed[N][N][N];

// `other` holds the step before `u`, and gets the one after it.
static void advance(double u[N][N][N], double other[N][N][N]) {
  for (int i = 2; i < N - 2; i++) {
    for (int j = 2; j < N - 2; j++) {
      for (int k = 2; k < N - 2; k++) {
        double near =
            u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] + u[i][j + 1][k] + u[i][j][k - 1] + u[i][j][k + 1];
        double far =
            u[i - 2][j][k] + u[i + 2][j][k] + u[i][j - 2][k] + u[i][j + 2][k] + u[i][j][k - 2] + u[i][j][k + 2];
        double laplacian = 4.0 / 3 * near - 1.0 / 12 * far - 7.5 * u[i][j][k];
        other[i][j][k] = 2 * u[i][j][k] - other[i][j][k] + speed[i][j][k] * laplacian;
      }
    }
  }
}

void compute(int pairs) {
  for (int pair = 0; pair < pairs; pair++) {
    advance(even, odd);
    advance(odd, even);
  }
}

int main(int argc, char** argv) {
  int pairs = argument_or(argc, argv, 1, BY_SIZE(3, 50, 250));
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < N; j++) {
      for (int k = 0; k < N; k++) {
        even[i][j][k] = odd[i][j][k] = 1 + noise(((long)i * N + j) * N + k);
        speed[i][j][k] = i < N / 2 ? 0.05 : 0.12;
      }
    }
  }

  double start = seconds();
  compute(pairs);
  double elapsed = seconds() - start;

  double updates = 2.0 * pairs * (N - 4) * (N - 4) * (N - 4);
  report(elapsed, checksum_of(even[0][0], (long)N * N * N), 4 * 8 * updates, 19 * updates);
  return 0;
}
