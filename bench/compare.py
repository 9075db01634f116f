#!/usr/bin/env python3
"""Times a folder of programs under clocl-offload and beside its peers. See docs/benchmarks.md."""

import sys

from harness.command import main

sys.exit(main(sys.argv[1:]))
