"""A quick batch of random programs. fuzz.py runs a long one."""

from fuzz import OCLGRIND, run_seeds
from program import generate


def test_a_seed_always_gives_the_same_program():
    assert generate(7) == generate(7) != generate(8)


def test_random_programs_print_what_their_originals_do(tmp_path, build):
    seeds = range(8)
    outcomes = list(run_seeds(seeds, tmp_path, build, OCLGRIND))
    assert [outcome for outcome in outcomes if outcome.failure] == []
    assert sum(outcome.on_device for outcome in outcomes) >= len(seeds)
