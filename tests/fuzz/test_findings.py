"""What the random programs have found, cut down."""

from fuzz import OCLGRIND


def test_a_run_that_faults_leaves_no_stale_copy_in_a_function_without_notices(offload):
    source = """
        #include <stdio.h>
        #define HIDDEN _Pragma("clocl skip") for (int e = 0; e < 200; e++)
        static long a[200];
        static int count[200];
        int main(int argc, char **argv) {
          int m = argc + 5;
          HIDDEN a[e] = count[e] = (e * 3 + 5) % 8;
          for (int i = 0; i < 18; i++) { /* faults */
            for (int k = count[i]; k > 1; k--) a[i * m + k] += a[i * m + k - 1];
            for (int j = 0; j < m; j++) a[i * m + j] ^= j == j ? j : 0; /* inner */
          }
          HIDDEN printf("%ld\\n", a[e]);
        }
        """
    program = offload(source, "--offload-all", env=OCLGRIND)
    run = program.check(env=OCLGRIND)
    assert "is used by another" in str(run.nests[program.loop("/* faults */")["id"]]["fallbacks"])
    assert run.nests[program.loop("/* inner */")["id"]]["device_runs"] == 18
    assert run.stderr == ""
