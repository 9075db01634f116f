"""Each program of bench/suite prints its original's checksum at the small size, with its hot loops in kernels."""

from pathlib import Path

import pytest

PROGRAMS = sorted((Path(__file__).parents[2] / "bench" / "suite").glob("*.c"))


def figures(run):
    assert run.returncode == 0, run.stderr
    return {line.split()[0]: float(line.split()[1]) for line in run.stdout.splitlines()}


@pytest.mark.parametrize("source", PROGRAMS, ids=lambda source: source.stem)
def test_prints_the_originals_figures(offload, source):
    program = offload(source, "--offload-all", "--only", "compute", flags=["-DSMALL", "-lm"])
    run = program.run()
    found, expected = figures(run), figures(program.run_original())
    assert found.pop("time") > 0 and expected.pop("time") > 0
    assert found == pytest.approx(expected, rel=2e-9)
    assert min(expected.values()) > 0 and set(expected) == {"checksum", "bytes", "operations"}
    assert run.kernels
    assert not any(nest.get("fallbacks") for nest in run.nests.values()), run.nests
