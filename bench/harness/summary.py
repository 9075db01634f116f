"""Medians, ratios and floors."""

import math
import statistics
from dataclasses import dataclass, field
from typing import Literal

from .options import Options
from .results import Entry, Results

Figure = Literal["region", "whole"]
TITLES: dict[Figure, str] = {"region": "Timed region", "whole": "Whole process"}


@dataclass
class Time:
    median: float
    lowest: float
    highest: float
    runs: int


@dataclass
class Ratios:
    """A peer's time over clocl's, so above 1 clocl is faster."""

    by_program: dict[str, float]
    geometric_mean: float
    worst: str
    losses: int


@dataclass
class Comparison:
    times: dict[str, dict[str, Time]]  # by program, then contender
    peers: dict[str, Ratios]


@dataclass
class Floor:
    program: str
    seconds: float
    floor: float
    bound: str
    gap: float
    bytes: float
    operations: float


@dataclass
class Summary:
    subject: str
    machines: list[str]
    recorded: list[str]
    comparisons: dict[Figure, Comparison] = field(default_factory=dict)
    floors: list[Floor] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)  # clocl's; these programs are in no mean
    notes: dict[str, list[str]] = field(default_factory=dict)


def time_of(entry: Entry, figure: Figure) -> Time | None:
    seconds = [value for run in entry.runs if (value := getattr(run, figure)) is not None]
    if not seconds or entry.failure:
        return None
    return Time(statistics.median(seconds), min(seconds), max(seconds), len(seconds))


def fault_of(entries: dict[str, Entry], options: Options) -> str:
    ours = entries[options.name]
    if ours.failure:
        return ours.failure
    if any(run.launches == 0 for run in ours.runs):
        return "no kernel ran"
    for name in sorted(entries, key=lambda name: name != "gcc"):  # the plain compiler is the judge, where it ran
        runs = entries[name].runs
        if name == options.name or not runs or (expected := runs[0].checksum) is None:
            continue
        for run in ours.runs:
            if run.checksum is None or not math.isclose(run.checksum, expected, rel_tol=options.rtol):
                return f"its checksum is {run.checksum}, and {name}'s is {expected}"
        break
    return ""


def notes_on(entries: dict[str, Entry], subject: str) -> list[str]:
    notes = [f"{name}: {entry.remark}" for name, entry in entries.items() if entry.remark]
    notes += [f"{name}: {entry.failure}" for name, entry in entries.items() if entry.failure and name != subject]
    fallbacks = sorted({reason for run in entries[subject].runs for reason in run.fallbacks})
    return notes + [f"{subject}: an original loop ran, as {reason}" for reason in fallbacks]


def compare(results: Results, figure: Figure, summary: Summary) -> Comparison:
    subject = summary.subject
    times = {
        program: {name: time for name, entry in entries.items() if (time := time_of(entry, figure))}
        for program, entries in results.items()
    }
    sound = {program: row for program, row in times.items() if subject in row and program not in summary.faults}
    peers = {}
    for peer in dict.fromkeys(name for row in sound.values() for name in row if name != subject):
        ratios = {program: row[peer].median / row[subject].median for program, row in sound.items() if peer in row}
        worst = min(ratios, key=ratios.__getitem__)
        losses = sum(ratio < 1 for ratio in ratios.values())
        peers[peer] = Ratios(ratios, statistics.geometric_mean(ratios.values()), worst, losses)
    return Comparison(times, peers)


def floor_of(program: str, entry: Entry, counts: dict[str, float], options: Options) -> Floor | None:
    """The longest of what memory, arithmetic and copies need, as they could all overlap."""
    time = time_of(entry, "region") or time_of(entry, "whole")
    if time is None or not options.bandwidth or not options.gflops:
        return None
    run = entry.runs[0]
    size, operations = counts.get("bytes", run.bytes), counts.get("operations", run.operations)
    if not size or not operations:
        return None
    needs = {"memory": size / options.bandwidth / 1e9, "arithmetic": operations / options.gflops / 1e9}
    if options.link:
        needs["copies"] = (run.bytes_to_device + run.bytes_to_host) / options.link / 1e9
    bound = max(needs, key=needs.__getitem__)
    return Floor(program, time.median, needs[bound], bound, time.median / needs[bound], size, operations)


def summarise(results: Results, counts: dict[str, dict[str, float]], options: Options) -> Summary:
    """Every program in `results` has an entry for clocl."""
    named = [(name, entry) for entries in results.values() for name, entry in entries.items()]
    machines = sorted({entry.machine for _, entry in named if entry.machine})
    summary = Summary(options.name, machines, sorted({name for name, entry in named if not entry.machine}))
    for program, entries in results.items():
        summary.notes[program] = notes_on(entries, options.name)
        if fault := fault_of(entries, options):
            summary.faults[program] = fault
        elif floor := floor_of(program, entries[options.name], counts.get(program, {}), options):
            summary.floors.append(floor)
    summary.floors.sort(key=lambda floor: -floor.gap)
    for figure in TITLES:
        comparison = compare(results, figure, summary)
        if any(options.name in row for row in comparison.times.values()):
            summary.comparisons[figure] = comparison
    return summary
