"""Iterations that add to the same few elements, and arrays that are one and the same."""

import json

import pytest

SOURCE = """
#include <stdio.h>
#include <stdlib.h>
#define N 300
static void add(long *sum, const long *x, const long *y) {
    for (int i = 0; i < N; i++) sum[i] = x[i] + 2 * y[i + 1]; /* in place */
}
static int bins[7];
int main(int argc, char **argv) {
    long *a = malloc((N + 2) * sizeof *a), *b = malloc((N + 2) * sizeof *b), *given[] = {a, a + 1, b};
    #pragma clocl skip
    for (int i = 0; i < N + 2; i++) a[i] = i * i, b[i] = 5 * i;
    add(given[argv[1][0] - '0'], given[argv[1][1] - '0'], given[argv[1][2] - '0']);
    for (int i = 0; i < N; i++) /* few bins */
        for (int k = 0; k < 20; k++) bins[(a[i] * k + b[i]) % 7] -= 3;
    #pragma clocl skip
    for (int i = 0; i < N; i++) printf("%ld %d\\n", a[i], bins[i % 7]);
}
"""
COPYING = {"CLOCL_OFFLOAD_ZERO_COPY": "0"}


def test_an_array_may_be_updated_in_place_through_a_second_name(offload):
    program = offload(SOURCE, "--offload-all")
    program.check("002", on_device=["/* in place */"], env=COPYING)
    program.check("002", on_device=["/* in place */"])
    for shifted in ("102", "020"):
        assert not program.ran_on_device(program.check(shifted, env=COPYING), "/* in place */")


@pytest.mark.parametrize("layout", ["blocks", "items"])
def test_each_work_item_adds_up_its_share_of_a_few_bins_first(offload, tmp_path, layout):
    plan = json.loads((offload(SOURCE, "--offload-all").output / "plan.json").read_text())
    for nest in plan["nests"].values():
        nest["knobs"] = {"layout": layout, "schedule": "written"}
    (tmp_path / "chosen.json").write_text(json.dumps(plan))
    program = offload(SOURCE, "--plan", tmp_path / "chosen.json")
    program.check("002", on_device=["/* few bins */"], env=COPYING)
    if layout == "blocks":
        assert any("bins_share" in kernel.read_text() for kernel in (program.output / "src/kernels").glob("*.cl"))
