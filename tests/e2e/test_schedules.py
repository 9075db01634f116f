"""Every kind of schedule gives the original's results, and Oclgrind finds no race or stray access in its kernels."""

import json
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent / "programs" / "schedules.c"
OCLGRIND = {
    "CLOCL_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    "CLOCL_OFFLOAD_ZERO_COPY": "0",
    "OCLGRIND_DATA_RACES": "1",
    "OCLGRIND_MAX_WGSIZE": "8",  # its race detector is slow with large groups
}
SIZES = [11, 35, 1, 1, 0, 3]  # none fills a tile

CHOICES = {
    "cpu": {},
    "cpu, fused": {"schedule": "fused", "tile": "16x2", "group": "1x1"},
    "gpu": {"layout": "items"},
    "gpu, as written": {"layout": "items", "schedule": "written", "team": "32x1", "tile": "1x4"},
    "gpu, inner": {"layout": "items", "schedule": "inner", "team": "1x1", "tile": "2x2", "group": "32x4"},
    "gpu, split": {"layout": "items", "schedule": "split", "tile": "4x8", "group": "16x8", "team": "32x1"},
    "gpu, resident": {"layout": "items", "schedule": "resident", "team": "32x1", "tile": "1x1"},
}


def check_all_nests(offload, command, tmp_path, knobs, env):
    marked = [number for number, line in enumerate(SOURCE.read_text().split("\n"), 1) if "/* nest" in line]
    loops = json.loads(command("clocl-offload", "--explain", "--json", SOURCE).stdout)["loops"]
    ids = [loop["id"] for loop in loops if loop["line"] in marked]
    assert len(ids) == len(marked)
    nests = {id: {"device": {"query": "SELECT TOP 1"}, "knobs": knobs} for id in ids}
    (tmp_path / "chosen.json").write_text(json.dumps({"version": 1, "small_runs_on_host": False, "nests": nests}))

    run = offload(SOURCE, "--plan", tmp_path / "chosen.json", env=env).check(*SIZES, env=env)
    assert run.stderr == ""
    for id in ids:
        assert run.nests[id].get("device_runs") == len(SIZES) // 2 and run.nests[id]["launches"], (id, run.nests[id])


@pytest.mark.parametrize("name", CHOICES)
def test_on_oclgrind(offload, command, tmp_path, name):
    check_all_nests(offload, command, tmp_path, CHOICES[name], OCLGRIND)


@pytest.mark.parametrize("name", ["cpu", "gpu, split"])
def test_on_the_first_device(offload, command, tmp_path, name):
    check_all_nests(offload, command, tmp_path, CHOICES[name], {})
