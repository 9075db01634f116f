"""Loops that are parallel only after a rewrite, and their neighbours that must stay as they are."""

PRELUDE = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Small whole numbers, so that every result is exact. */
static double* numbers(long count, unsigned seed) {
  double* a = malloc((count + 1) * sizeof *a);
#pragma clocl skip
  for (long i = 0; i < count; i++) a[i] = (int)((seed = seed * 1103515245 + 12345) >> 16) % 19 - 6;
  return a;
}

static void show(const double* a, long count) {
  unsigned long hash = 0;
#pragma clocl skip
  for (long i = 0; i < count; i++) hash = hash * 1000003 + (long)a[i];
  printf("%lx\\n", hash);
}
"""

SEPARATE_MEMORY = {"CLOCL_OFFLOAD_ZERO_COPY": "0"}


def check_sizes(program, largest):
    """The loops marked `spread` run on the device, and all loops are right when they are empty or short."""
    for size in (0, 1, 2, 3, 65):
        program.check(size)
    for marker in program.marked("stays"):
        assert program.loop(marker)["verdict"] == "host", program.loop(marker)
    return program.check(largest, on_device=program.marked("spread"), env=SEPARATE_MEMORY)


def fallbacks(program, run, marker):
    return run.nests[program.loop(marker)["id"]].get("fallbacks", {})


def test_old_values_are_read_from_a_copy(offload):
    source = """
    void advect(double* u, int n) {
      for (int t = 0; t < 3; t++)
        for (int i = n - 1; i > 0; i--) u[i] -= 2 * (u[i] - u[i - 1]); /* spread upwind */
    }
    void take_item(double* best, int room, int weight, double value) {
      for (int w = room; w >= weight; w--) /* spread knapsack */
        if (best[w - weight] + value > best[w]) best[w] = best[w - weight] + value;
    }
    void pull(double* a, int n, int k) {
      for (int i = 0; i < n; i++) a[i] = a[i + k] + 1; /* spread pull */
    }
    void add_rows_below(int n, double b[n][n]) {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) /* spread rows */
          for (int k = i + 1; k < n; k++) b[i][j] += b[k][j];
    }
    void smooth(double* a, int n) {
      for (int i = 1; i < n - 1; i++) a[i] = a[i + 1] - a[i - 1]; /* stays half new */
    }
    int main(int argc, char** argv) {
      int n = atoi(argv[1]), side = n < 70 ? n : 70;
      double *a = numbers(3 * n + 2, 1), *b = numbers(side * side, 2);
      advect(a, n), show(a, n);
      take_item(a, n, 7, 3), take_item(a, n, 0, 1), take_item(a, n, n / 2 + 1, 50), show(a, n + 1);
      pull(a, n, 1), pull(a, n, n), pull(a + 1, n, -1), show(a, 2 * n);
      if (side) add_rows_below(side, (void*)b), show(b, side * side);
      smooth(a, n), show(a, n);
    }
    """
    program = offload(PRELUDE + source, "--offload-all")
    run = check_sizes(program, 5000)
    assert "the old values of `u` are read from a copy" in program.loop("spread upwind")["summary"]
    assert not fallbacks(program, run, "spread knapsack")
    assert fallbacks(program, run, "spread pull") == {
        "the sizes are such that an iteration reads what the loop has written to `a`": 1
    }


def test_values_handed_to_the_next_iteration_are_computed_again(offload):
    source = """
    double filter(double* out, const double* in, int n) {
      double x1 = 5, x2 = 7;
      for (int i = 0; i < n; i++) { /* spread delay line */
        double x = in[i] * in[i];
        out[i] = x - 2 * x1 + x2;
        x2 = x1, x1 = x;
      }
      return 1000 * x1 + x2;
    }
    int ring(double* out, const double* in, int n) {
      int before = n - 1, far = 0;
      for (int i = 0; i < n; i++) { /* spread ring */
        out[i] = in[i] - in[before] * in[far];
        far = before, before = i;
      }
      return 10000 * before + far;
    }
    void hold(double* out, const double* in, int n) {
      double held = 0;
      for (int i = 0; i < n; i++) { /* stays held */
        out[i] = held;
        if (in[i] > 0) held = in[i];
      }
    }
    int main(int argc, char** argv) {
      int n = atoi(argv[1]);
      double *a = numbers(n, 1), *b = numbers(n, 2);
      printf("%g\\n", filter(b, a, n)), show(b, n);
      printf("%d\\n", ring(b, a, n)), show(b, n);
      hold(b, a, n), show(b, n);
    }
    """
    check_sizes(offload(PRELUDE + source, "--offload-all"), 5000)


def test_running_counts_become_prefix_sums(offload):
    source = """
    int keep_positive(double* out, const double* in, int n) {
      int count = 0;
      for (int i = 0; i < n; i++) /* spread filter */
        if (in[i] > 0) out[count++] = in[i];
      return count;
    }
    long offsets(double* start, const double* length, int n, long total) {
      for (int i = 0; i < n; i++) { /* spread offsets */
        start[i] = total;
        total += (long)length[i];
      }
      return total;
    }
    int drop_repeats(double* a, int n) {
      int count = 1;
      for (int i = 1; i < n; i++) /* stays depends on the count */
        if (a[i] != a[count - 1]) a[count++] = a[i];
      return count;
    }
    void accumulate(double* a, int n) {
      double sum = 0;
      for (int i = 0; i < n; i++) a[i] = sum += a[i]; /* stays would round differently */
    }
    int main(int argc, char** argv) {
      int n = atoi(argv[1]);
      double *a = numbers(n, 1), *b = numbers(n, 2);
      printf("%d\\n", keep_positive(b, a, n)), show(b, n);
      printf("%ld\\n", offsets(b, a, n, -(1L << 40))), show(b, n);
      printf("%d\\n", drop_repeats(a, n)), show(a, n);
      accumulate(a, n), show(a, n);
    }
    """
    check_sizes(offload(PRELUDE + source, "--offload-all"), 3 * 64 * 64 + 1)


def test_early_exits_are_searched_for_within_the_array(offload):
    source = """
    int double_until(double* a, int limit, double key) {
      int i;
      for (i = 0; i < limit; i++) { /* spread until */
        if (a[i] == key) break;
        a[i] *= 2;
      }
      return i;
    }
    int divides(const double* a, int n) {
      int i;
      for (i = 0; i < n; i++) /* stays a later division may trap */
        if (a[i] == 0 || 720 / (int)a[i] == 60) break;
      return i;
    }
    int main(int argc, char** argv) {
      int n = atoi(argv[1]);
      double* a = numbers(n + 1, 1);
      a[n] = a[n / 2] = 99;
      printf("%d\\n", double_until(a, n, 99)), show(a, n);
      printf("%d\\n", double_until(a, n, 0.5)), show(a, n);
      printf("%d\\n", double_until(a, 1 << 30, 99)), show(a, n);
      printf("%d\\n", divides(a, n));
    }
    """
    program = offload(PRELUDE + source, "--offload-all")
    run = check_sizes(program, 5000)
    assert fallbacks(program, run, "spread until") == {"the extent of `a` is not known": 1}


def test_loops_are_split_where_their_dependences_meet(offload):
    source = """
    void subtract(double* a, int n, int k) {
      for (int i = 0; i < n; i++) a[i] -= a[k] - 1; /* spread pivot */
    }
    void fold(double* a, int n) {
      for (int i = 0; i < n; i++) a[i] = a[n - 1 - i] + i; /* spread mirror */
    }
    void shortest_paths(int n, double d[n][n]) {
      for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++) /* spread paths */
          for (int j = 0; j < n; j++) d[i][j] = d[i][j] < d[i][k] + d[k][j] + 12 ? d[i][j] : d[i][k] + d[k][j] + 12;
    }
    int main(int argc, char** argv) {
      int n = atoi(argv[1]), side = n < 70 ? n : 70;
      double *a = numbers(n + 1, 1), *d = numbers(side * side, 2);
      subtract(a, n, 0), subtract(a, n, n / 3), subtract(a, n, n), show(a, n);
      fold(a, n), fold(a, n + 1), show(a, n);
      if (side) shortest_paths(side, (void*)d), show(d, side * side);
    }
    """
    program = offload(PRELUDE + source, "--offload-all")
    run = check_sizes(program, 5000)
    assert not fallbacks(program, run, "spread pivot")


def test_a_time_loop_around_a_scatter_is_not_taken_for_one(offload):
    source = """
    int main(int argc, char** argv) {
      int n = atoi(argv[1]), steps = atoi(argv[2]), *place = malloc(n * sizeof *place);
      double *a = numbers(n, 1), *b = numbers(n, 2);
    #pragma clocl skip
      for (int i = 0; i < n; i++) place[i] = n - 1 - i;
      for (int t = 0; t < steps; t++)
        for (int i = 0; i < n; i++) a[place[i]] = b[i] + t; /* spread scatter */
      show(a, n);
    }
    """
    program = offload(PRELUDE + source, "--offload-all")
    run = program.check(5000, 4, on_device=program.marked("spread"))
    assert not any(nest.get("fallbacks") for nest in run.nests.values()), run.nests
