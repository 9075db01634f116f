"""Code on which a recipe once changed the result, or gave source that does not compile."""

import pytest
from snippets import OMP, c, c_function, c_nest, fortran, nest, source_of

SWAP = "!$xev interchange"
C_SWAP = "#pragma xev interchange"
HIDDEN = '\n#define THREADS _Pragma("omp parallel for")\n#define BOTH _Pragma("omp parallel for collapse(2)")'
COMMON = """\
module m
  integer a(9, 9)
  common /c/ a
end module
subroutine s
  use m
  integer b(9, 9)
  common /c/ b
  !$xev interchange
  do j = 2, 8
    do i = 2, 8
      a(i, j) = b(i + 1, j - 1)
    end do
  end do
end
"""
COMPACTION = """\
#include <omp.h>
void keep(int n, const int *x, int *y, int *start) {
  #pragma omp parallel
  {
    int me = omp_get_thread_num();
    int *mine = y + start[me];
    #pragma omp for
    for (int i = 0; i < n; i++) if (x[i]) *mine++ = i;
  }
}
"""
PRIVATE = """\
module m
  private
  integer, parameter :: k = 0
  integer, public :: a(0:9, 0:9)
end module
subroutine s
  use m
  k = 1
  !$xev interchange
  do j = 1, 8
    do i = 1, 8
      a(i, j) = a(i + k, j - 1)
    end do
  end do
end
"""
ORPHAN = """\
subroutine first(a, b)
  real a(9, 9), b(9, 9)
  !$omp parallel
  !$omp do schedule(static)
  do j = 1, 9; do i = 1, 9; a(i, j) = i; end do; end do
  !$omp end do nowait
  call second(a, b)
  !$omp end parallel
end
subroutine second(a, b)
  real a(9, 9), b(9, 9)
  !$omp do schedule(static)
  do j = 1, 9; do i = 1, 9; b(i, j) = a(i, j); end do; end do
end
"""


def c_loop(header, before="#pragma xev unroll 4", body="b[1][i + 5] = i;", start=""):
    return c(f"{start}\n{before}\nfor ({header}) {{ {body} }}")


def loop(header, before="!$xev cache_blocking 256", declarations=""):
    return fortran(f"{before}\n{header}\nt = t + 1\nend do", declarations)


REFUSALS = [
    # Aliases
    ("interchange", COMMON, "`a` may overlap `b`"),
    (
        "interchange",
        nest(
            "q(i, j) = r(i + 1, j - 1)",
            before=SWAP,
            declarations="real, pointer :: q(:, :); real*4, target :: r(50, 50)",
        ),
        "`q` may overlap `r`",
    ),
    (
        "interchange",
        nest("g(j)%u(i) = i * j", before=SWAP, declarations="type h; real, pointer :: u(:); end type; type(h) g(50)"),
        "the pointers `g%u` may overlap each other",
    ),
    ("cache-blocking", c_function("double x[][99], double *pivot", "x[j][i] /= *pivot;"), "`x` may overlap `*pivot`"),
    ("cache-blocking", c_function("int x[][99], int *y", "x[j][i] -= y[3];"), "`x` may overlap `y[3]`"),
    ("cache-blocking", c_function("int x[][99], int *sum", "*sum += x[j][i];"), "`*sum` may overlap `x`"),
    (
        "cache-blocking",
        c_function("struct v { int u, w; } x[][99], struct v *o", "x[j][i].u -= o->u;"),
        "may overlap `o->u`",
    ),
    ("interchange", PRIVATE, "is read as `a(i + k, j - 1)`"),
    (
        "unroll",
        c_function("int *x, int *y", "\n#pragma xev unroll 2\nfor (int k = 0; k < *y; k++) x[k] = 0;"),
        "may overlap `*y`",
    ),
    # Code that the analysis does not follow
    ("cache-blocking", c(c_nest('if (s) printf("%d %d", j, i);')), "printf"),
    ("unroll", c_loop("i = 0; i < n; i++", body='if (s) { puts("short"); n = 1; }'), "puts"),
    (
        "interchange",
        nest("a(i, j) = 0", before=SWAP).replace("  print", "  block\ninteger w(i)\nt = size(w)\nend block\nprint"),
        "the counter `i` may be read after",
    ),
    (
        "unroll",
        fortran("!$xev unroll 2\ndo i = 1, size(w)\nw = a(1:i, 1)\nend do", "integer, allocatable :: w(:)"),
        "may change the size of `w`",
    ),
    # Directives that are hidden or in pieces
    ("interchange", c(c_nest("a[j][i] = a[j][i - 1];", f"THREADS\n{C_SWAP}"), HIDDEN), "may be a directive"),
    (
        "interchange",
        c(c_nest("a[j][i] = a[j][i - 1];", C_SWAP).replace("for (int j", "THREADS for (int j"), HIDDEN),
        "may be a directive",
    ),
    (
        "interchange",
        c(c_nest("a[j][i] = a[j - 1][i];", C_SWAP).replace("\nfor (int i", " THREADS for (int i"), HIDDEN),
        "a directive of its own",
    ),
    (
        "unroll",
        c(c_nest("a[j][i] = 0;", "BOTH").replace("for (int i", "#pragma xev unroll 2\nfor (int i"), HIDDEN),
        "may be a directive",
    ),
    (
        "unroll",
        nest("a(i, j) = 0", before="!$acc parallel loop collapse(2)", inner="!$xev unroll 2\ndo i = 1, n"),
        "collapses it",
    ),
    (
        "collapse",
        nest("a(i, j) = 0", before=f"{OMP} &\n#ifdef X\n!$omp private(l) &\n#endif\n!$omp private(k)"),
        "for different builds",
    ),
    # Which thread runs an iteration
    (
        "collapse",
        nest("w(i) = i + j", before=OMP + " lastprivate(w)", declarations="integer w(37)", after=", w"),
        "only a part of `w`",
    ),
    ("collapse", ORPHAN, "p.f90:13: collapse: skipped: no barrier follows the NOWAIT on line 6"),
    ("schedule-dynamic", COMPACTION, "`mine` depends on the thread's number"),
    (
        "schedule-dynamic",
        nest("if (t == 0) t = j\na(i, j) = t + j", before=OMP + " firstprivate(t)"),
        "each thread hands `t` on",
    ),
    (
        "schedule-dynamic",
        c_loop(
            "i = 0; i < n; i++",
            "#pragma omp parallel for reduction(inscan, +: t)",
            "t += i;\n#pragma omp scan inclusive(t)\nb[1][i] = t;",
        ),
        "`inscan`",
    ),
    # Bounds and steps
    ("interchange", nest("a(i, j) = 0", before=SWAP, outer="do j = 1, t", inner="do i = 1, n / t"), "divide by `t`"),
    ("collapse", c(c_nest("a[j][i] = 0;", "#pragma omp parallel for").replace("i < n", "i < 9 % n")), "divide by `n`"),
    ("cache-blocking", loop("do m = 1, 100", declarations="integer*1 m"), "at least as wide"),
    (
        "cache-blocking",
        loop("do m = 1, 100", declarations="integer, parameter :: small = selected_int_kind(2); integer(small) m"),
        "at least as wide",
    ),
    ("cache-blocking", loop("do i = 2147483600, 2147483640"), "could overflow"),
    ("cache-blocking", loop("do i = huge(1) - 50, huge(1) - 1"), "could overflow"),
    ("cache-blocking", loop("do i = 0, 2000000000, 100000000"), "could overflow"),
    ("unroll", c_loop("i = 2147483640; i < 2147483647; i++", body="t++;"), "could overflow"),
    ("unroll", c_loop("unsigned u = -9; u < -1; u++", body="t++;"), "could overflow"),
    ("unroll", c_loop("i = 30; i >= 0; i -= u", start="unsigned u = s;"), "its step has a wider type"),
    ("unroll", c_loop("i = 0; i < n; i += s", body="int s = 1; b[1][i] = s;"), "declares `s` again"),
    (
        "cache-blocking",
        c_loop("e = X; e < Y; e++", "#pragma xev cache_blocking 2", "t++;", "enum { X, Y = 5 } e;"),
        "not all integers",
    ),
]


@pytest.mark.parametrize("recipe, text, reason", REFUSALS, ids=[f"{row[0]}: {row[2]}" for row in REFUSALS])
def test_it_is_skipped(rewrite, recipe, text, reason):
    done = rewrite("--recipe", recipe, source_of(rewrite, text))
    assert done.stdout.decode() == text
    assert "skipped: " in done.stderr.decode() and reason in done.stderr.decode()


@pytest.mark.parametrize(
    "text",
    [
        c_function("double x[][99], double *restrict pivot", "x[j][i] /= *pivot;"),
        c_function("double x[][99], int *count", "x[j][i] /= *count;"),
        c_function("int x[][99], struct v { int u; } *o", "x[j][i] -= o->u;"),
        c(c_nest("a[j][i] = weights[0] * a[j][i] + offset;"), "int weights[3], offset;"),
        c(c_nest("a[j][i] = 0;", '#ifdef DEBUG\nputs("here");\n#endif\n#pragma xev cache_blocking 4')),
    ],
)
def test_its_harmless_neighbour_is_not(rewrite, text):
    assert b"blocked `j`, `i`" in rewrite("-r", "cache-blocking", source_of(rewrite, text)).stderr


def test_unrolling_keeps_the_order_so_arrays_may_overlap(rewrite):
    function = "\nvoid f(int n, int *x, int *y) {\n#pragma xev unroll 4\nfor (int i = 0; i < n; i++) x[i] += y[i];\n}"
    rewrite.check(source_of(rewrite, c("f(n, a[0] + 1, a[0]);", function)), "-r", "unroll")


def test_a_shorter_limit_on_lines(rewrite):
    text = "integer :: a(9) = 1\n!$xev unroll 2\ndo i = 1, 9\na(i) = i" + " + a(i)" * 10 + "\nend do\nprint *, a\nend\n"
    rewrite.check(rewrite.write("p.f90", text), "-r", "unroll", flags=["-ffree-line-length-80"])


def test_new_declarations(rewrite):
    text = """\
        subroutine one(k)
          !$ use omp_lib, only: &
          !$   omp_get_num_threads
          !$xev cache_blocking 2
          do i = 1, 5
            k = k + i
          end do
          !$xev cache_blocking 2
          DO I = 1, 5
            K = K + I
          END DO
        end
        subroutine two(k, m)
          dimension m(9)
          m(k) = 3
        1 format(i4)
          !$xev cache_blocking 2
          do i = 1, 5
            m(i) = m(i) + 1
          end do
        end
        integer m(9)
        k = 0; m = 0
        call one(k)
        call two(2, m)
        print *, k, m
        end
        """
    assert rewrite.check(rewrite.write("p.f90", text), "-r", "cache-blocking")[1].count("blocked `i`") == 3


@pytest.mark.parametrize("first", ["      INTEGER L", "      K = 1"])
def test_a_nameless_program_that_starts_with_an_include(rewrite, first):
    rewrite.write("names.h", b"      IMPLICIT NONE\n      INTEGER I, K, M(9)\n")
    lines = ["      INCLUDE 'names.h'", first, "C$XEV CACHE_BLOCKING 2", "      DO 1 I = 1, 9", "    1 M(I) = I"]
    source = rewrite.write("p.f", "\n".join([*lines, "      PRINT *, M", "      END\n"]).encode())
    rewrite.check(source, "-r", "cache-blocking")


def test_bounds_of_another_kind_stay_standard_fortran(rewrite):
    declarations = "integer, parameter :: long = selected_int_kind(12); integer(long) :: m, last = 30, step = 2"
    code = "!$xev cache_blocking 4\ndo m = 1, n, s\ndo j = 1, last\ndo i = 1, n, step\na(i, j) = a(i, j) + m\n"
    source = source_of(rewrite, fortran(code + "end do\n" * 3, declarations))
    assert "`m`, `j`, `i`" in rewrite.check(source, "-r", "cache-blocking", flags=["-std=f2008"])[1]


def test_a_character_that_ends_in_a_backslash(rewrite):
    text = c_loop("i = 0; i < n; i++", "// 圧力の表\n#pragma xev unroll 2", '// 表\nb[1][i] = sizeof "表";')
    source, flag = rewrite.write("p.c", text.encode("cp932")), "-finput-charset=cp932"
    rewrite(flag, "-r", "unroll", "-o", "q.c", source)
    assert text.split("#pragma")[0].rstrip().encode("cp932") in (rewrite.folder / "q.c").read_bytes()
    assert b"b[1][i + 1]" in (rewrite.folder / "q.c").read_bytes()
    assert len({rewrite.output_of(name, flags=[flag]) for name in (source, "q.c")}) == 1
    assert rewrite("xml2src", stdin=rewrite("src2xml", flag, source).stdout).stdout == text.encode("cp932")


def test_c89_has_no_declaration_in_a_loop(rewrite):
    source = source_of(rewrite, c_loop("i = 0; i < n; i++", "#pragma xev cache_blocking 4"))
    assert b"skipped: before C99" in rewrite("-r", "cache-blocking", "-std=c89", source).stderr


def test_an_empty_loop_with_a_negative_step_stays_empty(rewrite):
    rewrite.check(source_of(rewrite, c_loop("i = 3; i < 3; i += s", start="s = -1;", body="t = 1;")), "-r", "unroll")


def test_comments_between_the_lines_of_a_directive(rewrite):
    lines = ["      INTEGER A(9,9)", "C$OMP PARALLEL DO", "C     even work", "C$OMP& SCHEDULE(STATIC)"]
    lines += ["      DO 1 J = 1, 9", "      DO 1 I = 1, 9", "    1 A(I,J) = I * J", "      PRINT *, A", "      END\n"]
    text, notes = rewrite.check(
        rewrite.write("p.f", "\n".join(lines).encode()), "-r", "schedule-dynamic", "-r", "collapse"
    )
    assert "a schedule already" in notes and "C$OMP& SCHEDULE(STATIC) COLLAPSE(2)\n" in text
