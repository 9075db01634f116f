"""clocl-info, clocl-run and the OpenCL examples."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest


@pytest.fixture
def drivers(build):
    return {"CLOCL_VENDORS": f"libpocl.so.2:{build}/tests/lib/libfake_driver.so", "POCL_DEVICES": "pthread"}


def test_info_lists_gpus_then_cpus_then_simulated_devices(command, drivers):
    devices = json.loads(command("clocl-info", "--json", env=drivers).stdout)
    assert [(device["type"], device["node"]) for device in devices] == [("gpu", 0)] * 3 + [("cpu", 0), ("cma", 0)]
    assert (devices[0]["name"], devices[0]["vendor"]) == ("fake-0", "fake")


CUTTING_LAUNCHER = """
import ctypes, subprocess, sys
libc = ctypes.CDLL(None)
libc.getenv.restype = libc.strchr.restype = ctypes.c_void_p
ctypes.memset(libc.strchr(ctypes.c_void_p(libc.getenv(b"OCL_ICD_FILENAMES")), ord(":")), 0, 1)
subprocess.run(["sh", "-c", 'echo "$OCL_ICD_FILENAMES"; "$@"; true', "sh", *sys.argv[1:]], check=True)
"""


def test_run_finds_the_drivers_that_its_launchers_loader_has_cut_off(build, drivers):
    """As the Khronos loader does in mpirun."""
    command = [sys.executable, "-c", CUTTING_LAUNCHER, build / "bin/clocl-run", build / "bin/clocl-info", "--json"]
    env = {**os.environ, "OCL_ICD_FILENAMES": drivers["CLOCL_VENDORS"], "CLOCL_VENDORS": ""}
    inherited, listing = subprocess.check_output(command, env=env, text=True).split("\n", 1)
    assert inherited == "libpocl.so.2"
    assert "fake-0" in [device["name"] for device in json.loads(listing)]


def test_info_places_each_device_in_the_machine(command, drivers):
    machine = {**drivers, "HWLOC_SYNTHETIC": "package:2 numa:1 core:2 pu:1"}
    text = command("clocl-info", "--query", "name = fake-1 OR type = cpu", env=machine).stdout
    assert "2 packages, 2 NUMA nodes, 4 cores" in text
    assert re.findall(r"place +(.*)", text) == ["node 0, PCI 0000:a1:00.0", "node 0, NUMA node 0+1, cores 0-3"]


def test_info_applies_its_query_within_the_devices_setting(command, drivers):
    chosen = {**drivers, "CLOCL_DEVICES": "type = gpu ORDER BY name DESC"}
    done = command("clocl-info", "--json", "--query", "select top 2", env=chosen)
    assert [device["name"] for device in json.loads(done.stdout)] == ["fake-small", "fake-1"]


@pytest.mark.parametrize(
    ("arguments", "env", "status", "message"),
    [
        (["--query", "type = tpu"], {}, 2, "column 8: expected cpu, gpu, accelerator or cma"),
        (["--query", "type = accelerator"], {}, 1, "no device matches"),
        (["--colour"], {}, 2, "--colour"),
        (["--query", "type = cpu"], {"CLOCL_VENDORS": "/no/such.so"}, 1, "no OpenCL device was found"),
    ],
)
def test_info_explains_what_is_wrong(command, drivers, arguments, env, status, message):
    done = command("clocl-info", *arguments, env={**drivers, **env})
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


def test_info_says_when_it_has_only_simulated_devices(command):
    done = command("clocl-info", env={"CLOCL_VENDORS": "/no/such.so"})
    assert "1. CMA cube1 (model) (simulated)" in done.stdout
    assert done.returncode == 1 and "no OpenCL device was found; install a driver" in done.stderr
    asked = command("clocl-info", env={"CLOCL_VENDORS": "/no/such.so", "CLOCL_DEVICES": "type = cma"})
    assert (asked.returncode, asked.stdout) == (0, done.stdout)


def test_run_passes_on_arguments_input_and_status(command):
    done = command("clocl-run", "sh", "-c", 'cat; echo "$1"; exit 7', "sh", "--help; $x", stdin="in ")
    assert (done.returncode, done.stdout) == (7, "in --help; $x\n")
    assert command("clocl-run", "sh", "-c", "kill -TERM $$").returncode == -signal.SIGTERM


def test_run_explains_wrong_usage(command):
    assert command("clocl-run").returncode == 2
    done = command("clocl-run", "no-such-command")
    assert done.returncode == 127
    assert "cannot run no-such-command" in done.stderr


def test_run_keeps_drivers_that_only_the_environment_registers(command, build):
    registered = {"OCL_ICD_FILENAMES": f"{build}/tests/lib/libfake_driver.so", "CLOCL_VENDORS": ""}
    done = command("clocl-run", build / "bin/clocl-run", build / "bin/clocl-info", env=registered)
    assert "fake-0" in done.stdout


@pytest.mark.parametrize("example", ["matrix_product", "matrix_product_plain"])
def test_the_matrix_product_uses_every_device(command, build, tmp_path, example):
    n = 128
    product = (sum((i * n + k) % 7 * ((k * n + j) % 5) for k in range(n)) for i in range(n) for j in range(n))
    checksum = sum(element * (index % 11) for index, element in enumerate(product))
    trace = tmp_path / "trace.json"
    env = {"CLOCL_VENDORS": "libpocl.so.2", "POCL_DEVICES": "pthread pthread", "CLOCL_TRACE": os.fspath(trace)}
    done = command("clocl-run", build / "examples" / example, env=env)
    assert done.stdout == f"2 device(s), checksum {checksum}\n", done.stderr
    events = json.loads(trace.read_text())["traceEvents"]
    assert {event["pid"] for event in events if event["cat"] == "kernel"} == {1, 2}
