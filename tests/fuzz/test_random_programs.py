"""A quick batch of random programs. fuzz.py runs a long one."""

from fuzz import OCLGRIND, differences, run_batches
from program import generate


def test_a_seed_always_gives_the_same_program():
    assert generate(7) == generate(7) != generate(8)


def test_a_difference_is_put_down_to_its_seed():
    found = differences("seed 4\na 1\nseed 5\na 3\n", "seed 4\na 1\nseed 5\na 2\n")
    assert list(found) == ["seed 5 prints `a 3` in place of `a 2`"]


def test_random_programs_print_what_their_originals_do(tmp_path, build):
    # With Oclgrind's bounds checks. Races are left to other tests: a speculative run that is undone may have them.
    outcomes = list(run_batches([range(6, 9), range(9, 12)], tmp_path, build, OCLGRIND))
    assert [outcome for outcome in outcomes if outcome.failure] == []
    assert sum(outcome.on_device for outcome in outcomes) >= 6
