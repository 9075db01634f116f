"""Finds the programs in a folder."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from . import BadInput
from .options import Options

COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
PLACEHOLDER = re.compile(r"\{(root|folder|stem)\}")
CALL_OR_DEFINITION = re.compile(r"\b([A-Za-z_]\w*)\s*\(")


@dataclass(frozen=True)
class Program:
    name: str
    source: Path
    flags: list[str]
    arguments: list[str]
    only: str | None

    def files(self) -> list[Path]:
        """What a build reads, as far as that can be told without a compiler."""
        folders = [self.source.parent, *(Path(flag[2:]) for flag in self.flags if flag.startswith("-I"))]
        headers = [header for folder in folders for header in sorted(folder.glob("*.h*"))]
        return [file for file in (self.source, *headers, *map(Path, self.flags)) if file.is_file()]


def functions_in(source: Path) -> set[str]:
    return set(CALL_OR_DEFINITION.findall(COMMENT.sub(" ", source.read_text(errors="replace"))))


def is_selected(name: str, options: Options) -> bool:
    included = not options.include or any(pattern.fullmatch(name) for pattern in options.include)
    return included and not any(pattern.fullmatch(name) for pattern in options.exclude)


def only_function(source: Path, pattern: str) -> str:
    try:
        # A name such as jacobi-2d stands for jacobi_2d.
        expression = re.compile(pattern.replace("{stem}", re.sub(r"\W", "_", source.stem)))
    except re.error as error:
        raise BadInput(f"--only: '{pattern}' is not a regular expression: {error}") from None
    found = sorted(filter(expression.fullmatch, functions_in(source)))
    if len(found) != 1:
        raise BadInput(
            f"{source}: --only '{pattern}' must match one function, and matches {', '.join(found) or 'none'}. "
            "Change it, or leave the program out with --exclude."
        )
    return found[0]


def describe(name: str, source: Path, root: Path, options: Options) -> Program:
    places = {"root": str(root), "folder": str(source.parent), "stem": source.stem}

    def fill(words: list[str]) -> list[str]:
        return [PLACEHOLDER.sub(lambda match: places[match[1]], word) for word in words]

    only = only_function(source, options.only) if options.only else None
    return Program(name, source, fill(options.flags), fill(options.arguments), only)


def find_programs(root: Path, options: Options) -> list[Program]:
    """A program is named by its stem, or by its path if several share that."""
    if not root.is_dir():
        raise BadInput(f"{root} is not a folder")
    sources = [
        file
        for file in sorted(root.rglob("*"))
        if file.suffix in (".c", ".cpp")
        and not any(part.endswith(".clocl") for part in file.relative_to(root).parts)
        and "main" in functions_in(file)
    ]
    stems = Counter(source.stem for source in sources)
    named = {
        source.stem if stems[source.stem] == 1 else "-".join(source.relative_to(root).parts): source
        for source in sources
    }
    programs = [describe(name, source, root, options) for name, source in named.items() if is_selected(name, options)]
    if not programs:
        raise BadInput(f"{root} has {len(sources)} .c or .cpp files with a main function, and none is selected")
    return programs
