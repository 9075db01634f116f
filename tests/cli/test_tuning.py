"""Kernels that are tuned alone, checks at a small size, and checks that spare a long original."""

import json
import subprocess

from cli_programs import BY_SCORE, GUESS_ONLY, TWO_DEVICES, scored

BRIEFLY = ("--population", "2", "--generations", "1", "--budget", "600")
STEPS = """
static void relax(void) {
  for (int step = 0; step < 100; step++) { /* steps */
    for (int i = 1; i < N - 1; i++) a[i] = b[i - 1] + b[i + 1] - b[i]; /* forth */
    for (int i = 1; i < N - 1; i++) b[i] = (int)a[i] % 1000; /* back */
  }
}
"""
RELAX = 'relax(); printf("%.1f\\n", b[777]);'


def test_kernels_are_timed_in_one_process_and_leave_the_data_as_it_was(offload):
    # The second nest is tuned after the first, and the program would not get there with spoilt data.
    program = scored(after="if (b[5] != 1 + 10) abort();" + RELAX, before="b[5] = 1;", functions=STEPS)
    program = program.replace("b[i] = (a[i] + i) * x;", "b[i] += (a[i] + i) * x + sin(a[i]) * cos(a[i] + i);")
    result = offload("#include <math.h>\n" + program, *BY_SCORE, *BRIEFLY)
    tunings = {tuning["id"]: tuning for tuning in result.report["search"]["tunings"]}
    for marker in ("/* hot */", "/* steps */"):
        tuning = tunings[result.loop(marker)["id"]]
        assert tuning["routines"] > 1 and tuning["failures"] == 0, result.log
        assert 0 < tuning["best_seconds"] <= tuning["guess_seconds"]
    run = result.run()
    assert run.kernels and run.stdout.split()[0] == result.run_original().stdout.split()[0]


def test_a_landscape_is_recorded_and_replayed(offload, build, tmp_path):
    offload(scored(), *BY_SCORE, *BRIEFLY, "--landscapes", "maps")
    (file,) = (tmp_path / "maps").iterdir()
    landscape = json.loads(file.read_text())
    assert len(landscape["routines"]) > 1 and all(time > 0 for time in landscape["forms"])
    table = subprocess.run([build / "bench" / "landscape_bench", file], capture_output=True, text=True, check=True)
    assert f"| {file.stem} | 1 | {len(landscape['routines'])} |" in table.stdout


def test_an_original_that_never_ends_at_the_real_size_is_checked_at_the_small_one(offload):
    program = scored(after="if (N > 300000 && !offloaded()) pause();")
    options = ("--only", "work", "--small-flags", "-DN=250000", "--budget", "40")
    result = offload(program, *BY_SCORE, *GUESS_ONLY, *options, flags=["-DN=400000"])
    assert "at the small size (-DN=250000)" in result.log and "speed-up at least" in result.log
    assert result.loop("/* hot */")["checked_values"] == 250000
    assert result.report["timing"]["original"] == [] and result.report["timing"]["bound"]["least_speedup"] >= 1.5
    run = result.run()
    assert run.stdout == "score 10, b 799998.0\n" and result.ran_on_device(run, "/* hot */")


def test_a_wrong_result_at_the_small_size_rejects_the_plan(offload):
    program = scored(after='printf("%d\\n", argv[1][0] == 49 && offloaded());')
    result = offload(program, *BY_SCORE, *GUESS_ONLY, "--small-args", "1", "--", "2")
    assert result.report["delivered"] == "original" and "at the small size" in result.report["reason"], result.log


def test_a_wrong_result_at_the_real_size_rejects_the_plan_if_the_original_ends(offload):
    program = scored(after='printf("%ld %d\\n", (long)time(NULL), argv[1][0] == 50 && offloaded());')
    options = (*BY_SCORE, *GUESS_ONLY, "--only", "work", "--small-args", "1", "--")
    result = offload(program, *options, "2")
    assert result.report["delivered"] == "original" and "at the real size" in result.report["reason"], result.log
    assert offload(program, *options, "3").run("3").kernels


def test_the_original_still_wins_at_the_real_size_if_it_is_better_there(offload):
    result = offload(scored(), *BY_SCORE, "--maximize", *GUESS_ONLY, "--small-args", "1", "--", "2")
    assert result.report["delivered"] == "original" and "it is the fastest (100, against 10" in result.log


def test_small_flags_that_change_nothing_are_refused(command, tmp_path):
    (tmp_path / "app.c").write_text(scored())
    done = command("clocl-offload", "app.c", "--small-flags", "-DSMALL")
    assert done.returncode == 1 and "--small-flags '-DSMALL' does not change the program" in done.stderr


def test_a_long_original_is_compared_once_and_kernels_then_stand_in_for_it(offload):
    program = scored("if (!offloaded()) usleep(2100000);", RELAX, STEPS)
    result = offload(program, *BY_SCORE, *GUESS_ONLY, "--only", "relax", "--budget", "600", env=TWO_DEVICES)
    assert result.log.count("with the original loop") == 1, result.log
    assert result.log.count("with kernels that have passed") == 1, result.log
    run = result.run(env=TWO_DEVICES)
    assert run.kernels and run.stdout.split()[0] == result.run_original().stdout.split()[0]


def test_a_check_finds_a_difference_from_a_stand_in(offload, tmp_path):
    result = offload(scored(), "--offload-all", "--only", "work")
    kernels = result.output / "src" / "kernels"
    placement = json.loads((kernels / "placement.json").read_text())
    ((name, nest),) = placement["nests"].items()
    placement["nests"][name + "+"] = {**nest, "source_file": "other.cl"}
    (kernels / "placement.json").write_text(json.dumps(placement))
    checking = {"CLOCL_OFFLOAD_PLACEMENT": str(kernels / "placement.json"), "CLOCL_OFFLOAD_CHECK": "1"}
    source = (kernels / nest["source_file"]).read_text()

    (kernels / "other.cl").write_text(source)
    run = result.run(env=checking)
    assert run.stdout.endswith("b 399998.0\n") and run.nests[name + "+"]["device_runs"] == 1
    assert run.nests[name]["checked_values"] == 200000 and "mismatches" not in run.nests[name]

    (kernels / "other.cl").write_text(source.replace("* x", "* 3 * x"))
    run = result.run(env=checking)
    assert (
        run.stdout.endswith("b 1199994.0\n") and "`b[1]` is 2 on the device and 6" in run.nests[name]["mismatches"][0]
    )


def test_a_budget_that_is_too_small_gets_only_the_required_steps(offload):
    result = offload(scored(), *BY_SCORE, "--only", "work", "--budget", "0.01")
    assert result.report["delivered"] == "offloaded" and "more than the budget" in result.log, result.log
    assert len(result.report["search"]["trials"]) == 1 and result.report["search"]["tunings"] == []
    assert len(result.report["timing"]["offloaded"]) == 1
