"""Every way in which a job can end. Job.end() also waits until none of its processes is left."""

import json
import os
import signal
from pathlib import Path

import pytest
from jobs import Job, nodes_with_kernels


@pytest.fixture
def stuck(build):
    """A job with a kernel that never ends, a gather that waits for it, and a process that has left its group."""
    script = 'setsid sleep 1000 </dev/null >/dev/null 2>&1 & exec "$0" --gtest_filter=Stuck.*'
    command = ["sh", "-c", script, build / "tests" / "bin" / "cluster_scenarios"]
    with Job(build, 3, command, {"CLOCL_TEST_ENVIRONMENT": "1"}) as job:
        job.await_line("stuck")
        yield job


@pytest.mark.parametrize(("script", "status"), [("true", 0), ("exit 7", 7), ("kill -ABRT $$", 128 + signal.SIGABRT)])
def test_a_command_without_opencl_runs_once_and_gives_its_status(build, script, status):
    with Job(build, 3, ["sh", "-c", f"ulimit -c 0; head -n 1; {script}"]) as job:
        done = job.end("input\n")
    assert (done.returncode, done.stdout.count("input")) == (status, 1), done.stderr


def test_the_programs_trace_outlasts_the_job(build, tmp_path):
    """MPICH's hwloc asks for the OpenCL devices in each router."""
    trace = tmp_path / "trace.json"
    with Job(build, 2, [build / "examples" / "perlin_noise"], {"CLOCL_TRACE": str(trace)}) as job:
        done = job.end()
    assert done.returncode == 0, done.stderr
    assert nodes_with_kernels(json.loads(trace.read_text())["traceEvents"]) == {0, 1}


def test_a_detached_process_goes_although_nobody_reads_the_errors(build):
    """As when the launcher has left before its ranks."""
    unread = ["bash", "-c", 'exec 2> >(:); wait $!; exec "$@"', "bash"]
    script = "setsid -f sleep 1000 </dev/null >/dev/null 2>&1; kill -KILL $$"
    with Job(build, 2, ["sh", "-c", script], wrapper=unread) as job:
        assert job.end().returncode == 128 + signal.SIGKILL


def test_a_missing_command_is_named(build):
    with Job(build, 2, ["no-such-command"]) as job:
        done = job.end()
    assert done.returncode == 127
    assert "cannot run no-such-command" in done.stderr


def test_the_cluster_can_be_turned_off(build):
    with Job(build, 2, ["echo", "ran"], {"CLOCL_MPI": "0"}) as job:
        assert job.end().stdout == "ran\nran\n"


def test_a_wrong_or_missing_mpi_is_explained(command):
    done = command("clocl-run", "true", env={"CLOCL_MPI": "lam"})
    assert (done.returncode, done.stderr) == (2, "clocl-run: CLOCL_MPI=lam: expected openmpi, mpich or 0\n")


def test_a_program_that_exits_with_work_under_way_ends_the_job(stuck):
    done = stuck.end("\n")
    assert done.returncode == 0, done.stderr


def test_the_launcher_waits_for_nothing_that_needs_a_free_core(stuck):
    """On busy cores, a thread at idle priority takes seconds to end."""
    threads = [task for pid in stuck.routers().values() for task in Path(f"/proc/{pid}/task").iterdir()]
    assert os.SCHED_IDLE not in {os.sched_getscheduler(int(thread.name)) for thread in threads}

    def files_of_pacers():
        return [os.readlink(file) for pid in stuck.pacers() for file in Path(f"/proc/{pid}/fd").iterdir()]

    assert files_of_pacers() == ["anon_inode:[eventfd]"] * 6
    assert stuck.end("\n").returncode == 0


def test_a_program_that_is_killed_ends_the_job(stuck):
    program = next(pid for pid, env in stuck.processes().items() if env["name"].startswith("cluster_scen"))
    os.kill(program, signal.SIGKILL)
    done = stuck.end(None)
    assert done.returncode == 128 + signal.SIGKILL
    assert "the command was killed by signal 9" in done.stderr


@pytest.mark.parametrize("rank", [0, 2])
def test_a_rank_that_dies_ends_the_job(stuck, rank):
    os.kill(stuck.routers()[rank], signal.SIGKILL)
    assert stuck.launcher.wait(300) != 0
    stuck.end()


def test_an_interrupted_launcher_ends_the_job(stuck):
    stuck.launcher.terminate()
    stuck.launcher.wait(300)
    stuck.end()
