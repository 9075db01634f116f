// The shortest paths between all pairs of a dense graph's vertices. Argument: the vertices.
#include "suite.h"

void compute(int n, int distance[n][n]) {
  for (int k = 0; k < n; k++) {
    for (int i = 0; i < n; i++) {
      for (int j = 0; j < n; j++) {
        int through = distance[i][k] + distance[k][j];
        distance[i][j] = through < distance[i][j] ? through : distance[i][j];
      }
    }
  }
}

int main(int argc, char** argv) {
  int n = argument_or(argc, argv, 1, BY_SIZE(60, 1500, 4096));
  int(*distance)[n] = malloc(sizeof(int[n][n]));
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) distance[i][j] = i == j ? 0 : 1 + (int)(100000 * noise((long)i * n + j));
  }

  double start = seconds();
  compute(n, distance);
  double elapsed = seconds() - start;

  double checksum = 0;
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) checksum += weight((long)i * n + j) * distance[i][j];
  }
  report(elapsed, checksum, 2 * 4.0 * n * n, 2.0 * n * n * n);
  return 0;
}
