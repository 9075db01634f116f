"""How each contender builds a program."""

import functools
import hashlib
import json
import os
import shutil
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from . import BadInput
from .options import Options
from .programs import Program

OPTIMISATION = ["-O3", "-march=native"]


class Contender(ABC):
    name: str

    @abstractmethod
    def command(self, program: Program, folder: Path) -> list[str]:
        """Builds the program in `folder`."""

    @abstractmethod
    def executable(self, program: Program, folder: Path) -> Path: ...

    @abstractmethod
    def files(self, program: Program) -> list[Path]:
        """Those of the contender's own that decide the result."""

    @abstractmethod
    def remark(self, program: Program, folder: Path) -> str:
        """What a reader should know of a finished build."""


@dataclass
class Compiler(Contender):
    name: str
    driver: str
    cxx_driver: str
    flags: list[str]
    libraries: list[str]
    parallel_call: bytes = b""  # named by an executable in which it made a loop parallel

    def command(self, program: Program, folder: Path) -> list[str]:
        driver = self.driver if program.source.suffix == ".c" else self.cxx_driver
        output = ["-o", str(self.executable(program, folder))]
        return [driver, *OPTIMISATION, *self.flags, str(program.source), *program.flags, *output, *self.libraries]

    def executable(self, program: Program, folder: Path) -> Path:
        return folder / program.source.stem

    def files(self, program: Program) -> list[Path]:
        return [Path(shutil.which(self.driver) or self.driver)]

    def remark(self, program: Program, folder: Path) -> str:
        return "" if self.parallel_call in self.executable(program, folder).read_bytes() else "no parallel loop"


class Offloader(Contender):
    def __init__(self, options: Options) -> None:
        self.name = options.name
        self.searches = not options.offload_all and options.plans is None
        self._options = options

    def command(self, program: Program, folder: Path) -> list[str]:
        options = self._options
        words = [options.tool, "-o", self._output(folder), *OPTIMISATION, program.source, *program.flags]
        words += ["--only", program.only] if program.only else []
        words += ["--metric", options.metric.pattern] if options.metric else []
        words += ["--offload-all"] if options.offload_all else []
        words += ["--plan", options.plans / f"{program.name}.json"] if options.plans else []
        words += ["--budget", f"{options.budget:g}"] if options.budget else []
        words += ["--timeout", f"{options.timeout:g}", *options.offload_options, "--", *program.arguments]
        return [str(word) for word in words]

    def executable(self, program: Program, folder: Path) -> Path:
        return self._output(folder) / program.source.stem

    def files(self, program: Program) -> list[Path]:
        tool, plans = self._options.tool, self._options.plans
        libraries = sorted(tool.resolve().parent.parent.glob("lib/libclocl*"))
        return [tool, *libraries, *(plans.glob(f"{program.name}.json") if plans else [])]

    def remark(self, program: Program, folder: Path) -> str:
        report = json.loads((self._output(folder) / "report.json").read_text())
        return "" if report["delivered"] == "offloaded" else f"the original was delivered: {report['reason']}"

    def plan(self, folder: Path) -> Path:
        return self._output(folder) / "plan.json"

    @staticmethod
    def _output(folder: Path) -> Path:
        return folder / "out.clocl"


POLLY = ["-mllvm", "-polly", "-mllvm", "-polly-parallel"]
PEERS = {
    "gcc": Compiler("gcc", "gcc", "g++", [], ["-lm"]),
    # Polly's parallel loops call GCC's OpenMP library.
    "polly": Compiler("polly", "clang-19", "clang++-19", POLLY, ["-lm", "-lgomp"], b"GOMP_parallel"),
}


def choose_contenders(options: Options) -> list[Contender]:
    if not os.access(options.tool, os.X_OK):
        raise BadInput(f"{options.tool} is not there. Run make, or name clocl-offload with --tool.")
    if options.name in PEERS:
        raise BadInput(f"--name: {options.name} is a peer's")
    installed = [name for name, peer in PEERS.items() if shutil.which(peer.driver)]
    for name in options.peers or []:
        if name not in PEERS:
            raise BadInput(f"--peers: '{name}' is none of {', '.join(PEERS)} and none")
        if name not in installed:
            raise BadInput(f"--peers: {name} needs {PEERS[name].driver}, which is not installed")
    return [Offloader(options), *(PEERS[name] for name in (installed if options.peers is None else options.peers))]


@functools.cache
def digest_of(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def problem_of(program: Program) -> str:
    """Equal for runs that may be compared, wherever the folder lay."""
    flags = [flag for flag in program.flags if not flag.startswith(("/", "-I", "-L"))]
    return digest(flags, program.arguments, [digest_of(file) for file in program.files()])


def fingerprint(contender: Contender, program: Program, options: Options, machine: str) -> str:
    """Differs whenever stored runs would no longer stand for new ones."""
    settings = sorted(item for item in os.environ.items() if item[0].startswith(("CLOCL_", "POCL_", "OMP_")))
    patterns = [options.metric and options.metric.pattern, options.checksum.pattern]
    contents = [digest_of(file) for file in contender.files(program)]
    return digest(problem_of(program), contender.command(program, Path()), patterns, contents, settings, machine)
