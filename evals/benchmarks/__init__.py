"""One module per benchmark. `make bench` runs them and judges what they give to `_figures.record`.

To pass options to one: `e2e/python -m evals.benchmarks "NAME OPTION..."`.
"""

import os
from pathlib import Path

from harness import REPOSITORY

BINARIES = Path(os.environ.get("BRIDLE_BINARIES", REPOSITORY / "dist" / "bin"))
# Not the usual folder for temporary files, which is often in memory, where a sync is free.
DISK = "/var/tmp"
