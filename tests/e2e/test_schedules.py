"""Every kind of schedule gives the original's results, and Oclgrind finds no race or stray access in its kernels."""

import json
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent / "programs" / "schedules.c"
OCLGRIND = {
    "CLOCL_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    "CLOCL_OFFLOAD_ZERO_COPY": "0",
    "OCLGRIND_DATA_RACES": "1",
}
SIZES = [(19, 37), (1, 1), (0, 3)]

CHOICES = {
    "cpu": {},
    "cpu, fused": {"schedule": "fused", "tile": "16x2", "group": "1x1"},
    "gpu": {"layout": "items"},
    "gpu, as written": {"layout": "items", "schedule": "written", "team": "32x1", "tile": "1x4"},
    "gpu, inner": {"layout": "items", "schedule": "inner", "team": "1x1", "tile": "2x2", "group": "32x4"},
    "gpu, split": {"layout": "items", "schedule": "split", "tile": "4x8", "group": "16x8", "team": "32x1"},
    "gpu, resident": {"layout": "items", "schedule": "resident", "team": "32x1", "tile": "1x1"},
}


def offload_with(offload, tmp_path, knobs, env):
    plan = json.loads((offload(SOURCE, "--offload-all", env=env).output / "plan.json").read_text())
    for nest in plan["nests"].values():
        nest["knobs"] = knobs
    (tmp_path / "chosen.json").write_text(json.dumps(plan))
    return offload(SOURCE, "--plan", tmp_path / "chosen.json", env=env)


def check_all_nests(program, env):
    for n, m in SIZES:
        run = program.check(n, m, env=env)
        assert run.stderr == ""
        for marker in program.marked("nest") if (n, m) == SIZES[0] else []:
            nest = run.nests.get(program.loop(marker)["id"], {})
            assert nest.get("device_runs") == 1 and nest["launches"] > 0, (marker, program.loop(marker), nest)


@pytest.mark.parametrize("name", CHOICES)
def test_on_oclgrind(offload, tmp_path, name):
    check_all_nests(offload_with(offload, tmp_path, CHOICES[name], OCLGRIND), OCLGRIND)


@pytest.mark.parametrize("name", ["cpu", "gpu, split"])
def test_on_the_first_device(offload, tmp_path, name):
    check_all_nests(offload_with(offload, tmp_path, CHOICES[name], {}), {})
