#!/usr/bin/env python3
"""Time and memory of `clocl-offload --explain` on generated files of growing length, beside `cc -O2 -c`."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

# Each is used in turn, with other constants every time.
LOOPS = [
    """\
  for (int i = 1; i < n - 1; i++) {{
    for (int j = 1; j < m - 1; j++) {{
      double around = a[(i - 1) * m + j] + a[(i + 1) * m + j];
      around += a[i * m + j - 1] + a[i * m + j + 1];
      b[i * m + j] = 0.{k} * around;
    }}
  }}
""",
    """\
  for (int i = 0; i < n; i++) {{
    double difference = a[i] - b[i + {k}];
    if (difference < 0) {{
      difference = -difference;
    }}
    total += difference;
  }}
""",
    """\
  for (int i = 0; i < n; i++) {{
    double sum = {k};
    for (int j = 0; j < m; j++) {{
      sum += a[i * m + j] * c[j];
    }}
    b[i] = sum;
  }}
""",
    """\
  for (int i = 1; i < n; i++) {{
    c[i] = c[i - 1] * 0.{k} + a[i];
    if (c[i] > total) {{
      printf("%d\\n", i);
    }}
  }}
""",
]
HEAD = "double step{k}(int n, int m, double *a, double *b, double *c) {{\n  double total = 0;\n"
TAIL = "  return total;\n}\n\n"


def source(lines: int, one_function: bool) -> str:
    parts = ["#include <stdio.h>\n", HEAD.format(k=0)]
    k = length = 0
    while length < lines:
        k += 1
        part = LOOPS[k % len(LOOPS)].format(k=k) + ("" if one_function else TAIL + HEAD.format(k=k))
        parts.append(part)
        length += part.count("\n")
    return "".join([*parts, TAIL])


def measure(command: list[str | Path]) -> str:
    start = time.monotonic()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status != 0:
        raise SystemExit(f"{command[0]} failed")
    processor = usage.ru_utime + usage.ru_stime
    return f"{time.monotonic() - start:6.1f} s ({processor:5.1f} s of CPU) {usage.ru_maxrss // 1024:5} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--lines", type=int, nargs="+", default=[2500, 5000, 10000, 20000])
    parser.add_argument("--one-function", action="store_true", help="put all the loops into a single function")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "long.c"
        for lines in options.lines:
            path.write_text(source(lines, options.one_function))
            explain = measure([options.build / "bin" / "clocl-offload", "--explain", path])
            compiler = measure(["cc", "-O2", "-c", path, "-o", path.with_suffix(".o")])
            print(f"{lines:6} lines   --explain {explain}   cc -O2 {compiler}", flush=True)


if __name__ == "__main__":
    main()
