"""Runs and times child processes."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Exit:
    failure: str  # empty for success
    seconds: float
    cpu_seconds: float
    peak_bytes: int


class Children:
    """Each child leads a process group of its own, so that whatever it started ends with it."""

    def __init__(self) -> None:
        self._running: set[int] = set()
        self._stopped = False

    def stop(self) -> None:
        """Ends every child. Each call of run, present or later, raises KeyboardInterrupt."""
        self._stopped = True
        for leader in list(self._running):
            self._end(leader, signal.SIGTERM)

    def run(
        self,
        command: list[str],
        log: Path,
        timeout: float | None = None,
        folder: Path | None = None,
        environment: dict[str, str] | None = None,
    ) -> Exit:
        """Standard output and standard error go to `log`."""
        if self._stopped:
            raise KeyboardInterrupt
        with log.open("wb") as output:
            start = time.perf_counter()
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=folder,
                env={**os.environ, **(environment or {})},
                start_new_session=True,
            )
        self._running.add(child.pid)
        alarm = threading.Timer(timeout or threading.TIMEOUT_MAX, self._end, (child.pid, signal.SIGKILL))
        alarm.start()
        _, status, usage = os.wait4(child.pid, 0)  # Popen.wait would poll, and blur the time
        seconds = time.perf_counter() - start
        alarm.cancel()
        self._running.remove(child.pid)
        child.returncode = code = os.waitstatus_to_exitcode(status)
        if self._stopped:
            raise KeyboardInterrupt
        failure = "" if code == 0 else f"exit status {code}" if code > 0 else f"ended by signal {-code}"
        if failure and timeout and seconds >= timeout:
            failure = f"stopped after {timeout:g} s"
        return Exit(failure, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)

    @staticmethod
    def _end(leader: int, number: signal.Signals) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(leader, number)
