"""Programs whose searches have a known outcome. Nothing here depends on how fast anything runs."""

# Prints `score 100` as the original and `score 10` when the platform is loaded, so with --metric offloading wins.
SCORED = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#ifndef N
#define N 200000
#endif
static double a[N], b[N];

static int offloaded(void) {
  char line[1000];
  int found = 0;
  FILE *maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps)) found |= strstr(line, "/libclocl.so") != NULL;
  fclose(maps);
  return found;
}

static void work(double x) {
  for (int i = 0; i < N; i++) b[i] = (a[i] + i) * x; /* hot */
}
%(functions)s
int main(int argc, char **argv) {
  double x = 2;
  %(before)s
  work(x);
  %(after)s
  printf("score %%d, b %%.1f\n", offloaded() ? 10 : 100, b[N - 1]);
  return 0;
}
"""

BY_SCORE = ("--metric", "score")
GUESS_ONLY = ("--population", "1", "--generations", "0")
# With one nest and one device, there is a second trial only if tuning happens to beat the first guess.
TWO_DEVICES = {"POCL_DEVICES": "pthread basic"}


def scored(before="", after="", functions=""):
    return SCORED % {"before": before, "after": after, "functions": functions}
