#!/usr/bin/env python3
"""Compares the plan of a short search with that of a ten times longer one, for each program in a folder.

It takes the options of compare.py. --budget is the short search's, 60 by default. The long searches' plans are kept in
OUTPUT/long-plans; --plans DIR applies such plans in place of searching long again. Exit status: 0 if every short search
is within 10 %, 1 if not, 2 for wrong usage.
"""

import shutil
import signal
import statistics
import sys
from dataclasses import replace

from harness import BadInput
from harness.children import Children
from harness.contenders import Contender, choose_contenders
from harness.measuring import Campaign, say
from harness.options import Options, parse
from harness.programs import find_programs
from harness.results import Entry, Results, load

FACTOR = 10
ALLOWED_LAG = 1.1
# Another seed, or the long search would begin as the short one. It must not settle as early either.
LONG_SEARCH = ["--seed", "2", "--patience", str(5 * FACTOR), "--generations", str(100 * FACTOR)]


def contender(options: Options) -> Contender:
    return choose_contenders(replace(options, peers=[]))[0]


def without_small_size(words: list[str]) -> list[str]:
    """clocl-offload takes those options only for a search."""
    kept = []
    remaining = iter(words)
    for word in remaining:
        if not word.startswith("--small-"):
            kept.append(word)
        elif "=" not in word:
            next(remaining, None)
    return kept


def measure(options: Options, results: Results) -> list[str]:
    """Returns the programs' names."""
    if options.folder is None or options.offload_all:
        raise BadInput("name a FOLDER of programs, and do not give --offload-all")
    programs = find_programs(options.folder, options)
    children = Children()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: children.stop())
    budget = options.budget or 60
    plans = options.plans or options.output / "long-plans"
    if missing := [program for program in programs if not (plans / f"{program.name}.json").exists()]:
        if options.plans:
            raise BadInput(f"{plans} has no plan for {missing[0].name}")
        words = [*options.offload_options, *LONG_SEARCH]
        long = replace(options, name="long search", budget=FACTOR * budget, offload_options=words, repeats=0)
        plans.mkdir(parents=True, exist_ok=True)
        try:
            Campaign(long, results, children).measure(missing, [contender(long)])
        finally:
            for program in missing:
                if (entry := results.get(program.name, {}).get(long.name)) and not entry.failure:
                    shutil.copy(options.output / "plans" / f"{program.name}.json", plans)
    short = replace(options, name="short", budget=budget, plans=None)
    words = without_small_size(options.offload_options)
    kept = replace(options, name="long", budget=None, plans=plans, offload_options=words)
    Campaign(options, results, children).measure(programs, [contender(short), contender(kept)])
    return [program.name for program in programs]


def seconds_of(entry: Entry) -> float:
    return statistics.median(run.region or run.whole or 0 for run in entry.runs)


def report(names: list[str], results: Results) -> bool:
    """Returns whether every short search is close enough."""
    print("| Program | Short search | Its plan | Long search | Its plan | Ratio |\n|" + " --- |" * 6)
    all_close = True
    for name in names:
        short, long, search = (results[name].get(column, Entry()) for column in ("short", "long", "long search"))
        if failure := search.failure or short.failure or long.failure:
            print(f"| {name} | {failure} | | | | |")
            all_close = False
            continue
        ratio = seconds_of(short) / seconds_of(long)
        all_close &= ratio <= ALLOWED_LAG
        spent = f"{search.build_seconds:.0f} s" if search.command else "earlier"
        figures = f"{seconds_of(short):.4g} s | {spent} | {seconds_of(long):.4g} s"
        print(f"| {name} | {short.build_seconds:.0f} s | {figures} | {ratio:.2f} |")
    return all_close


def main(words: list[str]) -> int:
    try:
        options = parse(["--output", "build/budgets", "--repeats", "9", *words])
        store = options.output / "results.json"
        results = load(store) if store.exists() else {}
        return 0 if report(measure(options, results), results) else 1
    except KeyboardInterrupt:
        say("Interrupted. The same command resumes.")
        return 1
    except (BadInput, OSError) as error:
        say(f"budgets.py: {error}")
        return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
