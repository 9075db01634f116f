/* Each of these means the same with and without -fopenmp, except for `visits`. */
#include "data.h"

static double a[N], b[N][M];

static void share_out(void) {
#pragma omp for
  for (int i = 0; i < N; i++) a[i] += 1; /* threads orphaned */
}

int main(void) {
  int i, j, visits = 0;
  double sum = 0, t = 7;
  fill(a, N, 1);
#pragma omp parallel for private(j) reduction(+ : sum) collapse(2)
  for (i = 0; i < N; i++) /* device parallel for */
    for (j = 0; j < M; j++) sum += b[i][j] = a[i] * j;
#pragma omp parallel num_threads(2)
  share_out();
  for (int step = 0; step < 20; step++) { /* threads counted */
#pragma omp parallel num_threads(2) reduction(+ : visits)
    visits++;
  }
  _Pragma("omp parallel for private(t)") for (i = 0; i < N; i++) { /* threads private */
    t = a[i];
    a[i] = t * t;
  }
  printf("%g %d %g\n", sum, visits, t);
  show("a", a, sizeof a);
  return 0;
}
