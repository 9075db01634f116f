"""The summary as Markdown that also reads well in a terminal."""

from .results import Results
from .summary import TITLES, Comparison, Summary, Time


def three_digits(number: float) -> str:
    return f"{number:,.0f}" if number >= 99.95 else f"{number:#.3g}"


def duration(seconds: float) -> str:
    unit, scale = ("s", 1.0) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("us", 1e6)
    return f"{three_digits(seconds * scale)} {unit}"


def with_spread(time: Time | None) -> str:
    if time is None:
        return "-"
    spread = f" ±{50 * (time.highest - time.lowest) / time.median:.0f}%" if time.runs > 1 else ""
    return duration(time.median) + spread


def grid(rows: list[list[str]]) -> str:
    widths = [max(4, *map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = (
        " | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
        for row in (rows[0], rule, *rows[1:])
    )
    return "\n".join(f"| {line} |" for line in lines)


def comparison_text(comparison: Comparison, subject: str) -> list[str]:
    peers = comparison.peers
    rows = [["Program", subject, *(title for peer in peers for title in (peer, "ratio"))]]
    for program, times in comparison.times.items():
        rows.append([program, with_spread(times.get(subject))])
        for peer, ratios in peers.items():
            ratio = ratios.by_program.get(program)
            rows[-1] += [with_spread(times.get(peer)), three_digits(ratio) if ratio else "-"]
    means = [
        f"- Against {peer}: geometric mean {three_digits(ratios.geometric_mean)} over {len(ratios.by_program)} of "
        f"{len(comparison.times)} programs; worst {three_digits(ratios.by_program[ratios.worst])} ({ratios.worst}); "
        f"slower on {ratios.losses}."
        for peer, ratios in peers.items()
    ]
    return [grid(rows), "\n".join(means)]


def floors_text(summary: Summary) -> str:
    rows = [["Program", "Time", "Floor", "Set by", "Gap", "GB/s", "GFLOP/s"]]
    for floor in summary.floors:
        figures = (floor.gap, floor.bytes / floor.seconds / 1e9, floor.operations / floor.seconds / 1e9)
        times = (duration(floor.seconds), duration(floor.floor))
        rows.append([floor.program, *times, floor.bound, *map(three_digits, figures)])
    return grid(rows)


def activity_text(results: Results, subject: str) -> str:
    rows = [["Program", "Build or search", "Launches", "MB to the device", "MB back"]]
    for program, entries in results.items():
        entry = entries[subject]
        cells = ["-"] * 3
        if entry.runs and (run := entry.runs[0]).launches is not None:
            cells = [f"{run.launches:,}", f"{run.bytes_to_device / 1e6:.1f}", f"{run.bytes_to_host / 1e6:.1f}"]
        rows.append([program, duration(entry.build_seconds), *cells])
    return grid(rows)


def to_markdown(summary: Summary, results: Results) -> str:
    method = (
        f"Host: {'; '.join(summary.machines)}. Times are medians, ± half the range of the runs.\n"
        f"A ratio is the peer's time over {summary.subject}'s."
    )
    if summary.recorded:
        method += f" Recorded elsewhere, and not run here: {', '.join(summary.recorded)}."
    parts = [method]
    for figure, comparison in summary.comparisons.items():
        parts += [f"## {TITLES[figure]}", *comparison_text(comparison, summary.subject)]
    if summary.floors:
        parts += ["## Gap to the floor", floors_text(summary)]
    parts += [f"## What {summary.subject} did", activity_text(results, summary.subject)]
    notes = [f"- {program}: FAILED, and in no mean: {fault}" for program, fault in summary.faults.items()]
    notes += [f"- {program}: {note}" for program, lines in summary.notes.items() for note in lines]
    if notes:
        parts += ["## Notes", "\n".join(notes)]
    return "\n\n".join(filter(None, parts)) + "\n"
