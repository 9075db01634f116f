"""One nest on two devices, and kernels that are built for their sizes."""

import json

import pytest

TWO_DEVICES = {"POCL_DEVICES": "pthread pthread", "CLOCL_DEVICES": "type = cpu"}
PROGRAM = """
#include <stdio.h>
#include <stdlib.h>
typedef struct { double x, force; } Body;
int main(int argc, char** argv) {
  int n = atoi(argv[1]);
  double *a = malloc(sizeof(double[n * n + 1])), *y = calloc(n + 1, sizeof(double)), total = 0;
  Body* bodies = calloc(n + 1, sizeof(Body));
  int bins[16] = {0};
  for (int i = 0; i < n * n; i++) a[i] = i % 17; /* whole, and leaves `a` on its device */
  for (int i = 0; i < n; i++) /* shared product */
    for (int j = 0; j < n; j++) y[i] += a[i * n + j] * j;
  for (int i = n - 1; i >= 0; i -= 3) bodies[i].x = y[i] + 1; /* shared downward */
  for (int i = 0; i < n; i++) /* shared fields */
    for (int j = 0; j < n; j++) bodies[i].force += bodies[j].x - bodies[i].x * 2;
  for (int i = 0; i < n; i++) bins[(int)y[i] & 15] += 1; /* clashing */
  for (int i = 0, k = 0; i < n; i++, k += 2) y[i] += k; /* counting twice */
  for (int i = 0; i < n; i++) total += bodies[i].force * (i % 5); /* summing */
  printf("%.0f %.0f %d\\n", total, y[n / 2], bins[3]);
}
"""


def edited_plan(offload, folder, edit):
    """Writes the plan of --offload-all after `edit` has seen the program and the plan's nests."""
    program = offload(PROGRAM, "--offload-all", env=TWO_DEVICES)
    plan = json.loads((program.output / "plan.json").read_text())
    edit(program, plan["nests"])
    (folder / "edited.json").write_text(json.dumps(plan))
    return folder / "edited.json"


def share(percent):
    def edit(program, nests):
        for marker in [*program.marked("shared"), "clashing", "counting twice", "summing"]:
            nest = nests[program.loop(marker)["id"]]
            nest["partners"] = [{"device": nest["device"], "percent": percent}]

    return edit


def test_two_devices_share_the_loops_that_can_be_shared(offload, tmp_path):
    plan = edited_plan(offload, tmp_path, share(30))
    program = offload(PROGRAM, "--plan", plan, env=TWO_DEVICES)
    for marker in ("counting twice", "summing"):
        assert f"nest {program.loop(marker)['id']} runs on one device" in " ".join(program.report["notes"])
    for size, zero_copy in [(700, "1"), (701, "0"), (1, "1")]:
        run = program.check(size, env={**TWO_DEVICES, "CLOCL_OFFLOAD_ZERO_COPY": zero_copy})
        for marker in program.marked("shared"):
            nest = program.loop(marker)["id"]
            assert run.nests[nest]["divided_runs"] == 1
            devices = {kernel["pid"] for kernel in run.kernels if kernel["name"].startswith(nest)}
            assert len(devices) == (2 if size > 1 else 1), marker
        assert size == 1 or "divided_runs" not in run.nests[program.loop("clashing")["id"]]

    # A device refuses its part while the host still has the data.
    program.check(700, env={**TWO_DEVICES, "CLOCL_OFFLOAD_ZERO_COPY": "0", "CLOCL_OFFLOAD_REJECT_LAUNCH": "2"})

    alone = program.check(700, on_device=program.marked("shared"), env={"CLOCL_OFFLOAD_LOG": "1"})
    assert "runs on one device: the device cannot be used" in alone.stderr
    assert "original loops" not in alone.stderr
    assert "no further cpu device" in offload(PROGRAM, "--plan", plan, "--devices", "type = cpu").log


@pytest.mark.parametrize("percent", [0, 100])
def test_a_share_must_leave_something(offload, command, tmp_path, percent):
    done = command("clocl-offload", "app.c", "--plan", edited_plan(offload, tmp_path, share(percent)))
    assert done.returncode == 1 and "percent must be at least 1" in done.stderr


def test_kernels_for_recorded_sizes_do_not_run_at_others(offload, tmp_path):
    def record(program, nests):
        for nest in nests.values():
            nest["sizes"] = {"n": 300}

    program = offload(PROGRAM, "--plan", edited_plan(offload, tmp_path, record))
    assert '"usual":300' in (program.output / "src" / "kernels" / "placement.json").read_text()
    for size in (300, 301):
        run = program.check(size, on_device=program.marked("shared"))
        assert run.nests[program.loop("shared product")["id"]]["steady_inputs"] == {"n": size}
