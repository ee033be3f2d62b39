"""How long `bridle locate` takes to index a repository and search it once, beside a plain BM25 in Python.

Bridle's time is that of the whole command, with nothing kept between runs. The peer only counts the words of source
files. The repository is the argument, or else Django 3.1's source distribution, which pip downloads.
"""

import json
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from evals._plain_bm25 import PlainBm25
from evals.benchmarks import BINARIES
from evals.benchmarks._figures import record
from harness.commands import run

ROUNDS = 3
TARGET_SECONDS = 10
ISSUE = """Paginator.get_page() returns the last page for a negative number
With orphans set, asking for page -1 of a QuerySet gives the last page, where I expected the first. Calling page()
directly raises EmptyPage: That page number is less than 1. The list views and the admin's change list do the same.
"""


def download_django(folder: Path) -> Path:
    run(sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary=Django", "--dest", folder, "Django==3.1")
    run("tar", "-xf", folder / "Django-3.1.tar.gz", "-C", folder)
    return folder / "Django-3.1"


def locate(repository: Path, *options: str) -> None:
    arguments = ["--repo", str(repository), "--issue-file", "-", "-o", "json", *options]
    if notes := json.loads(run(BINARIES / "bridle", "locate", *arguments, stdin=ISSUE).stdout)["notes"]:
        raise RuntimeError(notes[0])


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def measure(repository: Path) -> None:
    sides: list[Callable[[], object]] = [
        lambda: locate(repository),
        lambda: locate(repository, "--without=embeddings,rerank"),
        lambda: PlainBm25(repository).search(ISSUE, 10),
    ]
    _warm_up, *rounds = [[seconds(work) for work in sides] for _ in range(1 + ROUNDS)]
    ours, without_models, peer = (statistics.median(side) for side in zip(*rounds, strict=True))
    record(f"index and search {repository.name}", ours, "s", at_most=TARGET_SECONDS)
    record("without models", without_models, "s")
    record("a plain BM25", peer, "s")
    record("peak memory", resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, "MiB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(sys.argv[1]) if len(sys.argv) > 1 else download_django(Path(folder)))


if __name__ == "__main__":
    main()
