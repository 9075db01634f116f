// Conjugate gradients for Poisson's equation in a cube, with the matrix in compressed sparse rows.
// Arguments: the points along a side, and the steps.
#include "suite.h"

typedef struct {
  int rows;
  int* start;
  int* column;
  double* value;
} Matrix;

static void multiply(const Matrix* a, const double* x, double* y) {
  for (int i = 0; i < a->rows; i++) {
    double sum = 0;
    for (int k = a->start[i]; k < a->start[i + 1]; k++) sum += a->value[k] * x[a->column[k]];
    y[i] = sum;
  }
}

static double dot(int n, const double* x, const double* y) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += x[i] * y[i];
  return sum;
}

void compute(const Matrix* a, const double* b, double* x, int steps) {
  int n = a->rows;
  double* r = malloc(n * sizeof(double));
  double* p = malloc(n * sizeof(double));
  double* q = malloc(n * sizeof(double));
  for (int i = 0; i < n; i++) {
    x[i] = 0;
    r[i] = p[i] = b[i];
  }
  double rho = dot(n, r, r);
  for (int step = 0; step < steps; step++) {
    multiply(a, p, q);
    double alpha = rho / dot(n, p, q);
    for (int i = 0; i < n; i++) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
    }
    double before = rho;
    rho = dot(n, r, r);
    for (int i = 0; i < n; i++) p[i] = r[i] + rho / before * p[i];
  }
  free(r);
  free(p);
  free(q);
}

static Matrix laplacian(int side) {
  int n = side * side * side, count = 0;
  Matrix a = {n, malloc((n + 1L) * sizeof(int)), malloc(7L * n * sizeof(int)), malloc(7L * n * sizeof(double))};
  const int stride[3] = {side * side, side, 1};
  for (int i = 0; i < n; i++) {
    a.start[i] = count;
    for (int k = 0; k < 7; k++) {
      int direction = (k > 3) - (k < 3), step = stride[k < 3 ? k : k > 3 ? 6 - k : 0];
      int coordinate = i / step % side + direction;
      if (coordinate < 0 || coordinate >= side) continue;
      a.column[count] = i + direction * step;
      a.value[count++] = direction == 0 ? 6 : -1;
    }
  }
  a.start[n] = count;
  return a;
}

int main(int argc, char** argv) {
  Matrix a = laplacian(argument_or(argc, argv, 1, BY_SIZE(12, 100, 200)));
  int n = a.rows, steps = argument_or(argc, argv, 2, BY_SIZE(6, 100, 300));
  double* b = malloc(n * sizeof(double));
  double* x = malloc(n * sizeof(double));
  for (int i = 0; i < n; i++) b[i] = x[i] = noise(i);

  double start = seconds();
  compute(&a, b, x, steps);
  double elapsed = seconds() - start;

  // A step reads the matrix, and reads and writes four vectors.
  double entries = a.start[n];
  report(elapsed, checksum_of(x, n), (12 * entries + (4 + 8 * 8.0) * n) * steps, (2 * entries + 10.0 * n) * steps);
  return 0;
}
