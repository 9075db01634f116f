"""Offloaded programs on a cluster."""

from pathlib import Path

import pytest
from jobs import Cluster, nodes_with_kernels

HEAT = """
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char** argv) {
  int n = atoi(argv[1]), steps = atoi(argv[2]), watch = atoi(argv[3]);
  double *a = calloc(n * n, sizeof(double)), *b = calloc(n * n, sizeof(double)), total = 0;
  for (int i = 0, seed = 1; i < n * n; i++) a[i] = (seed = seed * 37 % 1009);
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++) /* split forth */
      for (int j = 1; j < n - 1; j++)
        b[i * n + j] = 0.25 * (a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1] + a[i * n + j + 1]);
    for (int i = 1; i < n - 1; i++) /* split back */
      for (int j = 1; j < n - 1; j++)
        a[i * n + j] = 0.25 * (b[(i - 1) * n + j] + b[(i + 1) * n + j] + b[i * n + j - 1] + b[i * n + j + 1]);
  }
  for (int t = 0; t < watch; t++) {
    a[(t * 53 % n) * n + 5] += 100;
    for (int i = 1; i < n - 1; i++) /* split rows */
      for (int j = 0; j < n; j++) b[i * n + j] = a[(i - 1) * n + j] - a[(i + 1) * n + j];
    for (int i = 0; i < n * n; i++) total += (long)b[i] % 7; /* whole */
    for (int i = 0; i < n * n; i++) a[i] += b[n * n - 1 - i] / 8; /* split mirrored */
    printf("%.17g\\n", a[(t * 71 % n) * n + 9]);
  }
  for (int i = 0; i < n * n; i++) total = total * 0.999 + a[i];
  printf("%.17g\\n", total);
}
"""

COLUMNS = """
#include <stdio.h>
#include <stdlib.h>
int main() {
  enum { N = 96 };
  double** grid = malloc(sizeof(double* [N]));
  for (int i = 0; i < N; i++) grid[i] = calloc(N, sizeof(double));
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < N; i++) /* split rows */
      for (int j = 0; j < N; j++) grid[i][j] += i * t + j;
    for (int j = 0; j < N; j++) /* split columns */
      for (int i = 1; i < N; i++) grid[i][j] = grid[i][j] * 2 - grid[i - 1][j] / 2;
    printf("%.0f %.0f %.0f\\n", grid[N - 1][0], grid[N / 2][N / 2], grid[N - 2][N - 1]);
  }
}
"""

TWO_ARRAYS = """
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
int main() {
  enum { N = 300000 };
  double *a = malloc(sizeof(double[N])), *b = malloc(sizeof(double[N]));
  for (int i = 0, seed = 1; i < N; i++) a[i] = b[i] = (seed = seed * 37 % 1009);
  for (int i = 0; i < N; i++) a[i] += i; /* kernel first */
  for (int i = 0; i < N; i++) b[i] *= i; /* kernel second */
  void (*volatile unknown)(void) = endgrent;
  unknown(); /* all arrays come back for this call */
  double digest = 0;
  for (int i = 0; i < N; i++) digest = digest * 0.999 + a[i];
  for (int i = 0; i < N; i++) digest = digest * 0.999 + b[i];
  printf("%.17g\\n", digest);
}
"""

SEARCHED = """
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
enum { N = 1 << 16 };
double a[N], b[N];
int main() {
  for (int i = 0; i < N; i++)
    for (int k = 0; k < 400; k++) a[i] = sqrt(a[i] + i + k);
  for (int i = 0; i < N; i++)
    for (int k = 0; k < 400; k++) b[i] = sqrt(b[i] + a[i] * k);
  printf("%.6f\\n", b[N / 2]);
  FILE* log = fopen(LOG, "a");
  fprintf(log, "%s\\n", getenv("OMPI_COMM_WORLD_RANK") ?: getenv("PMI_RANK") ?: "0");
}
"""


@pytest.fixture(scope="module")
def inside(build, kernel_caches):
    """The environment of a command in a job of three ranks."""
    with Cluster(build, 3, env={"CLOCL_DEVICES": "type = cpu AND name != oclgrind"}) as cluster:
        yield cluster.env


def test_a_split_stencil_exchanges_only_halos(offload, inside):
    program = offload(HEAT, "--offload-all", "--split", env=inside)
    n, row = 200, 200 * 8
    short, long = (program.check(n, steps, 0, env=inside) for steps in (2, 12))
    assert nodes_with_kernels(long.kernels) == {0, 1, 2}
    assert long.nests[program.loop("split forth")["id"]]["divided_runs"] == 12
    moved = [sum(transfer["args"]["bytes"] for transfer in run.transfers) for run in (short, long)]
    # In each of two nests, a row goes each way over two borders. Those between the other nodes go down and up.
    assert 0 < moved[1] - moved[0] <= 10 * 2 * 6 * row

    # The host, a nest on one device and a nest that reads across all parts come between the split ones.
    for zero_copy in ("1", "0"):
        run = program.check(n + 1, 1, 4, env={**inside, "CLOCL_OFFLOAD_ZERO_COPY": zero_copy})
        assert all(run.nests[program.loop(marker)["id"]]["divided_runs"] for marker in program.marked("split"))
    program.check(n, 3, 1, env={**inside, "CLOCL_OFFLOAD_MEMORY": str(n * row * 3 // 2)})
    program.check(n, 2, 1, on_device=["split forth"])


def test_parts_that_interleave_in_memory_are_right(offload, inside):
    program = offload(COLUMNS, "--offload-all", "--no-blocks", "--split", env=inside)
    run = program.check(env=inside)
    assert all(run.nests[program.loop(marker)["id"]]["divided_runs"] == 3 for marker in program.marked("split"))


@pytest.mark.parametrize(("node", "passes"), [(0, True), (1, False)])
def test_a_download_passes_later_kernels_only_on_this_node(offload, inside, node, passes):
    """It would wait for a marker, which on another node succeeds even if the kernel before it has failed."""
    env = {**inside, "CLOCL_DEVICES": f"{inside['CLOCL_DEVICES']} AND node = {node}", "CLOCL_OFFLOAD_ZERO_COPY": "0"}
    program = offload(TWO_ARRAYS, "--offload-all", "--no-blocks", env=env)
    run = program.check(on_device=program.marked("kernel"), env=env)
    queues = {transfer["tid"] for transfer in run.transfers if transfer["name"] == "download"}
    assert queues and (queues != {kernel["tid"] for kernel in run.kernels}) == passes


def test_a_search_measures_on_other_nodes_too(offload, inside):
    # Trials are in a sandbox, but for the folder of kernel caches.
    log = Path(inside["CLOCL_CACHE_DIR"]) / "ranks-of-trials"
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text("")
    program = offload(SEARCHED, "--nodes", "--generations", "0", flags=["-lm", f'-DLOG="{log}"'], env=inside)
    assert "The search measured on 3 nodes at once." in program.report["notes"]
    assert set(log.read_text().split()) >= {"0", "1"}
    program.check(env=inside)


def test_the_options_say_what_they_need(offload, command):
    assert (
        "--split found nothing to split"
        in offload(COLUMNS, "--offload-all", "--split", "--devices", "SELECT TOP 1").log
    )
    done = command("clocl-offload", "app.c", "--split")
    assert done.returncode == 2 and "--split needs --offload-all or --plan" in done.stderr
