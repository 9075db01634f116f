// The nearest neighbours of each query among a set of points, by exhaustive search.
// Arguments: the points, and the queries.
#include <float.h>

#include "suite.h"

#define DIMENSIONS 16
#define K 8

void compute(int points, int queries, float point[][DIMENSIONS], float query[][DIMENSIONS], int nearest[][K]) {
  for (int q = 0; q < queries; q++) {
    float best[K];
    int which[K];
    for (int k = 0; k < K; k++) {
      best[k] = FLT_MAX;
      which[k] = -1;
    }
    for (int p = 0; p < points; p++) {
      float distance = 0;
      for (int d = 0; d < DIMENSIONS; d++) {
        float difference = query[q][d] - point[p][d];
        distance += difference * difference;
      }
      if (distance < best[K - 1]) {
        int k = K - 1;
        while (k > 0 && best[k - 1] > distance) {
          best[k] = best[k - 1];
          which[k] = which[k - 1];
          k--;
        }
        best[k] = distance;
        which[k] = p;
      }
    }
    for (int k = 0; k < K; k++) nearest[q][k] = which[k];
  }
}

int main(int argc, char** argv) {
  int points = argument_or(argc, argv, 1, BY_SIZE(300, 32768, 131072));
  int queries = argument_or(argc, argv, 2, BY_SIZE(70, 4096, 65536));
  float(*point)[DIMENSIONS] = malloc(points * sizeof *point);
  float(*query)[DIMENSIONS] = malloc(queries * sizeof *query);
  int(*nearest)[K] = calloc(queries, sizeof *nearest);
  // Whole coordinates make every distance exact, so that all compilers find the same neighbours.
  for (int d = 0; d < DIMENSIONS; d++) {
    for (int p = 0; p < points; p++) point[p][d] = (float)(int)(256 * noise(2 * ((long)p * DIMENSIONS + d)));
    for (int q = 0; q < queries; q++) query[q][d] = (float)(int)(256 * noise(2 * ((long)q * DIMENSIONS + d) + 1));
  }

  double start = seconds();
  compute(points, queries, point, query, nearest);
  double elapsed = seconds() - start;

  double checksum = 0;
  for (int q = 0; q < queries; q++) {
    for (int k = 0; k < K; k++) checksum += weight((long)q * K + k) * nearest[q][k];
  }
  double bytes = 4.0 * DIMENSIONS * ((double)points + queries) + 4.0 * K * queries;
  report(elapsed, checksum, bytes, 3.0 * DIMENSIONS * points * queries);
  return 0;
}
