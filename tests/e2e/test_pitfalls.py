"""Loops that look like textbook cases and are not. Each would get a wrong answer, or crash, if taken at face value."""

from pathlib import Path

SOURCE = Path(__file__).parent / "programs" / "pitfalls.c"


def test_results_are_the_originals(offload):
    program = offload(SOURCE, "--offload-all")
    run = program.check(on_device=program.marked("spread"), env={"CLOCL_OFFLOAD_ZERO_COPY": "0"})
    # These can match by luck when run in parallel, so the decision is checked too.
    for marker in program.marked("refused"):
        assert not program.ran_on_device(run, marker), program.loop(marker)
