#!/usr/bin/env python3
"""Compares random loop programs under `clocl-offload --offload-all` with their originals.

The program for a seed is always the same. The folder of each one that fails is kept.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from program import generate

BUILD = Path(os.environ.get("CLOCL_BUILD_DIR", Path(__file__).parents[2] / "build"))
PATIENCE = 600  # seconds for any one command
OCLGRIND = {
    "CLOCL_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable -w",
    "OCLGRIND_DATA_RACES": "1",
}


@dataclass
class Outcome:
    seed: int
    failure: str = ""
    on_device: int = 0  # nests that ran there
    fell_back: int = 0  # nests that a guard sent back to the host at least once


class CommandError(Exception):
    pass


def execute(command: list[object], folder: Path, env: dict[str, str]) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, cwd=folder, env=env, capture_output=True, text=True, timeout=PATIENCE)
    except subprocess.TimeoutExpired as error:
        raise CommandError(f"{words[0]} did not end") from error
    if done.returncode != 0:
        raise CommandError(f"{words[0]} ended with status {done.returncode}\n{done.stderr[-2000:]}")
    return done


def compare(seed: int, folder: Path, build: Path, settings: dict[str, str]) -> Outcome:
    """Every fourth program is compiled as C++, and every other one runs as if the device had memory of its own."""
    compiler, source = ("c++", "app.cpp") if seed % 4 == 3 else ("cc", "app.c")
    (folder / source).write_text(generate(seed))
    env = {
        **os.environ,
        "CLOCL_CACHE_DIR": str(folder / "cache"),
        "POCL_CACHE_DIR": str(folder / "cache"),
        "CLOCL_OFFLOAD_STATISTICS": str(folder / "statistics.json"),
        "CLOCL_OFFLOAD_ZERO_COPY": str(seed // 4 % 2),
        **settings,
    }
    execute([compiler, "-w", source, "-o", "original"], folder, env)
    expected = execute([folder / "original"], folder, env).stdout
    execute([build / "bin" / "clocl-offload", "--offload-all", "-w", f"-O{seed % 3}", source], folder, env)
    run = execute([folder / "app.clocl" / "app"], folder, env)
    statistics = folder / "statistics.json"
    nests = json.loads(statistics.read_text()).get("nests", {}).values() if statistics.exists() else []
    outcome = Outcome(seed, run.stderr[:2000])
    outcome.on_device = sum(bool(nest.get("device_runs")) for nest in nests)
    outcome.fell_back = sum(bool(nest.get("fallbacks")) for nest in nests)
    if run.stdout != expected:
        pairs = zip([*run.stdout.splitlines(), "nothing"], [*expected.splitlines(), "nothing"], strict=False)
        outcome.failure = "prints `{}` in place of `{}`".format(*next(pair for pair in pairs if pair[0] != pair[1]))
    return outcome


def run_seeds(seeds: range, scratch: Path, build: Path, settings: dict[str, str], jobs: int = 1) -> Iterator[Outcome]:
    def run(seed: int) -> Outcome:
        folder = scratch.resolve() / str(seed)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            outcome = compare(seed, folder, build.resolve(), settings)
        except CommandError as error:
            outcome = Outcome(seed, str(error))
        if not outcome.failure:
            shutil.rmtree(folder)
        return outcome

    with ThreadPoolExecutor(jobs) as pool:
        yield from pool.map(run, seeds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=2000, help="how many programs")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count(), help="programs at a time")
    parser.add_argument("--build", type=Path, default=BUILD, help="the build or installed tree")
    parser.add_argument("--scratch", type=Path, help="where to work and keep failures (default: a new folder)")
    parser.add_argument("--oclgrind", action="store_true", help="run on Oclgrind, with its race and bounds checks")
    parser.add_argument("--print", type=int, metavar="SEED", help="only print that program")
    options = parser.parse_args()
    if options.print is not None:
        print(generate(options.print), end="")
        return 0
    scratch = options.scratch or Path(tempfile.mkdtemp(prefix="clocl-fuzz-"))
    seeds = range(options.first, options.first + options.count)
    programs = failures = on_device = fell_back = 0
    for outcome in run_seeds(seeds, scratch, options.build, OCLGRIND if options.oclgrind else {}, options.jobs):
        programs += 1
        failures += bool(outcome.failure)
        on_device += outcome.on_device
        fell_back += outcome.fell_back
        if outcome.failure:
            print(f"{scratch / str(outcome.seed)}: {outcome.failure}", flush=True)
        if programs % 25 == 0 or programs == len(seeds):
            counts = f"{on_device} nests ran on the device, {fell_back} fell back"
            print(f"{programs} programs, {failures} failed; {counts}", flush=True)
    return 1 if failures or not on_device else 0


if __name__ == "__main__":
    sys.exit(main())
