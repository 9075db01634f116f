"""The whole command: gather, measure, report."""

import json
import signal
from dataclasses import asdict

from . import BadInput
from .children import Children
from .contenders import choose_contenders
from .measuring import Campaign, say
from .options import Options, parse
from .plot import to_svg
from .programs import find_programs, is_selected
from .results import Results, comparable, load, merge, read_recorded, read_table, save
from .summary import Summary, summarise
from .table import to_markdown


def measure(options: Options, results: Results) -> bool:
    """Returns whether it got to the end."""
    if options.folder is None:
        return True
    programs, contenders = find_programs(options.folder, options), choose_contenders(options)
    children = Children()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: children.stop())
    try:
        Campaign(options, results, children).measure(programs, contenders)
    except KeyboardInterrupt:
        say("Interrupted. The same command resumes.")
        return False
    return True


def report(options: Options, results: Results, summary: Summary) -> None:
    table = to_markdown(summary, results)
    (options.output / "table.md").write_text(table)
    (options.output / "summary.json").write_text(json.dumps(asdict(summary), indent=1) + "\n")
    plot = options.output / "plot.svg"
    plot.unlink(missing_ok=True)
    if svg := to_svg(summary):
        plot.write_text(svg)
    print(table, end="")


def compare(options: Options) -> int:
    recorded = [read_recorded(argument) for argument in options.recorded]
    counts = read_table(options.counts, ["bytes", "operations"]) if options.counts else {}
    store = options.output / "results.json"
    results = load(store) if store.exists() else {}
    for file in options.merge:
        merge(results, load(file))
    if results:
        options.output.mkdir(parents=True, exist_ok=True)
        save(results, store)

    finished = measure(options, results)

    for figures in recorded:
        merge(results, figures)
    shown = {
        program: comparable(entries, options.name)
        for program, entries in sorted(results.items())
        if options.name in entries and is_selected(program, options)
    }
    if not shown and not finished:
        return 1
    if not shown:
        raise BadInput(f"{store} has no selected results of {options.name}. Name a FOLDER to measure, or use --merge.")
    summary = summarise(shown, counts, options)
    report(options, shown, summary)
    return 0 if finished and not summary.faults else 1


def main(words: list[str]) -> int:
    try:
        return compare(parse(words))
    except (BadInput, OSError) as error:
        say(f"compare.py: {error}")
        return 2
