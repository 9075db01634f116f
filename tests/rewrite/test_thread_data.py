"""Loops whose result depends on which thread runs an iteration, or on what the threads share."""

import pytest
from snippets import OMP, c, c_nest, fortran, nest, source_of

FOR = "#pragma omp parallel for"
RANDOM = """\
module random
  integer :: seed = 1
  !$omp threadprivate(seed)
  interface draw
    module procedure next
  end interface
contains
  integer function next()
    seed = mod(75 * seed + 74, 65537)
    next = seed
  end function
  integer function twice(k)
    twice = 2 * k
  end function
end module
"""
WHO = "subroutine who(k)\n!$ use omp_lib\nk = 0\n!$ k = omp_get_thread_num()\nend\n"
NEXT = "int next(void) { return seed = seed * 75 % 65537; } int draw(void) { return next(); }"
STEP = "subroutine step(k)\nk = mod(75 * k + 74, 65537)\nend\n"
C_STEP = "int step(int *k) { return *k = *k * 75 % 65537; }"


def with_random(body):
    return nest(body, before=OMP).replace("  implicit", "  use random\n  implicit")


def region(body, clauses="private(l)", start="l = 1", end=""):
    loops = f"!$omp do\ndo j = 1, n\ndo i = 1, n\n{body}\nend do\nend do"
    return fortran(f"!$omp parallel {clauses}\n{start}\n{loops}\n{end}\n!$omp end parallel")


def c_region(start, body, declarations="", end=""):
    return c(f"#pragma omp parallel\n{{\n{start}\n{c_nest(body, '#pragma omp for')}\n{end}\n}}", declarations)


def orphan(body):
    return f"subroutine s(a, l)\ninteger a(9, 9)\n!$omp do\ndo j = 1, 9\ndo i = 1, 9\n{body}\nend do\nend do\nend\n"


TIED = [
    (RANDOM + with_random("a(i, j) = draw()"), "it calls `draw`, which uses the THREADPRIVATE `seed`"),
    (RANDOM + with_random("a(i, j) = seed"), "it uses the THREADPRIVATE `seed`"),
    (with_random("a(i, j) = draw()"), "`draw` may come from the module `random`"),
    (WHO + nest("call who(a(i, j))", before=OMP), "it calls `who`, which uses the thread's number"),
    (nest("call random_number(r(i, j))", before=OMP, declarations="real r(40, 40)"), "`random_number`"),
    (c(c_nest("a[j][i] = draw();", FOR), "_Thread_local int seed = 1;" + NEXT), "the thread-local `seed`"),
    (
        c(c_nest("a[j][i] = draw();", FOR), "int seed = 1;\n#pragma omp threadprivate(seed)\n" + NEXT),
        "it calls `draw`, which uses the THREADPRIVATE `seed`",
    ),
    (region("l = l + 1\na(i, j) = l"), "hands `l` on"),
    (region("call step(l)\na(i, j) = l") + STEP, "hands `l` on"),
    (region("if (b(i, j) > 0) l = i\na(i, j) = l", "firstprivate(l)", ""), "hands `l` on"),
    (orphan("call step(l)\na(i, j) = l") + STEP, "hands `l` on"),
    (nest("b(i, 0) = b(i, 0) + 1\na(i, j) = b(i, 0)", before=OMP + " firstprivate(b)"), "hands `b` on"),
    (c_region("int seed = 1;", "a[j][i] = step(&seed);", C_STEP), "hands `seed` on"),
    (c_region("int seed[] = {1};", "a[j][i] = step(seed);", C_STEP), "hands `seed` on"),
    (c_region("int seed = 1;", "a[j][i] = NEXT;", "\n#define NEXT (seed = seed * 75 % 65537)"), "hands `seed` on"),
]


@pytest.mark.parametrize("recipe", ["schedule-dynamic", "collapse"])
@pytest.mark.parametrize("text, reason", TIED, ids=[row[1] for row in TIED])
def test_iterations_stay_on_their_threads(rewrite, recipe, text, reason):
    done = rewrite("-r", recipe, source_of(rewrite, text))
    assert done.stdout.decode() == text and reason in done.stderr.decode()


@pytest.mark.parametrize(
    "text",
    [
        RANDOM + with_random("a(i, j) = twice(i)"),
        region("l = i + j\ncall step(l)\na(i, j) = l") + STEP,
        region("l = l + a(i, j)", start="l = 0", end="!$omp atomic\nt = t + l"),
        c_region("int sum = 0;", "sum += a[j][i];", end="#pragma omp atomic\nt += sum;"),
        c_region("int w[2] = {0};", "w[0] = i + j; a[j][i] = step(w);", C_STEP),
        c_region("int (*rows)[42] = a;", "rows[j][i] *= 2;"),
    ],
)
def test_scratch_space_and_partial_sums_tie_nothing(rewrite, text):
    assert "not seen" not in rewrite.check(source_of(rewrite, text), "-r", "schedule-dynamic")[1]


def test_thread_data_in_other_files(rewrite):
    rewrite.write("random.f90", RANDOM)
    source = source_of(rewrite, with_random("a(i, j) = draw()"))
    assert b"THREADPRIVATE `seed`" in rewrite("-r", "schedule-dynamic", "--module", "random.f90", source).stderr

    rewrite.write("state.h", b"      COMMON /STATE/ KEY\nC$OMP THREADPRIVATE(\nC$OMP1 /STATE/)\n")
    lines = ["      INCLUDE 'state.h'", "      REAL A(9)", "C$OMP PARALLEL DO", "      DO 1 I = 1, 9"]
    source = rewrite.write("p.f", "\n".join([*lines, "    1 A(I) = KEY", "      END\n"]).encode())
    assert b"THREADPRIVATE `key`" in rewrite("-r", "schedule-dynamic", source).stderr

    rewrite.write("seed.h", "extern int seed;\n#pragma omp threadprivate(seed)\n")
    source = source_of(rewrite, c(c_nest("a[j][i] = seed;", FOR), '\n#include "seed.h"'))
    assert b"THREADPRIVATE `seed`" in rewrite("-r", "schedule-dynamic", source).stderr


@pytest.mark.parametrize(
    "text",
    [
        nest("call draw(a(i, j))", before=OMP),
        nest("a(i, j) = abs(draw())", before=OMP, declarations="integer draw"),
        c(c_nest('a[j][i] = puts("") + draw();', FOR), "int draw(void);"),
    ],
)
def test_a_routine_that_was_not_seen_is_named(rewrite, text):
    notes = rewrite("-r", "schedule-dynamic", source_of(rewrite, text)).stderr.decode()
    assert "the source of `draw` was not seen" in notes and "now dynamic" in notes


@pytest.mark.parametrize("recipe", ["collapse", "interchange"])
@pytest.mark.parametrize("body", ["if (j == 1) t = t + a(i, j)", "if (j > 1) cycle\nt = t + a(i, j)"])
def test_a_shared_sum_over_one_column_stays_on_one_thread(rewrite, recipe, body):
    before = f"!$xev interchange\n{OMP}"
    assert b"`t` may be shared" in rewrite("-r", recipe, source_of(rewrite, nest(body, before=before))).stderr
    rewrite.check(source_of(rewrite, nest(body, before=before + " reduction(+: t)")), "-r", recipe)


@pytest.mark.parametrize("default", ["none", "private"])
@pytest.mark.parametrize("recipe, numbers", [("cache-blocking", "4"), ("interchange", "")])
def test_bounds_that_come_under_a_default_clause(rewrite, default, recipe, numbers):
    def program(outer, shared):
        before = f"!$xev {recipe} {numbers}\n{OMP} default({default}) shared({shared})"
        parameter = "integer, parameter :: last = 30"
        return source_of(rewrite, nest("a(i, j) = i", outer, "do i = 1, 9", before, declarations=parameter))

    assert b"would then apply to `n`" in rewrite("-r", recipe, program("do j = 1, n", "a")).stderr
    assert b"would then apply to `b`" in rewrite("-r", recipe, program("do j = 1, ubound(b, 2)", "a")).stderr
    rewrite.check(program("do j = 1, n", "a, n"), "-r", recipe)
    rewrite.check(program("do j = 1, last", "a"), "-r", recipe)


@pytest.mark.parametrize("recipe", ["collapse", "schedule-dynamic"])
def test_asking_for_a_loop_without_a_directive(rewrite, recipe):
    source = source_of(rewrite, nest("a(i, j) = 0", before="! serial"))
    assert "skipped: it has no OpenMP loop directive" in rewrite.fails("--at", f"7:{recipe}", source)
