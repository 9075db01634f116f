#!/usr/bin/env python3
"""Strong scaling of N-body and the matrix product with one core a rank, beside hand-written MPI and OpenCL."""

import argparse
import os
import sys
from pathlib import Path
from statistics import median
from typing import Any

from launching import BY_HAND, ON_CLOCL, copy_to, launch

LEAST_EFFICIENCY = 0.85
MOST_OVER_PEER = 1.10
# PoCL 3 and later versions have different names for the number of threads.
ONE_CORE = {"POCL_MAX_PTHREAD_COUNT": "1", "POCL_CPU_MAX_CU_COUNT": "1", "CLOCL_DEVICES": "type = cpu"}
# So that it needs neither ssh nor a network.
ONE_MACHINE = {"OMPI_MCA_plm": "isolated", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader"}


def time_in_turns(ranks: int, placing: list[str], workload: list[object], turns: int) -> list[list[Any]]:
    """The results of clocl's jobs, and of the peer's. Turns let a change in the machine's load fall on both alike."""
    commands = [[*placing, *program, *workload, 1] for program in (ON_CLOCL, BY_HAND)]
    rounds = [[launch(ranks, command, ONE_CORE | ONE_MACHINE) for command in commands] for _ in range(turns)]
    return [list(results) for results in zip(*rounds, strict=True)]


def spread_of(seconds: list[float]) -> str:
    return f"{median(seconds):.3f} s" + (f" ({min(seconds):.3f} to {max(seconds):.3f})" if len(seconds) > 1 else "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2, 4, 8], help="the first is the baseline")
    parser.add_argument("--turns", type=int, default=7, help="on the most ranks; fewer take longer, and have one")
    parser.add_argument("--only", choices=["nbody", "product"], help="one workload")
    parser.add_argument("--bodies", type=int, default=16384)
    parser.add_argument("--side", type=int, default=4096, help="of the matrices")
    parser.add_argument("--copy-to", type=Path, metavar="FOLDER", help="only gather what another host needs")
    options = parser.parse_args()
    if options.copy_to:
        copy_to(options.copy_to)
        return 0
    crowded = max(options.ranks) > len(os.sched_getaffinity(0))
    placing = ["--oversubscribe", "--bind-to", "none" if crowded else "core:overload-allowed", "--map-by", "core"]

    met = True
    print("| Workload | Ranks | clocl | Efficiency | By hand | Efficiency | clocl / by hand |\n" + "| --- " * 7 + "|")
    for name, size in (("nbody", options.bodies), ("product", options.side)):
        if options.only not in (None, name):
            continue
        checksums: set[float] = set()
        core_seconds = 0.0  # of the baseline's faster program
        for ranks in options.ranks:
            jobs = time_in_turns(ranks, placing, [name, size], options.turns if ranks == options.ranks[-1] else 1)
            checksums |= {result["checksum"] for results in jobs for result in results}
            if len(checksums) > 1:
                sys.exit(f"{name} on {ranks} ranks: the checksums differ: {checksums}")
            times = [[result["seconds"] for result in results] for results in jobs]
            core_seconds = core_seconds or ranks * min(map(median, times))
            efficiencies = [core_seconds / (ranks * median(seconds)) for seconds in times]
            ratio = median(times[0]) / median(times[1])
            cells = [f"{spread_of(seconds)} | {share:.0%}" for seconds, share in zip(times, efficiencies, strict=True)]
            print(f"| {name} {size} | {ranks} | {' | '.join(cells)} | {ratio:.2f} |", flush=True)
        met = met and efficiencies[0] >= LEAST_EFFICIENCY and ratio <= MOST_OVER_PEER
    goal = f"{LEAST_EFFICIENCY:.0%} efficiency, and at most {MOST_OVER_PEER:.2f} times the peer's time"
    verdict = "not judged, since ranks share cores" if crowded else "met" if met else "missed"
    print(f"\nOn {options.ranks[-1]} ranks, {goal}: {verdict}")
    return 1 if verdict == "missed" else 0


if __name__ == "__main__":
    sys.exit(main())
