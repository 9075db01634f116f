// The shortest paths from one vertex of a sparse graph, in rounds until nothing changes. Argument: the vertices.
#include "suite.h"

#define UNREACHED 1000000000

// Edges first[v] to first[v + 1] lead into v. Returns the rounds.
int compute(int n, const int* first, const int* from, const int* length, int* distance, int* next) {
  for (int v = 0; v < n; v++) distance[v] = v == 0 ? 0 : UNREACHED;
  int rounds = 0, changed = 1;
  while (changed) {
    changed = 0;
    for (int v = 0; v < n; v++) {
      int best = distance[v];
      for (int e = first[v]; e < first[v + 1]; e++) {
        if (distance[from[e]] + length[e] < best) best = distance[from[e]] + length[e];
      }
      if (best < distance[v]) changed = 1;
      next[v] = best;
    }
    for (int v = 0; v < n; v++) distance[v] = next[v];
    rounds++;
  }
  return rounds;
}

int main(int argc, char** argv) {
  int n = argument_or(argc, argv, 1, BY_SIZE(500, 500000, 4000000));
  int* first = malloc((n + 1L) * sizeof(int));
  first[0] = 0;
  for (int v = 0; v < n; v++) first[v + 1] = first[v] + 2 + (int)(16 * noise(v));
  int edges = first[n], reach = n / 50 + 10;  // edges are local, as roads are
  int* from = malloc(edges * sizeof(int));
  int* length = malloc(edges * sizeof(int));
  for (int v = 0; v < n; v++) {
    for (int e = first[v]; e < first[v + 1]; e++) {
      from[e] = abs(v + (int)(reach * (2 * noise(n + 2L * e) - 1))) % n;
      length[e] = 1 + (int)(100 * noise(n + 2L * e + 1));
    }
  }
  int* distance = calloc(n, sizeof(int));
  int* next = calloc(n, sizeof(int));

  double start = seconds();
  int rounds = compute(n, first, from, length, distance, next);
  double elapsed = seconds() - start;

  double checksum = 0;
  for (int v = 0; v < n; v++) checksum += distance[v] == UNREACHED ? 0 : weight(v) * distance[v];
  report(elapsed, checksum, (8.0 * edges + 12.0 * n) * rounds, 2.0 * edges * rounds);
  return 0;
}
