"""Builds side by side, and times alone."""

import json
import os
import platform
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .children import Children
from .contenders import Contender, Offloader, fingerprint, problem_of
from .options import Options
from .programs import Program
from .results import Entry, Results, Run, save

NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
BYTES = re.compile(r"\bbytes (\d)")
OPERATIONS = re.compile(r"\boperations (\d)")


def number_in(lines: list[str], pattern: re.Pattern[str]) -> float | None:
    """As clocl-offload reads a metric: on the last line that matches, the first number from the first group on."""
    for line in reversed(lines):
        if (match := pattern.search(line)) and (number := NUMBER.search(line, match.start(min(pattern.groups, 1)))):
            return float(number[0])
    return None


def this_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def last_line(log: Path) -> str:
    text = log.read_text(errors="replace").strip().removesuffix("\nSee clocl-offload --help.")
    return text.rpartition("\n")[2][:200]


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@dataclass
class Job:
    program: Program
    contender: Contender
    folder: Path
    fingerprint: str

    @property
    def executable(self) -> Path:
        return self.contender.executable(self.program, self.folder)

    @property
    def searches(self) -> bool:
        return isinstance(self.contender, Offloader) and self.contender.searches


class Campaign:
    """Adds to `results` what they lack, and saves them after every step."""

    def __init__(self, options: Options, results: Results, children: Children) -> None:
        self._options = options
        self._results = results
        self._children = children
        self._machine = this_machine()

    def measure(self, programs: list[Program], contenders: list[Contender]) -> None:
        rounds = [[self._job(program, contender) for contender in contenders] for program in programs]
        unbuilt = [job for jobs in rounds for job in jobs if self._needs_build(job)]
        self._build_all([job for job in unbuilt if not job.searches], self._options.jobs)
        # A search times programs too. Each is followed by its runs, so an interruption leaves whole rows.
        width = self._options.search_jobs
        for batch in (rounds[at : at + width] for at in range(0, len(rounds), width)):
            self._build_all([job for jobs in batch for job in jobs if job.searches and job in unbuilt], width)
            for jobs in batch:
                self._take_turns(jobs)

    def _job(self, program: Program, contender: Contender) -> Job:
        folder = self._options.output / "work" / program.name / contender.name
        return Job(program, contender, folder, fingerprint(contender, program, self._options, self._machine))

    def _entry(self, job: Job) -> Entry:
        return self._results[job.program.name][job.contender.name]

    def _save(self) -> None:
        save(self._results, self._options.output / "results.json")

    def _is_done(self, entry: Entry) -> bool:
        spent = sum(run.whole or 0 for run in entry.runs)
        return bool(entry.failure) or len(entry.runs) >= self._options.repeats or spent >= self._options.enough

    def _needs_build(self, job: Job) -> bool:
        entry = self._results.get(job.program.name, {}).get(job.contender.name)
        if self._options.fresh or entry is None or entry.fingerprint != job.fingerprint:
            self._results.get(job.program.name, {}).pop(job.contender.name, None)
            return True
        stamp = job.folder / "fingerprint"
        return not self._is_done(entry) and not (stamp.exists() and stamp.read_text() == job.fingerprint)

    def _build_all(self, jobs: list[Job], at_once: int) -> None:
        with ThreadPoolExecutor(at_once) as pool:
            for job, entry in zip(jobs, pool.map(self._build, jobs), strict=True):
                self._results.setdefault(job.program.name, {})[job.contender.name] = entry
                self._save()

    def _build(self, job: Job) -> Entry:
        if self._options.fresh:
            shutil.rmtree(job.folder, ignore_errors=True)  # or a search would replay its stored trials
        job.folder.mkdir(parents=True, exist_ok=True)
        (job.folder / "fingerprint").unlink(missing_ok=True)
        command, log = job.contender.command(job.program, job.folder), job.folder / "build.log"
        done = self._children.run(command, log)
        entry = Entry(job.fingerprint, problem_of(job.program), self._machine, command, done.seconds)
        if done.failure:
            entry.failure = f"the build failed ({done.failure}): {last_line(log)}"
        else:
            entry.remark = job.contender.remark(job.program, job.folder)
            (job.folder / "fingerprint").write_text(job.fingerprint)
            if isinstance(job.contender, Offloader):
                plan = self._options.output / "plans" / f"{job.program.name}.json"
                plan.parent.mkdir(exist_ok=True)
                if job.searches or not plan.exists():
                    shutil.copyfile(job.contender.plan(job.folder), plan)
        say(f"{job.program.name}: {job.contender.name}: {entry.failure or f'built in {done.seconds:.1f} s'}")
        return entry

    def _take_turns(self, jobs: list[Job]) -> None:
        """The order is reversed in every other round, so that drift favours no one."""
        while jobs := [job for job in jobs if not self._is_done(self._entry(job))]:
            for job in jobs:
                self._warm_up(job)
                if not self._entry(job).failure and (run := self._run(job, {})):
                    self._entry(job).runs.append(run)
                self._save()
            jobs.reverse()

    def _warm_up(self, job: Job) -> None:
        options, entry = self._options, self._entry(job)
        if not isinstance(job.contender, Offloader) or entry.first_run or entry.runs or options.cold:
            return
        if options.trace:
            (options.output / "traces").mkdir(exist_ok=True)
            trace = options.output / "traces" / f"{job.program.name}.json"
            entry.first_run = self._run(job, {"CLOCL_TRACE": str(trace)})
        elif not job.searches:  # a search has filled the kernel caches
            entry.first_run = self._run(job, {})

    def _run(self, job: Job, environment: dict[str, str]) -> Run | None:
        options, entry = self._options, self._entry(job)
        log, statistics = job.folder / "run.log", job.folder / "statistics.json"
        statistics.unlink(missing_ok=True)
        environment = {**environment, "CLOCL_OFFLOAD_STATISTICS": str(statistics)}
        command = [str(job.executable), *job.program.arguments]
        done = self._children.run(command, log, options.timeout, job.folder, environment)
        lines = log.read_text(errors="replace").splitlines()
        region = number_in(lines, options.metric) if options.metric else None
        if done.failure:
            entry.failure = f"{done.failure}: {last_line(log)}".removesuffix(": ")
        elif options.metric and not (region and region > 0):
            entry.failure = f"it printed no time above 0 that matches '{options.metric.pattern}'"
        figures = f"{region:.6g} s of {done.seconds:.3f} s" if region else f"{done.seconds:.3f} s"
        say(f"{job.program.name}: {job.contender.name}: {entry.failure or figures}")
        if entry.failure:
            return None
        run = Run(done.seconds, region, done.cpu_seconds, done.peak_bytes, number_in(lines, options.checksum))
        run.bytes, run.operations = number_in(lines, BYTES), number_in(lines, OPERATIONS)
        if isinstance(job.contender, Offloader) and not entry.remark:
            add_statistics(run, statistics)
        return run


def add_statistics(run: Run, file: Path) -> None:
    statistics = json.loads(file.read_text()) if file.exists() else {}
    nests = statistics.get("nests", {}).values()
    run.launches = sum(nest.get("launches", 0) for nest in nests)
    run.bytes_to_device, run.bytes_to_host = statistics.get("bytes_to_device", 0), statistics.get("bytes_to_host", 0)
    reasons = {statistics.get("device_error"), *(reason for nest in nests for reason in nest.get("fallbacks", {}))}
    run.fallbacks = sorted(filter(None, reasons))
