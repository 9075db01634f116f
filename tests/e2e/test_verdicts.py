"""What the analysis decides, and the reasons that it gives."""

import json
import re
import textwrap
from pathlib import Path

import pytest

# A comment `/* VERDICT: words */` says what the loop on its line is, and some words of its summary or obstacle.
LOOPS = """
    #include <math.h>
    #include <stddef.h>
    double total;
    void dependences(int n, int m, double* a, double* b, const int* where) {
      for (int i = 1; i < n; i++) a[i] = a[i - 1] + 1; /* host: is read as `a[i - 1]` in the next iteration */
      for (int i = 0; i < n; i++) a[i + 3] = a[i] * 2; /* host: 3 iterations later */
      for (int i = 0; i < n; i++) a[2 * i] = a[2 * i + 1]; /* parallel: parallel */
      for (int i = 0; i < n; i++) a[i] = a[i + m]; /* parallel: the sizes are such that */
      for (int i = n - 1; i >= 0; i -= 2) b[i] = a[i]; /* parallel: `b` overlaps another array */
      for (int i = 0; i < n; i++) a[where[i]] += b[i]; /* parallel: `a` is added to atomically */
      for (int i = 0; i < n; i++) a[where[i]] = b[i]; /* parallel: that one iteration writes is used by another */
      for (unsigned i = 0; i < (unsigned)n; i++) a[i * (unsigned)m] = 0; /* parallel: wraps around */
    }
    void nests(int n, int m, double* a, double* b, double* row) {
      for (int i = 0; i < n; i++) /* parallel: the rows of `a` run into each other */
        for (int j = 0; j <= i; j++) a[i * m + j] = j; /* parallel: together with the loop on line */
      for (int i = 1; i < n; i++) /* driver: launches the kernels */
        for (int j = 0; j < m; j++) a[i * m + j] += a[(i - 1) * m + j]; /* parallel: parallel */
      for (int i = 1; i < n; i++) /* restructured: rearranged */
        for (int j = 1; j < m; j++) a[i * m + j] = a[(i - 1) * m + j] * a[i * m + j - 1]; /* host: next iteration */
      for (int i = 0; i < n; i++) { /* parallel: `row` is private */
        for (int j = 0; j < m; j++) row[j] = a[i * m + j]; /* in kernel: runs inside each work-item */
        for (int j = 0; j < m; j++) b[i * m + j] = row[m - 1 - j];
      }
      for (int i = 0; i < n; i++) { /* driver: `row[j]` */
        for (int j = 0; j < m - i; j++) row[j] = a[i * m + j];
        for (int j = 0; j < m; j++) b[i * m + j] = row[j];
      }
    }
    double scalars(int n, double* a, double* b) {
      double sum = 0, carry = 0, best = 0;
      int k = 0, at = 0;
      for (int i = 0; i < n; i++) sum += a[i] * b[i]; /* parallel: `sum` is a sum */
      for (int i = 0; i < n; i++) carry = carry * 0.5 + a[i]; /* host: `carry` written on line */
      for (int i = 0; i < n; i++) b[k] = a[i], k += 2; /* parallel: parallel */
      for (int i = 0; i < n; i++) if (fabs(a[i]) > best) best = fabs(a[i]), at = i; /* parallel: with its position */
      for (int i = 0; i < 4; i++) b[i] += 1; /* host: fewer than 8 iterations */
      for (int again = 0; again < n; again++) { /* driver: repeats the same work */
        total = 0;
        for (int i = 0; i < n; i++) total += a[i]; /* parallel: `total` is a sum */
      }
      return sum + carry + best + k + at;
    }
"""


def explain(command, tmp_path, source, *options):
    (tmp_path / "app.c").write_text(source)
    done = command("clocl-offload", "--explain", "--json", "app.c", *options)
    assert done.returncode == 0, done.stderr
    return {loop["line"]: loop for loop in reversed(json.loads(done.stdout)["loops"])}


def test_each_loop_gets_its_verdict_and_reason(command, tmp_path):
    source = textwrap.dedent(LOOPS)
    loops = explain(command, tmp_path, source)
    expectations = [
        (number, *found.groups())
        for number, line in enumerate(source.split("\n"), 1)
        if (found := re.search(r"/\* ([a-z ]+): (.*) \*/", line))
    ]
    assert len(expectations) > 20
    for number, verdict, words in expectations:
        loop = loops[number]
        said = " ".join([loop["summary"], *loop["guards"], loop["obstacle"]["reason"] if loop["obstacle"] else ""])
        assert loop["verdict"] == verdict and words in said, (number, loop)


@pytest.mark.parametrize("statement", ["total += a[i];", "a[i] = exp(a[i]);"])
def test_strict_fp_keeps_what_would_round_differently(command, tmp_path, statement):
    source = f"#include <math.h>\ndouble total;\nvoid f(int n, double* a) {{ for (int i = 0; i < n; i++) {statement} }}"
    free = explain(command, tmp_path, source)[3]
    assert free["verdict"] == "parallel" and free["rounding"]
    strict = explain(command, tmp_path, source, "--strict-fp")[3]
    assert strict["verdict"] == "host" and "--strict-fp" in strict["obstacle"]["remedy"]


def test_a_sum_that_later_iterations_amplify_keeps_its_order(offload):
    program = offload(
        """
        #include <stdio.h>
        static double x[500];
        int main(void) {
          for (int i = 0; i < 500; i++) x[i] = 1.0 / (i + 3);
          for (int step = 0; step < 40; step++) { /* chaos */
            double sum = 0;
            for (int i = 0; i < 500; i++) sum += x[i];
            for (int i = 0; i < 500; i++) x[i] = x[i] * sum * 1000 - (long)(x[i] * sum * 1000); /* spread */
          }
          printf("%a\\n", x[7]);
        }
        """,
        "--offload-all",
    )
    program.check(on_device=["/* spread */"])


def test_such_a_sum_keeps_its_order_inside_a_kernel_too(offload):
    program = offload(
        """
        #include <stdio.h>
        static double x[8][2000], seeds[8];
        int main(void) {
          for (int i = 0; i < 8 * 2000; i++) x[i / 2000][i % 2000] = 1.0 / (i + 3);
          for (int row = 0; row < 8; row++) { /* spread */
            double seed = 0.3;
            for (int step = 0; step < 40; step++) {
              double sum = 0;
              for (int i = 0; i < 2000; i++) sum += x[row][i] * seed;
              seed = sum * 1000 - (long)(sum * 1000);
            }
            seeds[row] = seed;
          }
          printf("%a %a\\n", seeds[0], seeds[7]);
        }
        """,
        "--offload-all",
    )
    program.check(on_device=["/* spread */"])


def test_a_nest_too_hard_for_isl_is_skipped_with_a_reason(command, tmp_path):
    def element(seed):
        return (
            "a["
            + " + ".join(f"(i + {seed} * n) / {divisor} + (i - m) % {divisor + seed}" for divisor in (3, 5, 7, 11))
            + "]"
        )

    reads = " + ".join(element(seed) for seed in range(1, 9))
    loops = explain(
        command,
        tmp_path,
        f"void hard(double* a, int n, int m) {{ for (int i = 0; i < n; i++) {element(0)} = {reads}; }}\n"
        "void easy(double* a, int n) { for (int i = 0; i < n; i++) a[i] = i; }\n",
    )
    assert loops[1]["verdict"] == "host" and "isl did not decide" in loops[1]["obstacle"]["reason"]
    assert loops[2]["verdict"] == "parallel"


@pytest.mark.skipif(" fma " not in Path("/proc/cpuinfo").read_text(), reason="needs an x86 processor with FMA")
@pytest.mark.parametrize("tuning", ["skylake", "znver2"])
def test_strict_fp_fuses_only_the_sums_that_the_host_fuses(offload, tuning):
    source = """
        #include <stdio.h>
        static double a[64][48], norm[48], dot[48];
        int main(void) {
        #pragma clocl skip
          for (int i = 0; i < 64; i++)
            for (int j = 0; j < 48; j++) a[i][j] = 1.0 / (i + 3 * j + 1);
          for (int k = 0; k < 8; k++) { /* projections */
            double square = 0;
            for (int i = 0; i < 64; i++)
              square += a[i][k] * a[i][k];
            norm[k] = square;
            for (int j = k + 1; j < 48; j++) {
              dot[j] = 0;
              for (int i = 0; i < 64; i++)
                dot[j] += a[i][k] * a[i][j];
              for (int i = 0; i < 64; i++)
                a[i][j] -= a[i][k] * (dot[j] / square);
            }
          }
          for (int k = 0; k < 8; k++) printf("%a %a\\n", norm[k], a[k][47]);
        }
        """
    flags = ["-O3", "-mavx2", "-mfma", f"-mtune={tuning}"]
    program = offload({"größe 1.c": source}, "--offload-all", "--strict-fp", flags=flags)
    run = program.run()
    assert run.kernels and run.stdout == program.run_original().stdout
