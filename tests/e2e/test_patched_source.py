"""The patched copy of a program: what it keeps of the user's files, and the places where a launch can stand."""

import os
import re
import shutil
import subprocess

COPYING = {"CLOCL_OFFLOAD_ZERO_COPY": "0"}

WINDOWS_SOURCE = """\ufeff/* Größe: 格子 */
#include <stdio.h>
#include "../the headers/grid.h"
static long cells[N];
int main(void) {
\tfill(cells);   // première
\tfor (int i = 0; i < N; i++) /* in main */
\t\tcells[i] *= 2;
\tprintf("%s:%d %ld\\n", __FILE__, __LINE__, cells[N - 1]);
\treturn 0;
}""".replace("\n", "\r\n")

HEADER = """#pragma once
#define N 4096
static inline void fill(long *a) { for (int i = 0; i < N; i++) a[i] = i; }
"""


def execute(command, folder, env=None):
    return subprocess.run(command, cwd=folder, env={**os.environ, **(env or {})}, capture_output=True, text=True)


def test_files_keep_their_text_and_the_folder_builds_by_itself(command, tmp_path):
    project = tmp_path / "my $project"
    for name, text in {"src/app.c": WINDOWS_SOURCE, "the headers/grid.h": HEADER}.items():
        (project / name).parent.mkdir(parents=True)
        (project / name).write_bytes(text.encode())
    done = command("clocl-offload", "--offload-all", "-o", "out", "my $project/src/app.c", "-Wall", "-Werror")
    assert done.returncode == 0, done.stdout + done.stderr
    expected = "my $project/src/app.c:9 8190\n"
    assert execute([tmp_path / "out" / "app"], tmp_path, COPYING).stdout == expected

    patched = (tmp_path / "out/src/src/app.c").read_bytes().decode()
    assert patched.startswith("\ufeff#include") and not re.search("[^\r]\n", patched)
    assert "CLOCL_BEGIN" in patched and "CLOCL_BEGIN" in (tmp_path / "out/src/the headers/grid.h").read_text()
    added = r"CLOCL_BEGIN_\w+ | CLOCL_END_\w+ |clocl_\w+\([^;]*\); "
    assert re.sub(added, "", patched).split("\r\n")[2:13] == WINDOWS_SOURCE[1:].split("\r\n")
    assert (project / "src/app.c").read_bytes() == WINDOWS_SOURCE.encode()

    shutil.rmtree(project)
    kept = shutil.move(tmp_path / "out/src", tmp_path / "kept elsewhere")
    assert list((kept / "kernels").glob("*.cl"))
    built = execute(["make"], kept)
    assert built.returncode == 0, built.stderr
    run = execute([kept / "app"], tmp_path, {**COPYING, "CLOCL_TRACE": str(tmp_path / "trace.json")})
    assert run.stdout == expected
    assert '"kernel"' in (tmp_path / "trace.json").read_text()


def test_loops_in_macros_and_under_pragmas(offload):
    program = offload(
        """
        #include <stdio.h>
        #define N 4096
        #define EACH(i) for (int i = 0; i < N; i++)
        #define DOUBLE(a) for (int i = 0; i < N; i++) a[i] *= 2;
        #define THEN_PRINT(work) do { work printf("%ld\\n", a[9]); } while (0)
        #define UNROLLED _Pragma("GCC unroll 2")
        #define f64 not a type
        static long a[N];
        int main(int argc, char **argv) {
            EACH(i) a[i] = i; /* loop header */
            if (argc > 0)
                DOUBLE(a) /* loop whole */
            else
                puts("never");
            THEN_PRINT(for (int i = 0; i < N; i++) a[i] *= 2;); /* loop argument */
        #if 1
        #pragma GCC ivdep
        #endif
            for (int i = 0; i < N; i++) a[i] *= 2; /* loop directive */
            UNROLLED for (int i = 0; i < N; i++) a[i] *= 2; /* loop operator */
            for (int i = 0; i < N; i++) a[i] += 1;for (int i = 0; i < N; i++) a[i] *= 3; /* loop glued */
            printf("%ld on line %d\\n", a[N - 1], __LINE__);
        }
        """,
        "--offload-all",
    )
    program.check(on_device=program.marked("loop"), env=COPYING)


def test_openmp_loops_are_offloaded_once_and_not_by_each_thread(offload):
    program = offload(
        """
        #include <stdio.h>
        #define N 64
        static long a[N][N];
        static void share_work(void) {
            #pragma omp for
            for (int i = 0; i < N; i++) for (int j = 0; j < N; j++) a[i][j] += i;
        }
        int main(void) {
            #pragma omp parallel for collapse(2) default(none) shared(a)
            for (int i = 0; i < N; i++) /* loop combined */
                for (int j = 0; j < N; j++) a[i][j] += i;
            #pragma omp parallel num_threads(3)
            share_work();
            share_work();
            printf("%ld\\n", a[7][5]);
        }
        """,
        "--offload-all",
        flags=["-fopenmp"],
    )
    assert program.check(on_device=["/* loop combined */"], env=COPYING).stdout == "21\n"


def test_a_header_that_two_sources_include(offload):
    program = offload(
        {
            "scale.h": "static void scale(long *a) { for (int i = 0; i < 4096; i++) a[i] = a[i] * 2 + 1; }\n",
            "app.c": """
                #include <stdio.h>
                #include "scale.h"
                int other(void);
                static long a[4096];
                int main(void) { scale(a); scale(a); printf("%ld %d\\n", a[9], other()); }
            """,
            "other.c": """
                #include "scale.h"
                static long a[4096];
                int other(void) { scale(a); a[9]++; scale(a); return a[9]; }
            """,
        },
        "--offload-all",
    )
    run = program.check(env=COPYING)
    assert run.stdout == "3 5\n" and len(run.kernels) == 4
