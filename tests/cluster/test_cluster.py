"""Devices of other nodes, and the transfers between them."""

import json
import os
import socket
import time

import pytest
from jobs import Cluster, eventually, names_of, nodes_with_kernels, stat_of

# Transfers stay pending until the program waits, however slow the machine is.
PATIENT = {"CLOCL_CLUSTER_WINDOW": "60000000"}


@pytest.fixture(scope="module")
def real(build, kernel_caches):
    with Cluster(build, 3) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def fake(build, kernel_caches):
    with Cluster(build, 4, env={"CLOCL_VENDORS": str(build / "tests" / "lib" / "libfake_driver.so")}) as cluster:
        yield cluster


def test_every_rank_has_its_devices_listed(fake, build, tmp_path):
    output, _ = fake.run(build / "bin" / "clocl-info", "--json", "--query=vendor = fake", folder=tmp_path)
    assert [device["node"] for device in json.loads(output)] == [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3]


@pytest.mark.parametrize("chunk", ["", "300"])
def test_remote_devices_are_ordinary_devices(real, tmp_path, chunk):
    names = "Remote.Rect*:Remote.Images*" if chunk else "Remote.*"
    real.scenarios(names, folder=tmp_path, env={"CLOCL_CLUSTER_CHUNK": chunk})


def test_a_crash_on_a_node_is_an_error_and_the_next_program_has_the_node_again(real, tmp_path):
    real.scenarios("Crash.*", folder=tmp_path)
    real.scenarios("Remote.Rect*", folder=tmp_path)


@pytest.mark.parametrize("devices", ["node > 0", "NOT simulated"])
def test_random_command_graphs_match_their_model(real, tmp_path, devices):
    events = real.scenarios("RandomGraph.*", "platform_test", folder=tmp_path, env={"CLOCL_DEVICES": devices})
    assert nodes_with_kernels(events) >= {1, 2}


@pytest.mark.parametrize(
    ("scenario", "collectives"),
    [
        ("KernelsShareOneInputAndDivideAnother", ["broadcast", "gather", "scatter"]),
        ("EachDeviceHasItsOwnBuffers", ["broadcast", "gather", "scatter"]),
        ("EveryNodeNeedsEveryPart", ["all-gather"] * 4 + ["scatter"] * 2),
        ("AWriteTakesWhatAPendingReadBrings", ["broadcast"]),  # from the read's node to the host and the write's
        ("AWriteSeesTheHostWhereThatCouldDiffer", []),
    ],
)
def test_patterns_become_collectives_unless_that_is_turned_off(fake, tmp_path, scenario, collectives):
    events = fake.scenarios(f"Transfers.{scenario}", folder=tmp_path, env=PATIENT)
    assert names_of(events, "collective") == collectives
    assert all(event["args"]["bytes"] and event["args"]["device"] for event in events if event["cat"] == "collective")
    events = fake.scenarios(f"Transfers.{scenario}", folder=tmp_path, env={**PATIENT, "CLOCL_COLLECTIVES": "0"})
    assert names_of(events, "collective") == []


def test_a_buffer_moves_without_the_host(fake, tmp_path):
    events = fake.scenarios("Transfers.ABufferGoesFromNodeToNode", folder=tmp_path)
    assert names_of(events, "transfer") == ["download", "move", "move", "move", "upload"]


@pytest.mark.parametrize("window", ["0", "60000000"])
def test_transfers_larger_than_a_message_go_in_pieces(fake, tmp_path, window):
    fake.scenarios("Transfers.*", folder=tmp_path, env={"CLOCL_CLUSTER_CHUNK": "1001", "CLOCL_CLUSTER_WINDOW": window})


@pytest.mark.parametrize("collectives", ["1", "0"])
def test_transfers_in_shared_memory_keep_their_bytes(fake, tmp_path, collectives):
    events = fake.scenarios("Large.*", folder=tmp_path, env={**PATIENT, "CLOCL_COLLECTIVES": collectives})
    assert set(names_of(events, "collective")) == ({"broadcast", "gather", "scatter"} if collectives == "1" else set())


@pytest.mark.parametrize(
    "scenario",
    [
        "WhatAnotherNodeAlsoHasSurvives",
        "OnlyTheMissingBytesFailAndTheyCanBeWrittenAgain",
        "NewKernelsRunOnTheOtherNodes",
        "ACollectiveServesItsOtherMembers",
    ],
)
def test_the_other_nodes_go_on_without_a_lost_one(fake, tmp_path, scenario):
    fake.scenarios(f"Loss.{scenario}", folder=tmp_path, env=PATIENT)


def test_a_forked_child_does_not_keep_its_parents_workers(fake, tmp_path):
    (tmp_path / "stay").touch()
    try:
        fake.scenarios("Fork.*", folder=tmp_path)
        eventually(lambda: all(env["name"] != "clocl-worker" for env in fake.processes().values()))
        assert any(env["name"].startswith("cluster_scen") for env in fake.processes().values())
    finally:
        (tmp_path / "stay").unlink()


def test_a_program_that_speaks_nonsense_is_dropped_and_the_job_goes_on(fake, tmp_path):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect("\0" + fake.env["CLOCL_CLUSTER"])
        connection.sendall(b"nonsense" * 8)
        while connection.recv(4096):
            pass
    fake.scenarios("Transfers.ABufferGoesFromNodeToNode", folder=tmp_path)


def test_a_command_runs_on_another_node(fake, command, tmp_path):
    inside = {"CLOCL_CLUSTER": fake.env["CLOCL_CLUSTER"]}
    script = 'echo "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" >rank; sleep 1000 & exit 5'
    assert command("clocl-run", "--node", "2", "sh", "-c", script, env=inside).returncode == 5
    assert (tmp_path / "rank").read_text() == "2\n"
    assert all(env["name"] != "sleep" for env in fake.processes().values())
    done = command("clocl-run", "--node", "4", "true", env=inside)
    assert (done.returncode, done.stderr) == (2, "clocl-run: --node 4: the other nodes are 1 to 3\n")


def test_idle_ranks_sleep_and_keep_no_workers(fake):
    eventually(lambda: all(env["name"] != "clocl-worker" for env in fake.processes().values()))
    routers = fake.routers().values()
    pacers = fake.pacers()
    assert len(routers) == len(pacers) == 4

    def processor_seconds():
        ticks = sum(int(ticks) for pid in (*routers, *pacers) for ticks in stat_of(pid)[11:13])
        return ticks / os.sysconf("SC_CLK_TCK")

    before = processor_seconds()
    time.sleep(2)
    assert processor_seconds() - before < 0.3
