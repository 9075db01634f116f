"""Each mistake gets one clear message, and nothing is lost or left behind."""

import fcntl
import os

import pytest
from cli_programs import scored


@pytest.fixture
def fails(command, tmp_path):
    def run(source, *options, status=1, env=None):
        (tmp_path / "app.c").write_text(source)
        before = sorted(tmp_path.rglob("*"))
        done = command("clocl-offload", "--quiet", "app.c", *options, env=env)
        assert (done.returncode, done.stdout) == (status, ""), done.stderr
        assert done.stderr.count("clocl-offload: ") == 1, done.stderr
        assert [path for path in sorted(tmp_path.rglob("*")) if "sqlite" not in path.name and path.is_file()] == [
            path for path in before if path.is_file()
        ]
        return done.stderr

    return run


@pytest.mark.parametrize("mode", ["--explain", "--offload-all"])
def test_code_that_does_not_compile(fails, mode, tmp_path):
    message = fails("int main(void) {\n  return missing;\n}\n", mode)
    assert "app.c:2" in message and "missing" in message
    assert not (tmp_path / "app.clocl").exists()


def test_code_that_does_not_link(fails):
    message = fails(scored(after="void absent(void); absent();"), "--offload-all")
    assert "does not build" in message and "absent" in message and "internal" not in message


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["other.c"], "other.c: no such file"),
        (["--stdin", "other.txt"], "other.txt: no such file"),
        (["--plan", "other.json"], "other.json"),
        (["--plan", "app.c"], "cannot use the plan app.c: parse error at line"),
        (["-p", "."], "compile_commands.json"),
        (["--cc", "no-such-compiler"], "no-such-compiler"),
        (["--only", "nowhere"], "nowhere"),
        (["--devices", "name = 'no such device'"], "no device to offload to"),
    ],
)
def test_something_is_missing(fails, options, expected):
    assert expected in fails(scored(), *options)


def test_a_machine_without_devices(fails):
    message = fails(scored(), env={"CLOCL_VENDORS": "absent.so"})
    assert "no device to offload to" in message and "pocl-opencl-icd" in message


@pytest.mark.parametrize(
    ("options", "expected"),
    [(["--budget", "soon"], "--budget"), (["--frobnicate"], "--frobnicate"), (["--devices", "type = = gpu"], "^")],
)
def test_wrong_usage(fails, options, expected):
    assert expected in fails(scored(), *options, status=2)


def test_an_original_that_crashes(fails):
    message = fails(scored(after='fputs("about to fail\\n", stderr); abort();'))
    assert "the original program was ended by signal 6" in message and "about to fail" in message


def test_an_original_without_loops_that_crashes(fails):
    assert "signal 11" in fails("#include <signal.h>\nint main(void) { raise(SIGSEGV); }")


def test_an_original_that_hangs(fails):
    message = fails(scored(after="pause();"), "--timeout", "1", "--budget", "5")
    assert "still running" in message and "--timeout" in message


def test_an_original_that_wants_arguments(fails):
    message = fails(scored(before='if (argc < 2) return puts("usage: app SIZE"), 2;'))
    assert "usage: app SIZE" in message and "after --" in message


def test_a_metric_that_is_never_printed(fails):
    message = fails(scored(), "--metric", "MFLOPS")
    assert "'MFLOPS' matches no line" in message and "score 100" in message


@pytest.mark.parametrize(("script", "expected"), [("true", "did not start the program"), ("{}; exit 4", "status 4")])
def test_a_command_that_is_no_test(fails, script, expected):
    assert expected in fails(scored(), "--run", script)


def test_an_output_folder_that_is_not_ours(fails, tmp_path):
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis" / "report.html").write_text("mine")
    assert "did not write" in fails(scored(), "-o", "thesis")
    assert "not a folder" in fails(scored(), "-o", "app.c")
    assert (tmp_path / "thesis" / "report.html").read_text() == "mine"


def test_an_output_folder_in_use(fails, tmp_path):
    (tmp_path / "app.clocl" / ".clocl").mkdir(parents=True)
    lock = os.open(tmp_path / "app.clocl" / ".clocl", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    assert "another clocl-offload" in fails(scored())
    os.close(lock)


def test_a_plan_for_another_program(fails, tmp_path):
    (tmp_path / "plan.json").write_text('{"version": 1, "nests": {"elsewhere": {"device": {"query": "type = cpu"}}}}')
    assert "names no nest of this program" in fails(scored(), "--plan", "plan.json")
