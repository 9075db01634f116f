"""The measurements, and the files that they are kept in or come from."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from . import BadInput

VERSION = 1


@dataclass
class Run:
    whole: float | None  # seconds of the process
    region: float | None  # seconds by the program's own timer
    cpu_seconds: float | None = None
    peak_bytes: int | None = None
    checksum: float | None = None
    bytes: float | None = None  # as the program counts them
    operations: float | None = None
    launches: int | None = None  # the rest is from the support library's statistics
    bytes_to_device: int = 0
    bytes_to_host: int = 0
    fallbacks: list[str] = field(default_factory=list)


@dataclass
class Entry:
    """One program under one contender."""

    fingerprint: str = ""
    problem: str = ""  # this and the machine are empty for recorded figures
    machine: str = ""
    command: list[str] = field(default_factory=list)
    build_seconds: float = 0  # for a search, all of it
    remark: str = ""
    failure: str = ""
    first_run: Run | None = None  # not counted
    runs: list[Run] = field(default_factory=list)


Results = dict[str, dict[str, Entry]]  # by program, then contender


def merge(results: Results, others: Results) -> None:
    """Runs of the same build on the same machine are pooled. Otherwise the other's entry replaces ours."""
    for program, entries in others.items():
        for contender, other in entries.items():
            ours = results.setdefault(program, {}).get(contender)
            if ours and ours.fingerprint and ours.fingerprint == other.fingerprint:
                other.runs += [run for run in ours.runs if run not in other.runs]
            results[program][contender] = other


def comparable(entries: dict[str, Entry], subject: str) -> dict[str, Entry]:
    """Without those that were measured with other sources, flags or arguments than the subject."""
    return {name: entry for name, entry in entries.items() if entry.problem in ("", entries[subject].problem)}


def entry_from(fields: dict[str, Any]) -> Entry:
    first_run = fields["first_run"] and Run(**fields["first_run"])
    return Entry(**{**fields, "first_run": first_run, "runs": [Run(**run) for run in fields["runs"]]})


def load(file: Path) -> Results:
    try:
        document = json.loads(file.read_bytes())
        if document["version"] != VERSION:
            raise ValueError(f"its version is {document['version']}, not {VERSION}")
        return {
            program: {contender: entry_from(fields) for contender, fields in entries.items()}
            for program, entries in document["programs"].items()
        }
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadInput(f"{file} is not a results.json of this harness: {error}") from None


def save(results: Results, file: Path) -> None:
    programs = {program: {name: asdict(entry) for name, entry in row.items()} for program, row in results.items()}
    draft = file.with_suffix(".new")
    draft.write_text(json.dumps({"version": VERSION, "programs": programs}, indent=1) + "\n")
    draft.replace(file)


def read_table(file: Path, required: list[str]) -> dict[str, dict[str, float]]:
    """Tab-separated: a heading, then a program's name and its numbers on each line. # starts a comment."""
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    lines = [(at, line) for at, line in enumerate(text.splitlines(), 1) if line.strip() and not line.startswith("#")]
    columns = lines[0][1].split("\t")[1:] if lines else []
    if not set(required) <= set(columns):
        raise BadInput(f"{file}: expected a heading with tabs between kernel, {', '.join(required)}")
    table = {}
    for at, line in lines[1:]:
        name, *cells = line.split("\t")
        try:
            table[name] = dict(zip(columns, map(float, cells), strict=True))
            if not all(0 < number < math.inf for number in table[name].values()):
                raise ValueError
        except ValueError:
            raise BadInput(f"{file}:{at}: expected a name and {len(columns)} numbers above 0, with tabs") from None
    return table


def read_recorded(argument: str) -> Results:
    """`argument` is NAME=FILE, or a file whose stem is the name."""
    name, _, file = argument.partition("=")
    if not file or Path(argument).exists():
        name, file = Path(argument).stem, argument
    return {
        program: {name: Entry(runs=[Run(row.get("whole_process_seconds"), row["seconds"])])}
        for program, row in read_table(Path(file), ["seconds"]).items()
    }
