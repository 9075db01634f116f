"""The ratios as SVG: a panel for each figure, with bars that start at 1 on a logarithmic axis."""

import math
from html import escape

from .summary import TITLES, Comparison, Summary
from .table import three_digits

COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]  # distinct to the colour-blind
NAMES_WIDTH, PANEL_WIDTH, LABEL_WIDTH = 150, 440, 44
TOP, BAR, GAP = 84, 12, 8
MEAN = "geometric mean"


def text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def panel(comparison: Comparison, left: float, rows: dict[str, int], colours: dict[str, str], bottom: int) -> list[str]:
    ratios = [ratio for peer in comparison.peers.values() for ratio in peer.by_program.values()]
    low, high = math.log10(min(*ratios, 0.5)), math.log10(max(*ratios, 2))

    def x_of(ratio: float) -> float:
        return left + (math.log10(ratio) - low) / (high - low) * (PANEL_WIDTH - 2 * LABEL_WIDTH)

    shapes = []
    steps = (1, 2, 5) if high - low < 3 else (1,)
    for tick in (step * 10.0**power for power in range(math.floor(low), math.ceil(high) + 1) for step in steps):
        if low <= math.log10(tick) <= high:
            shapes.append(box(x_of(tick) - 0.5, TOP - 4, 1, bottom - TOP, "#444" if tick == 1 else "#ddd"))
            shapes.append(text(x_of(tick), TOP - 9, f"{tick:g}", "middle"))
    for peer, found in comparison.peers.items():
        for program, ratio in {**found.by_program, MEAN: found.geometric_mean}.items():
            y = rows[program] + BAR * list(colours).index(peer)
            begin, end = sorted((x_of(1), x_of(ratio)))
            shapes.append(box(begin, y, max(end - begin, 1), BAR - 1, colours[peer]))
            shapes.append(text(end + 4, y + BAR - 3, three_digits(ratio), style='font-size="10"'))
    return shapes


def to_svg(summary: Summary) -> str | None:
    """None if there is no peer to compare with."""
    comparisons = {figure: comparison for figure, comparison in summary.comparisons.items() if comparison.peers}
    if not comparisons:
        return None
    peers = dict.fromkeys(peer for comparison in comparisons.values() for peer in comparison.peers)
    colours = {peer: COLOURS[index % len(COLOURS)] for index, peer in enumerate(peers)}
    pitch = BAR * len(peers) + GAP
    programs = [*next(iter(comparisons.values())).times, MEAN]
    rows = {program: TOP + index * pitch for index, program in enumerate(programs)}
    bottom = TOP + len(rows) * pitch
    width = max(NAMES_WIDTH + PANEL_WIDTH * len(comparisons), 10 + NAMES_WIDTH * len(peers))

    bold = 'font-weight="bold"'
    shapes = [box(0, 0, width, bottom + GAP, "white")]
    shapes.append(text(10, 18, f"Speed of {summary.subject} over each peer; left of 1 is a loss", style=bold))
    for index, (peer, colour) in enumerate(colours.items()):
        x = 10 + NAMES_WIDTH * index
        shapes += [box(x, 28, 10, 10, colour), text(x + 14, 37, peer + " (recorded)" * (peer in summary.recorded))]
    for program, y in rows.items():
        label = program + " (failed)" * (program in summary.faults)
        shapes.append(text(NAMES_WIDTH - 12, y + (pitch - GAP) / 2 + 4, label, "end", bold * (program == MEAN)))
    for index, (figure, comparison) in enumerate(comparisons.items()):
        left = NAMES_WIDTH + PANEL_WIDTH * index
        shapes += [text(left, TOP - 26, TITLES[figure], style=bold), *panel(comparison, left, rows, colours, bottom)]
    size = f'width="{width}" height="{bottom + GAP}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, *shapes, "</svg>\n"])
