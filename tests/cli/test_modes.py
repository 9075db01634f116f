"""The modes that run nothing, and real builds."""

import json
import re
import subprocess

import pytest
from cli_programs import scored

TWO_LOOPS = """\
double a[1000], b[1000];
void f(int n) {
  for (int i = 0; i < n; i++) b[i] = 2 * a[i];
  for (int i = 1; i < n; i++)
    a[i] = a[i-1] * a[i-1] + 1;
}
"""


def test_explain_speaks_like_a_compiler_and_writes_nothing(command, tmp_path):
    (tmp_path / "my app.c").write_bytes(b"\xef\xbb\xbf" + TWO_LOOPS.replace("\n", "\r\n").encode())
    done = command("clocl-offload", "--explain", "my app.c", env={"CLOCL_VENDORS": "absent.so"})
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"^my app\.c:3: parallel", done.stdout, re.M)
    assert re.search(r"^my app\.c:4: host: `a\[i\]` written on line 5 is read as `a\[i-1\]`", done.stdout, re.M)
    assert done.stdout.endswith("2 loops: 1 parallel, 1 host\n")
    assert [path.name for path in tmp_path.iterdir()] == ["my app.c"]

    loops = json.loads(command("clocl-offload", "--explain", "--json", "my app.c").stdout)["loops"]
    assert [(loop["line"], loop["verdict"]) for loop in loops] == [(3, "parallel"), (4, "host")]
    assert f"[{loops[1]['id']}]" in done.stdout


def test_dump_ir_prints_each_nest(command, tmp_path):
    (tmp_path / "app.c").write_text(TWO_LOOPS)
    dump = command("clocl-offload", "--dump-ir", "app.c").stdout
    assert re.findall(r"^// app\.c:(\d)", dump, re.M) == ["3", "4"] and "b[" in dump


def test_help_lists_the_options(command):
    done = command("clocl-offload", "--help")
    assert done.returncode == 0
    for option in ("--devices", "--budget", "--metric", "--rtol", "--offload-all", "--only", "--plan", "--no-blocks"):
        assert option in done.stdout


def test_offload_all_says_that_nothing_was_checked(offload):
    result = offload(scored(), "--offload-all", "--no-blocks", "--devices", "type = cpu")
    assert "Nothing was checked" in result.log
    assert result.ran_on_device(result.run(), "/* hot */")
    assert sorted(path.name for path in result.output.iterdir()) == [
        ".clocl",
        "app",
        "plan.json",
        "report.html",
        "report.json",
        "src",
    ]


def test_an_inner_nest_runs_when_the_outer_guard_fails(offload):
    program = r"""
        #include <stdio.h>
        static double all[9 * 64];
        void next_rows(double *to, double *from) {
          for (int i = 0; i < 8; i++) /* outer */
            for (int j = 0; j < 64; j++) to[i * 64 + j] = from[i * 64 + j] + 1; /* inner */
        }
        int main(void) {
          next_rows(all + 64, all);
          printf("%g\n", all[8 * 64]);
        }"""
    result = offload(program, "--offload-all")
    run = result.check()
    assert [
        run.nests[result.loop(marker)["id"]].get("device_runs", 0) for marker in ("/* outer */", "/* inner */")
    ] == [0, 8]


def test_a_compilation_database_and_a_compiler_of_ones_own(command, tmp_path):
    for folder in ("the src", "include", "build"):
        (tmp_path / folder).mkdir()
    (tmp_path / "include" / "size.h").write_text("#define N SIZE\n")
    (tmp_path / "the src" / "main.c").write_text('#include "size.h"\n' + scored(before="double f(void); x = f();"))
    (tmp_path / "the src" / "factor.c").write_text("double f(void) { return FACTOR + EXTRA; }\n")
    entries = [
        {"file": "../the src/main.c", "command": 'cc -I../include -DSIZE=1001 -o main.o -c "../the src/main.c"'},
        {"file": "../the src/factor.c", "arguments": ["cc", "-DFACTOR=3", "-c", "../the src/factor.c"]},
    ]
    database = [{"directory": str(tmp_path / "build"), **entry} for entry in entries]
    (tmp_path / "build" / "compile_commands.json").write_text(json.dumps(database))
    (tmp_path / "mycc").write_text('#!/bin/sh\nexec gcc -DEXTRA=1 "$@"\n')
    (tmp_path / "mycc").chmod(0o755)

    done = command("clocl-offload", "-p", "build", "--cc", "./mycc", "--offload-all")
    assert done.returncode == 0, done.stderr
    assert subprocess.check_output([tmp_path / "main.clocl" / "main"], text=True) == "score 10, b 4000.0\n"


@pytest.mark.parametrize("cxx_compiler", ["g++", "gcc"])
def test_a_database_of_c_and_cxx_is_linked_with_the_cxx_library(offload, tmp_path, cxx_compiler):
    files = {
        "main.c": scored(before="double f(void); x = f();"),
        "factor.cpp": '#include <string>\nextern "C" double f() { return std::stod(std::string(40, \'0\') + "4"); }\n',
    }
    database = [
        {"directory": str(tmp_path), "file": name, "arguments": [compiler, "-c", name]}
        for name, compiler in zip(files, ("gcc", cxx_compiler), strict=True)
    ]
    (tmp_path / "compile_commands.json").write_text(json.dumps(database))
    program = offload(files, "-p", ".", "--offload-all")
    run = program.run()
    assert run.stdout == "score 10, b 799996.0\n" and run.kernels
    subprocess.run(["make", "-C", program.output / "src"], check=True)
    assert subprocess.check_output([program.output / "src" / "main"], text=True) == run.stdout
