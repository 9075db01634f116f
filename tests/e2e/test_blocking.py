"""Panels, strips, loads ahead and cache tiles keep every bit of the original's results, and are really used."""

import json
from pathlib import Path

import pytest
from test_schedules import OCLGRIND

SOURCE = Path(__file__).parent / "programs" / "blocking.c"
GPU = {"layout": "items", "team": "1x1"}


def check(offload, command, tmp_path, traces, knobs, sizes, env):
    """`traces` gives, for the comment that marks a nest, a word that the technique leaves in its kernels."""
    lines = SOURCE.read_text().split("\n")
    loops = json.loads(command("clocl-offload", "--explain", "--json", SOURCE).stdout)["loops"]
    words = {loop["id"]: word for loop in loops for mark, word in traces.items() if mark in lines[loop["line"] - 1]}
    assert len(words) == sum(mark in line for mark in traces for line in lines)
    nests = {id: {"device": {"query": "SELECT TOP 1"}, "knobs": knobs} for id in words}
    (tmp_path / "chosen.json").write_text(json.dumps({"version": 1, "small_runs_on_host": False, "nests": nests}))

    program = offload(SOURCE, "--plan", tmp_path / "chosen.json", env=env)
    run = program.check(*sizes, env=env)
    assert run.stderr == ""
    for id, word in words.items():
        assert run.nests[id].get("device_runs") == len(sizes) // 2 and run.nests[id]["launches"], (id, run.nests[id])
        assert word in (program.output / "src" / "kernels" / f"{id}.cl").read_text(), id


def contractions(word):
    return dict.fromkeys(["/* panels", "/* expanded", "/* snapshot"], word)


def test_a_cpu_packs_panels_and_runs_strips(offload, command, tmp_path):
    check(
        offload, command, tmp_path, {**contractions("_cells"), "/* columns": "_strip"}, {}, [301, 530, 9, 1, 1, 1], {}
    )


def test_packing_stays_within_the_arrays(offload, command, tmp_path):
    traces = {**contractions("_cells"), "/* columns": "_strip"}
    check(offload, command, tmp_path, traces, {"strip": "32x1"}, [13, 35, 1, 1, 0, 3], OCLGRIND)


def test_a_group_shares_panels_without_a_race(offload, command, tmp_path):
    traces = {**contractions("fetched"), "/* columns": "_ahead"}
    check(offload, command, tmp_path, traces, {**GPU, "ahead": "16x1"}, [23, 19, 1, 1, 0, 3], OCLGRIND)


def test_full_size_groups_share_panels(offload, command, tmp_path):
    traces = {"/* panels: both": "fetched", "/* panels: four": "fetched", "/* columns": "_ahead"}
    check(offload, command, tmp_path, traces, GPU, [150, 77], {})


@pytest.mark.parametrize("size, sizes, env", [("auto", [101, 1100, 2, 2], {}), ("small", [21, 13, 0, 3], OCLGRIND)])
def test_cache_tiles_run_in_wavefronts(offload, command, tmp_path, size, sizes, env):
    check(offload, command, tmp_path, {"/* tiles": "c1_begin"}, {"schedule": "tiled", "cache": size}, sizes, env)


def test_sums_are_fused_only_if_the_plan_says_so(offload, command, tmp_path):
    source = """
        #include <stdio.h>
        static double a[40][40], b[40][40], c[40][40];
        int main(void) {
        #pragma clocl skip
          for (int i = 0; i < 40; i++) a[i][0] = b[0][i] = 1, a[i][1] = -(1 + 0x1p-30), b[1][i] = 1 - 0x1p-30;
          for (int i = 0; i < 40; i++) /* product */
            for (int j = 0; j < 40; j++)
              for (int k = 0; k < 40; k++) c[i][j] += a[i][k] * b[k][j];
          printf("%a\\n", c[39][39]);
        }
        """
    program = offload(source, "--offload-all")
    program.check(on_device=["/* product */"])
    loop = program.loop("/* product */")
    nests = {loop["id"]: {"device": {"query": "SELECT TOP 1"}, "knobs": {"fma": "sums"}}}
    (tmp_path / "chosen.json").write_text(json.dumps({"version": 1, "small_runs_on_host": False, "nests": nests}))

    fused = offload(source, "--plan", tmp_path / "chosen.json")
    assert fused.run().stdout == "0x1p-60\n"
    assert any("`fma`" in note for note in fused.loop("/* product */")["rounding"])
    assert offload(source, "--plan", tmp_path / "chosen.json", "--strict-fp").run().stdout == "0x0p+0\n"
