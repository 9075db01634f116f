/* Ways of reaching memory. */
#include <stdlib.h>
#include <string.h>

#include "data.h"

typedef struct {
  double position[3];
  float mass;
  short kind;
} Particle;
typedef struct {
  double x, y;
} Point;
struct Grid {
  int rows, cols;
  double* cells;
};

static double a[N], b[N], wide[N][M];
double* cursor;

static void scale_rows(int rows, int cols, double matrix[rows][cols]) {
  int width = cols;
  cols = 0;
  for (int i = 0; i < rows; i++) /* device variable-length rows */
    for (int j = 0; j < width; j++) matrix[i][j] = matrix[i][j] * 2 + j + cols;
}

static Point rotated(Point p) { return (Point){-p.y, p.x}; }

static double* walk(double* to, const double* from, const double* end) {
  while (from != end) *to++ = 3 * *from++; /* device pointer walk */
  return to;
}

static void fill_grid(void* argument) {
  for (int i = 0; i < ((struct Grid*)argument)->rows; i++) { /* device void pointer and row pointer */
    const struct Grid* grid = argument;
    double* row = grid->cells + i * grid->cols;
    for (double* p = row; p < row + grid->cols; p++) *p = i + (p - row);
  }
}

int main(void) {
  fill(a, N, 1);
  fill(wide[0], N * M, 2);
  scale_rows(N, M, wide);
  show("rows", wide, sizeof wide);
  printf("%d\n", (int)(walk(b, a, a + N) - b));
  show("walk", b, sizeof b);

  struct Grid grid = {N, M, malloc(N * M * sizeof(double))};
  fill_grid(&grid);
  show("grid", grid.cells, N * M * sizeof(double));

  Particle* particles = calloc(N, sizeof *particles);
  for (int i = 0; i < N; i++) { /* device array of records */
    Particle* p = &particles[i];
    for (int d = 0; d < 3; d++) p->position[d] = a[i] + d;
    p->mass = i * 0.5f;
    p->kind = (short)(i * 1000);
  }
  show("particles", particles, N * sizeof *particles);

  Point points[N], total = {1, 2};
  for (int i = 0; i < N; i++) { /* device records by value */
    Point p = {a[i], b[i]};
    points[i] = rotated(rotated(rotated(p)));
    total.x += points[i].x;
  }
  show("points", points, sizeof points);
  printf("%g %g\n", total.x, total.y);

  double* planes[N];
  for (int i = 0; i < N; i++) planes[i] = wide[N - 1 - i]; /* host table of pointers */
  for (int i = 0; i < N; i++) {                            /* device rows copied whole */
    double window[M];
    memset(window, 0, sizeof window);
    memcpy(window + 1, planes[i], (M - 2) * sizeof(double));
    b[i] = window[0] + window[5] + window[M - 1];
  }
  show("copied", b, sizeof b);

  Point* chosen[N];
  for (int i = 0; i < N; i++) chosen[i] = &points[i * 2 % N];
  for (int i = 0; i < N; i++) chosen[i]->y += chosen[i]->x * i; /* device pointers to records */
  show("chosen", points, sizeof points);

  cursor = b;
  for (int i = 0; i < N - 5; i++) *cursor++ += i; /* device global pointer */
  printf("%d\n", (int)(cursor - b));

  double *now = a, *next = b;
  for (int step = 0; step < 3; step++) {                               /* host swap */
    for (int i = 1; i < N - 1; i++) next[i] = now[i - 1] + now[i + 1]; /* device swapped */
    double* old = now;
    now = next;
    next = old;
  }
  show("swapped", now, sizeof a);
  free(particles);
  free(grid.cells);
  return 0;
}
