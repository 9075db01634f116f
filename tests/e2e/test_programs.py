"""The programs in tests/programs: a par_* has a hot loop to offload, and a trap_* tempts a wrong answer."""

from pathlib import Path

import pytest

PROGRAMS = sorted((Path(__file__).parent.parent / "programs").glob("*.c"))

HOT_LINES = {
    "par_argmax_ties": 11,
    "par_csr_spmv": 7,
    "par_downward_last": 14,
    "par_histogram": 11,
    "par_keyword_helpers": 24,
    "par_private_window": 8,
    "par_row_pointers": 22,
    "par_struct_stencil": 13,
}


@pytest.mark.parametrize("source", PROGRAMS, ids=lambda source: source.stem)
def test_prints_the_expected_output(offload, source):
    program = offload(source, "--offload-all")
    run = program.run()
    assert (run.returncode, run.stdout) == (0, source.with_suffix(".expected").read_text()), run.stderr
    if source.stem.startswith("par_"):
        hot = next(loop for loop in program.report["loops"] if loop["line"] == HOT_LINES[source.stem])
        assert hot["verdict"] == "parallel", hot
        assert hot["line"] in program.lines_launched(run), run.nests
        assert not any(nest.get("fallbacks") for nest in run.nests.values()), run.nests
