// The pressure solver of the Himeno benchmark, on static arrays: Jacobi sweeps of a 19-point stencil for Poisson's
// equation in curvilinear coordinates. The grid is size M; -DNI=257 -DNJ=257 -DNK=513 gives size L.
#include <stdio.h>
#include <time.h>

#ifndef NI
#define NI 129
#define NJ 129
#define NK 257
#endif
#ifndef SWEEPS
#define SWEEPS 200
#endif

static float pressure[NI][NJ][NK], next[NI][NJ][NK], source[NI][NJ][NK], fluid[NI][NJ][NK];
static float ahead[3][NI][NJ][NK], behind[3][NI][NJ][NK], mixed[3][NI][NJ][NK], diagonal[NI][NJ][NK];

static void set_up(void) {
  for (int i = 0; i < NI; i++) {
    for (int j = 0; j < NJ; j++) {
      for (int k = 0; k < NK; k++) {
        for (int axis = 0; axis < 3; axis++) {
          ahead[axis][i][j][k] = behind[axis][i][j][k] = 1;
          mixed[axis][i][j][k] = 0;
        }
        diagonal[i][j][k] = 1.0f / 6;
        pressure[i][j][k] = (float)(i * i) / (float)((NI - 2) * (NI - 2));
        source[i][j][k] = 0;
        fluid[i][j][k] = 1;
      }
    }
  }
}

// Returns the squared residual of the last sweep.
static double relax(int sweeps, float omega) {
  double residual = 0;
  for (int sweep = 0; sweep < sweeps; sweep++) {
    residual = 0;
    for (int i = 1; i < NI - 2; i++) {
      for (int j = 1; j < NJ - 2; j++) {
        for (int k = 1; k < NK - 2; k++) {
          float ij = pressure[i + 1][j + 1][k] - pressure[i + 1][j - 1][k] - pressure[i - 1][j + 1][k] +
                     pressure[i - 1][j - 1][k];
          float jk = pressure[i][j + 1][k + 1] - pressure[i][j - 1][k + 1] - pressure[i][j + 1][k - 1] +
                     pressure[i][j - 1][k - 1];
          float ik = pressure[i + 1][j][k + 1] - pressure[i - 1][j][k + 1] - pressure[i + 1][j][k - 1] +
                     pressure[i - 1][j][k - 1];
          float around = ahead[0][i][j][k] * pressure[i + 1][j][k] + ahead[1][i][j][k] * pressure[i][j + 1][k] +
                         ahead[2][i][j][k] * pressure[i][j][k + 1] + mixed[0][i][j][k] * ij + mixed[1][i][j][k] * jk +
                         mixed[2][i][j][k] * ik + behind[0][i][j][k] * pressure[i - 1][j][k] +
                         behind[1][i][j][k] * pressure[i][j - 1][k] + behind[2][i][j][k] * pressure[i][j][k - 1] +
                         source[i][j][k];
          float change = (around * diagonal[i][j][k] - pressure[i][j][k]) * fluid[i][j][k];
          residual += change * change;
          next[i][j][k] = pressure[i][j][k] + omega * change;
        }
      }
    }
    for (int i = 1; i < NI - 2; i++) {
      for (int j = 1; j < NJ - 2; j++) {
        for (int k = 1; k < NK - 2; k++) pressure[i][j][k] = next[i][j][k];
      }
    }
  }
  return residual;
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(void) {
  set_up();
  double start = seconds();
  double residual = relax(SWEEPS, 0.8f);
  double elapsed = seconds() - start;

  double operations = 34.0 * (NI - 3) * (NJ - 3) * (NK - 3) * SWEEPS;
  printf("residual %.6e, pressure at the centre %.6f\n", residual, pressure[NI / 2][NJ / 2][NK / 2]);
  printf("time %.6f s, %.0f MFLOPS\n", elapsed, operations / elapsed / 1e6);
  return 0;
}
