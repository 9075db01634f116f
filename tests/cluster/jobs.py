"""Starting and watching MPI jobs. CLOCL_TEST_MPIRUN names another launcher, such as MPICH's."""

import contextlib
import json
import os
import shlex
import subprocess
import time
import uuid
from pathlib import Path

import pytest

PATIENCE = 300  # seconds; only to end a test that hangs
MARK = "CLOCL_TEST_JOB"


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Job:
    """`mpirun -n RANKS WRAPPER clocl-run COMMAND`, with pipes for its standard streams."""

    def __init__(self, build, ranks, command, env=None, options=(), prefix=(), wrapper=()):
        launcher = os.environ.get("CLOCL_TEST_MPIRUN")
        if not launcher and not (build / "libexec" / "clocl-node-openmpi").exists():
            pytest.skip("clocl was built without Open MPI")
        self.prefix = prefix
        self.mark = uuid.uuid4().hex
        self.env = {
            **os.environ,
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
            "OMPI_MCA_odls_base_sigkill_timeout": "0",
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_btl": "self,vader",
            "POCL_MAX_PTHREAD_COUNT": "1",
            MARK: self.mark,
            **(env or {}),
        }
        words = [
            *prefix,
            *shlex.split(launcher or "mpirun"),
            *options,
            "-n",
            ranks,
            *wrapper,
            build / "bin" / "clocl-run",
            *command,
        ]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.launcher = subprocess.Popen([str(word) for word in words], env=self.env, text=True, **pipes)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.launcher.terminate()
        self.launcher.wait(PATIENCE)

    def processes(self):
        """The environment of each of the job's living processes, with its name under "name", by process id."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                entries = (folder / "environ").read_text(errors="replace").split("\0")
                if f"{MARK}={self.mark}" in entries:
                    found[int(folder.name)] = dict(entry.partition("=")[::2] for entry in entries)
                    found[int(folder.name)]["name"] = (folder / "comm").read_text().strip()
        return found

    def routers(self):
        """By rank. Rank 0's keeper has the same name, and is its child."""
        named = {pid: env for pid, env in self.processes().items() if env["name"].startswith("clocl-node")}
        return {
            int(env.get("OMPI_COMM_WORLD_RANK") or env["PMI_RANK"]): pid
            for pid, env in named.items()
            if int(stat_of(pid)[1]) not in named
        }

    def pacers(self):
        return [pid for pid, env in self.processes().items() if env["name"] == "clocl-pacer"]

    def await_line(self, text):
        assert any(line.strip() == text for line in self.launcher.stdout), self.launcher.stderr.read()

    def end(self, stdin=""):
        """Waits for the job, and for every process of it to go."""
        output, errors = self.launcher.communicate(stdin, timeout=PATIENCE)
        eventually(lambda: not self.processes())
        return subprocess.CompletedProcess(self.launcher.args, self.launcher.returncode, output, errors)


def stat_of(pid):
    """The fields of /proc/PID/stat from the state on."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


class Cluster(Job):
    """A job whose command only waits, so that many programs can use it as if that had started them."""

    def __init__(self, build, ranks, **more):
        super().__init__(build, ranks, ["sh", "-c", "echo $CLOCL_CLUSTER; echo $CLOCL_VENDORS; read done"], **more)
        socket, vendors = (self.launcher.stdout.readline().strip() for _ in range(2))
        assert socket, self.launcher.stderr.read()
        self.build = build
        self.env |= {"CLOCL_CLUSTER": socket, "CLOCL_VENDORS": vendors, "CLOCL_TEST_ENVIRONMENT": "1"}

    def __exit__(self, failure, *_):
        if not failure:
            done = self.end("\n")
            assert done.returncode == 0, done.stderr
        super().__exit__()

    def run(self, *command, folder, env=None):
        """Returns the output of the command, which must succeed, and the events of its trace."""
        trace = folder / "trace.json"
        done = subprocess.run(
            [*self.prefix, self.build / "bin" / "clocl-run", *command],
            env={**self.env, "CLOCL_TRACE": str(trace), **(env or {})},
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout, json.loads(trace.read_text())["traceEvents"] if trace.exists() else []

    def scenarios(self, names, program="cluster_scenarios", **more):
        output, events = self.run(self.build / "tests" / "bin" / program, f"--gtest_filter={names}", **more)
        if "SKIPPED" in output:
            pytest.skip(output)
        assert "[       OK ]" in output
        return events


def names_of(events, category):
    return sorted(event["name"] for event in events if event["cat"] == category)


def nodes_with_kernels(events):
    return {event["args"].get("node", 0) for event in events if event["cat"] == "kernel"}
