"""The command line."""

import argparse
import math
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

USAGE = "%(prog)s [FOLDER] [options] [-- FLAGS AND FURTHER SOURCES]"
DESCRIPTION = """\
Builds each program under FOLDER with clocl-offload and with its peers, times them in turn, and writes a table, a
plot and JSON. A program is a .c or .cpp file that defines main. Without FOLDER, it only reports stored results.

The words after -- go to every compiler. In them, in --arguments and in --only, {root} stands for FOLDER, {folder}
for the program's own folder and {stem} for its name."""
EPILOG = "Exit status: 0 done, 1 a program failed or differed under clocl, or the run was interrupted, 2 wrong usage."


@dataclass(frozen=True)
class Options:
    folder: Path | None
    flags: list[str]
    arguments: list[str]
    include: list[re.Pattern[str]]
    exclude: list[re.Pattern[str]]
    metric: re.Pattern[str] | None
    checksum: re.Pattern[str]
    rtol: float
    tool: Path
    name: str
    only: str | None
    offload_all: bool
    plans: Path | None
    budget: float | None
    offload_options: list[str]
    peers: list[str] | None
    recorded: list[str]
    repeats: int
    enough: float
    timeout: float
    cold: bool
    trace: bool
    jobs: int
    search_jobs: int
    output: Path
    fresh: bool
    merge: list[Path]
    counts: Path | None
    bandwidth: float | None
    gflops: float | None
    link: float | None


def regex(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}' is not a regular expression: {error}") from None


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number above 0, not {text}")
    return float(text)


def count(text: str) -> int:
    positive(text)
    return int(text)


def path(text: str) -> Path:
    return Path(text).absolute()


def names(text: str) -> list[str]:
    return [] if text == "none" else text.split(",")


def declare(parser: argparse.ArgumentParser) -> None:
    tool = Path(__file__).resolve().parents[2] / "build" / "bin" / "clocl-offload"

    add = parser.add_argument_group("programs").add_argument
    add("folder", nargs="?", type=path, metavar="FOLDER")
    add("--include", type=regex, action="append", default=[], metavar="REGEX", help="only those with this whole name")
    add("--exclude", type=regex, action="append", default=[], metavar="REGEX", help="not those with this whole name")
    add("--arguments", type=shlex.split, default=[], metavar="WORDS", help="every program's arguments")
    add("--metric", type=regex, metavar="REGEX", help="where a program prints the seconds of its timed region")
    add("--checksum", type=regex, default="checksum (.*)", metavar="REGEX", help="where it prints one [%(default)s]")
    add("--rtol", type=positive, default=1e-6, metavar="X", help="how far checksums may differ [%(default)s]")

    group = parser.add_argument_group("clocl; by default it searches")
    add, mode = group.add_argument, group.add_mutually_exclusive_group().add_argument
    mode("--budget", type=positive, metavar="SECONDS", help="for each program's search")
    mode("--offload-all", action="store_true", help="no search: every legal nest on the first device")
    mode("--plans", type=path, metavar="DIR", help="no search: apply DIR/NAME.json, as saved in an output's plans/")
    add("--only", metavar="REGEX", help="offload inside the program's one function of this whole name")
    add("--offload-options", type=shlex.split, default=[], metavar="WORDS", help="as in --offload-options=--no-blocks")
    add("--tool", type=path, default=tool, metavar="FILE", help="clocl-offload [this tree's]")
    add("--name", default="clocl", help="of its column; results under other names become peers [%(default)s]")

    add = parser.add_argument_group("peers").add_argument
    add("--peers", type=names, metavar="LIST", help="gcc, polly, both with a comma, or none [those installed]")
    add("--recorded", action="append", default=[], metavar="[NAME=]TSV", help="a peer's figures from another run")

    add = parser.add_argument_group("timing").add_argument
    add("--repeats", type=count, default=3, metavar="N", help="runs of each contender [%(default)s]")
    add("--enough", type=positive, default=math.inf, metavar="SECONDS", help="no repeat once its runs took this long")
    add("--timeout", type=positive, default=600, metavar="SECONDS", help="limit on one run [%(default)s]")
    add("--cold", action="store_true", help="count clocl's first run too, in which it compiles its kernels")
    add("--trace", action="store_true", help="let that uncounted run write traces/NAME.json")
    add("-j", "--jobs", type=count, default=len(os.sched_getaffinity(0)), metavar="N", help="builds at once [cores]")
    add("--search-jobs", type=count, default=1, metavar="N", help="searches at once; they disturb each other [1]")

    add = parser.add_argument_group("results").add_argument
    add("-o", "--output", type=path, default="build/compare", metavar="DIR", help="resumed if there [%(default)s]")
    add("--fresh", action="store_true", help="measure the selected programs again, whatever is stored")
    add("--merge", type=path, action="append", default=[], metavar="JSON", help="take in another run's results.json")

    add = parser.add_argument_group("floors; programs print 'bytes N' and 'operations N', or see --counts").add_argument
    add("--bandwidth", type=positive, metavar="GB/S", help="of the device's memory")
    add("--gflops", type=positive, metavar="GFLOP/S", help="the device's peak")
    add("--link", type=positive, metavar="GB/S", help="of copies between host and device")
    add("--counts", type=path, metavar="TSV", help="with the columns kernel, bytes and operations")


def parse(words: list[str]) -> Options:
    parser = argparse.ArgumentParser(
        usage=USAGE,
        description=DESCRIPTION,
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    declare(parser)
    end = words.index("--") if "--" in words else len(words)
    options = Options(flags=words[end + 1 :], **vars(parser.parse_args(words[:end])))
    if (options.bandwidth is None) != (options.gflops is None) or (options.link and not options.bandwidth):
        parser.error("a floor needs both --bandwidth and --gflops")
    if options.cold and options.trace:
        parser.error("--trace slows a run, so it cannot go with --cold, which counts that run")
    return options
