/* Control flow, and the ways of writing a counted loop. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "data.h"

#define EACH(i, n) for (int i = 0; i < (n); i++)
#define SWAP(x, y) \
  do {             \
    double t = x;  \
    x = y;         \
    y = t;         \
  } while (0)

enum Colour { RED, GREEN, BLUE };
extern double gain;
double amplified(double x);
int verbose;
static double a[N], b[N];
static int kinds[N];

static int classify(double x) {
  if (x < 0) return RED;
  for (int k = 2; k < 5; k++)
    if ((int)x % k == 0) return GREEN;
  return BLUE;
}

static void accumulate(double* sum, size_t count, size_t stride) {
  for (size_t i = 1; i < count; i += stride) *sum += a[i]; /* device stride known at run time */
}

int main(void) {
  fill(a, N, 1);
  fill(b, N, 2);
  EACH(i, N) { /* device switch, continue and goto */
    if (verbose) printf("%d\n", i);
    switch (classify(a[i])) {
      case RED:
        if (i % 2) continue;
        kinds[i] = 10;
        /* fall through */
      case GREEN:
        kinds[i] += 5;
        break;
      default:
        kinds[i] = -1;
    }
    if (b[i] > 0) goto done;
    SWAP(a[i], b[i]);
  done:
    kinds[i] *= 3;
  }
  show("kinds", kinds, sizeof kinds);

  unsigned left = N;
  while (left--) b[left] = amplified(a[left]); /* device counts down in its test */
  printf("%u\n", left);
  show("amplified", b, sizeof b);

  double sum = 0.5;
  accumulate(&sum, N, 2);
  printf("%g\n", sum);

  long i = N - 1;
  unsigned char all = 1;
  while (i >= 3) { /* device while with an inner break */
    int k = 0;
    do {
      if (a[k] == a[i]) break;
    } while (++k < N);
    kinds[i] = k + abs((int)b[i]);
    all = all && k <= i;
    i -= 2;
  }
  printf("%ld %d\n", i, all);
  show("first", kinds, sizeof kinds);

  double complex z[N], total = 0;
  for (int j = 0; j < 3.7e1; j++) { /* device complex */
    double complex w = j == 5 ? CMPLX(INFINITY, NAN) : CMPLX(a[j], j);
    z[j] = isinf(creal(w * (1 + 2 * I))) ? 7 : conj(w) * w / (2 * I) + w;
    total += z[j];
  }
  printf("%g %g %g\n", creal(total), cimag(total), creal(z[5]));

#pragma clocl skip
  for (int j = 0; j < N; j++) b[j] += 1; /* host skipped */
  for (int j = 0; j < N; j++) {          /* host holds a skipped loop */
#pragma clocl skip
    for (int k = 0; k < M; k++) b[j] += k;
  }
  show("skipped", b, sizeof b);
  return 0;
}
