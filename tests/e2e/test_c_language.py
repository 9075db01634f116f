"""C's constructs, several to a program. A comment /* device ... */ or /* host ... */ marks where a loop is to run."""

import pytest


def test_ways_of_reaching_memory(language):
    language("memory.c")


def test_control_flow_and_calls_into_another_file(language):
    language("control.c", "control_helper.c")


@pytest.mark.parametrize("flags", [[], ["-fopenmp"]], ids=["ignored", "obeyed"])
def test_openmp_pragmas(language, flags):
    program = language("openmp.c", flags=flags)
    reasons = [str(program.loop(marker).get("obstacle")) for marker in program.marked("threads")]
    assert [("threads" in reason) for reason in reasons] == [bool(flags)] * 3, reasons
