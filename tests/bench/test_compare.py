"""bench/compare.py, on programs that print made-up times so that every figure is known."""

import json
import os
import signal
import subprocess
import sys
import xml.etree.ElementTree as ElementTree

import pytest

# It notes each of its runs in a diary. OURS is defined for clocl's build alone.
PROGRAM = """
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include "shared.h"
static double values[4096];
void kernel_%(identifier)s(void) { %(loop)s }
int main(int argc, char** argv) {
  kernel_%(identifier)s();
  FILE* diary = fopen(argv[1], "a");
  fprintf(diary, "%(name)s %%s\\n", WHO);
  fclose(diary);
  %(extra)s
  printf("time 99 s\\nchecksum %%g\\nbytes 2e9\\noperations %(operations)s\\n", values[7] + offset());
  printf("time %%g s\\n", BY_BUILD(%(ours)s, %(theirs)s));
}
"""
SHARED = """
double offset(void);
#ifdef OURS
#define BY_BUILD(ours, theirs) (double)(ours)
#define WHO "clocl"
#else
#define BY_BUILD(ours, theirs) (double)(theirs)
#define WHO "peer"
#endif
"""
LOOP = "for (int i = 0; i < 4096; i++) values[i] = i;"


class Bench:
    def __init__(self, folder, root, build):
        self.programs, self.output, self.diary = folder / "my programs", folder / "out put", folder / "diary"
        self.script, self.tool = root / "bench" / "compare.py", build / "bin" / "clocl-offload"
        (self.programs / "common").mkdir(parents=True)
        (self.programs / "common" / "shared.h").write_text(SHARED)
        (self.programs / "common" / "offset.c").write_text("/* no main() */ double offset(void) { return 1; }\n")

    def add(self, name, ours=1, theirs=1, operations="1e9", extra="", loop=LOOP):
        fields = {"name": name, "identifier": name.replace("-", "_"), "ours": ours, "theirs": theirs}
        (self.programs / name).mkdir()
        text = PROGRAM % {**fields, "operations": operations, "extra": extra, "loop": loop}
        (self.programs / name / f"{name}.c").write_text(text)

    def words(self, *options, flags=(), mode=("--offload-all",)):
        words = [self.programs, "--tool", self.tool, "--only", "kernel_{stem}", "--metric", "time ([0-9.]+) s", *mode]
        words += ["--offload-options=-DOURS", "--peers", "gcc", "--arguments", f"'{self.diary}'", "--repeats", 1]
        return [*words, *options, "--", "-I{root}/common", "{root}/common/offset.c", *flags]

    def command(self, *words):
        return [sys.executable, self.script, "-o", self.output, *map(str, words)]

    def call(self, *words, status=0):
        self.diary.write_text("")
        done = subprocess.run(self.command(*words), capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def measure(self, *options, status=0, **settings):
        return self.call(*self.words(*options, **settings), status=status)

    @property
    def runs(self):
        return self.diary.read_text().splitlines()

    @property
    def summary(self):
        return json.loads((self.output / "summary.json").read_text())

    def ratios(self, peer, figure="region"):
        return self.summary["comparisons"][figure]["peers"][peer]


@pytest.fixture
def bench(tmp_path, root, build):
    return Bench(tmp_path, root, build)


def test_reports_means_losses_and_floors(bench, tmp_path):
    bench.add("a-win", ours=0.5, theirs=4)
    bench.add("loss", ours=2, theirs=1, operations="5e9")
    bench.add("unwanted")
    recorded = tmp_path / "peer.tsv"
    recorded.write_bytes(
        b"\xef\xbb\xbf# Elsewhere\r\nkernel\tseconds\twhole_process_seconds\r\nloss\t6\t7\r\nx\t1\t1\r\n"
    )
    floors = ["--bandwidth", 10, "--gflops", 10]
    done = bench.measure("--exclude", "unw.*", "--recorded", f"a&b={recorded}", "--repeats", 2, *floors)

    warm_up_and_turns = ("clocl", "clocl", "peer", "peer", "clocl")
    assert bench.runs == [f"{name} {who}" for name in ("a-win", "loss") for who in warm_up_and_turns]
    assert "Against gcc: geometric mean 2.00 over 2 of 2 programs; worst 0.500 (loss); slower on 1." in done.stdout
    assert bench.ratios("gcc")["by_program"] == {"a-win": 8, "loss": 0.5}
    assert bench.ratios("a&b")["by_program"] == {"loss": 3}
    assert bench.summary["comparisons"]["whole"]["times"]["loss"]["a&b"]["median"] == 7
    gaps = [(floor["program"], floor["bound"], floor["gap"]) for floor in bench.summary["floors"]]
    assert gaps == [("loss", "arithmetic", 4), ("a-win", "memory", 2.5)]
    assert (bench.output / "table.md").read_text() == done.stdout
    labels = {element.text for element in ElementTree.parse(bench.output / "plot.svg").iter()}
    assert {"a-win", "loss", "8.00", "0.500", "a&b (recorded)", "Whole process"} <= labels


def test_runs_only_what_is_missing(bench, tmp_path):
    bench.add("one", ours=1, theirs=3)
    bench.measure("--cold")
    assert bench.runs == ["one clocl", "one peer"]
    assert "built" not in bench.measure("--repeats", 2).stderr
    assert bench.runs == ["one clocl", "one peer"]
    bench.measure("--repeats", 9, "--enough", 1e-6)
    assert bench.runs == []

    # The stored peer ran another problem, so it is no longer compared.
    earlier = tmp_path / "earlier.json"
    earlier.write_bytes((bench.output / "results.json").read_bytes())
    bench.measure("--peers", "none", "--cold", flags=["-DSIZE=2"], mode=["--plans", bench.output / "plans"])
    assert bench.runs == ["one clocl"]
    assert bench.summary["comparisons"]["region"]["peers"] == {}

    bench.call("--merge", earlier, "--merge", earlier)
    assert bench.summary["comparisons"]["region"]["times"]["one"]["gcc"]["runs"] == 2
    assert bench.ratios("gcc")["by_program"] == {"one": 3}


def test_failures_are_named_and_in_no_mean(bench):
    bench.add("good", theirs=2)
    bench.add("wrong", extra="values[7] += BY_BUILD(1, 0);")
    bench.add("crash", extra="if (BY_BUILD(1, 0)) abort();")
    bench.add("hang", extra="if (BY_BUILD(0, 1)) pause();")
    bench.add("idle", loop="if (values[0] > 0) " + LOOP)
    bench.add("broken", extra="no such statement")
    bench.add("serial", loop="")
    bench.measure("--include", "good", "--cold")  # compiles the kernel, which the limit below has no time for
    bench.measure("--exclude", "good|hang", "--cold", status=1)
    bench.measure("--include", "hang", "--cold", "--timeout", 3)
    done = bench.call(status=1)

    faults = bench.summary["faults"]
    assert faults.pop("broken").startswith("the build failed")
    assert faults == {
        "wrong": "its checksum is 9.0, and gcc's is 8.0",
        "crash": f"ended by signal {signal.SIGABRT.value}",
        "idle": "no kernel ran",
    }
    assert bench.ratios("gcc")["by_program"] == {"good": 2, "serial": 1}
    assert "hang: gcc: stopped after 3 s" in done.stdout
    assert "serial: clocl: the original was delivered" in done.stdout


def test_a_search_that_gains_nothing_says_so(bench):
    bench.add("tiny")
    done = bench.measure("--peers", "none", mode=["--budget", 5])
    assert "tiny: clocl: the original was delivered" in done.stdout
    assert json.loads((bench.output / "plans" / "tiny.json").read_text())["nests"] == {}


def test_a_refused_option_is_named(bench):
    bench.add("tiny")
    done = bench.measure("--offload-options=--small-flags -DSMALL", status=1)
    assert "a small size is only for the search" in done.stdout


def test_a_short_search_is_set_beside_a_long_one(bench):
    bench.add("tiny", ours=2)
    bench.script = bench.script.with_name("budgets.py")
    done = bench.measure("--offload-options=-DOURS --small-args small-diary", mode=["--budget", 5])
    name, _, short, _, long, ratio = (cell.strip() for cell in done.stdout.splitlines()[-1].split("|")[1:-1])
    assert (name, short, long, ratio) == ("tiny", "2 s", "2 s", "1.00")


def test_an_interruption_ends_the_child_and_reports_the_rest(bench):
    bench.add("first", loop="")
    bench.add("stuck", loop="", extra='fprintf(diary = fopen(argv[2], "w"), "%d", getpid()); fclose(diary); pause();')
    pipe = bench.diary.with_name("pipe")
    os.mkfifo(pipe)
    words = bench.words("--arguments", f"'{bench.diary}' '{pipe}'")
    with subprocess.Popen(bench.command(*words), stdout=subprocess.PIPE, text=True) as harness:
        child = int(pipe.read_text())
        harness.terminate()
        assert "over 1 of 2 programs" in harness.communicate()[0]
    assert harness.returncode == 1
    assert not os.path.exists(f"/proc/{child}")


@pytest.mark.parametrize(
    "options, message",
    [
        (["--only", "f.*"], "must match one function, and matches fclose, fopen, for, fprintf"),
        (["--include", "other"], "none is selected"),
        (["--peers", "icc"], "'icc' is none of gcc, polly and none"),
        (["--metric", "("], "is not a regular expression"),
        (["--bandwidth", 3], "needs both"),
        (["--recorded", "BAD"], "bad.txt:2: expected a name and 1 numbers above 0"),
        (["--counts", "BAD"], "expected a heading with tabs between kernel, bytes, operations"),
        (["--merge", "BAD"], "is not a results.json"),
    ],
)
def test_bad_input_is_refused_before_any_run(bench, tmp_path, options, message):
    bench.add("one")
    (tmp_path / "bad.txt").write_text("kernel\tseconds\none\tfast\n")
    done = bench.measure(*(tmp_path / "bad.txt" if word == "BAD" else word for word in options), status=2)
    assert message in done.stderr
    assert not bench.output.exists()
