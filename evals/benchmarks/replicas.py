"""Runs a second that `bridle serve` accepts and finishes, on SQLite and as one and three replicas on PostgreSQL.

A run is accepted when its request gets 201, by which time it is on disk, and finished when its last step is. Both
databases sync every commit. The replicas, the database and the load share this machine, so runs that only compute
can't go faster with more replicas than its cores allow. Runs that wait for a model can, as each replica works on 128.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from evals.benchmarks import DISK
from evals.benchmarks._callers import last_finish, post_all
from evals.benchmarks._figures import record
from harness import Object, manifests, runs
from harness.postgres import Postgres
from harness.scripted_model import Reply, ScriptedModel
from harness.servers import LocalServer, bridle_replicas, bridle_serve

CONNECTIONS = 48
MODEL_SECONDS = 2
TARGET_GAIN = 2
WORKFLOWS = [
    runs.chain("compute", 3),
    runs.workflow("wait", {"name": "ask", "model": {"route": "slow", "prompt": "?"}}),
]
KINDS = {"compute": "three compute steps", "wait": f"a model call of {MODEL_SECONDS} s"}


@dataclass(frozen=True)
class Rates:
    accepted: float
    finished: float


def measure(servers: list[LocalServer], workflow: str, count: int) -> Rates:
    started = time.time()
    begun = post_all(servers, f"/v1/workflows/{workflow}/runs", {}, CONNECTIONS, max(1, count // CONNECTIONS))
    accepted = time.time()
    return Rates(len(begun) / (accepted - started), len(begun) / (last_finish(servers[0], begun) - started))


@contextmanager
def serving(objects: list[Object], replicas: int | None) -> Iterator[list[LocalServer]]:
    """With no `replicas`, on SQLite."""
    with tempfile.TemporaryDirectory(dir=DISK) as scratch:
        path = manifests.write(Path(scratch) / "all.yaml", *objects)
        if replicas is None:
            with bridle_serve(path, Path(scratch) / "data") as server:
                yield [server]
        else:
            with (
                closing(Postgres("127.0.0.1", "-c", "fsync=on")) as postgres,
                bridle_replicas(path, postgres.url, replicas) as servers,
            ):
                yield servers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    # Whole rounds of what one replica and three work on at once.
    parser.add_argument("--runs", type=int, default=1920, help="of each kind")
    count = parser.parse_args().runs
    os.environ["BRIDLE_LOG"] = "warn"
    finished = {}
    with closing(ScriptedModel(default=Reply("Done.", delay=MODEL_SECONDS))) as model:
        objects = [*WORKFLOWS, manifests.model_route("slow", model.backend())]
        for label, replicas in [("SQLite", None), ("PostgreSQL, 1 replica", 1), ("PostgreSQL, 3 replicas", 3)]:
            with serving(objects, replicas) as servers:
                for workflow, kind in KINDS.items():
                    rates = measure(servers, workflow, count)
                    record(f"{label}, {kind}: accepted", rates.accepted, "runs a second")
                    record(f"{label}, {kind}: finished", rates.finished, "runs a second")
                    finished[replicas, workflow] = rates.finished
    for workflow, kind in KINDS.items():
        gain, target = finished[3, workflow] / finished[1, workflow], TARGET_GAIN if workflow == "wait" else None
        record(f"finished by 3 replicas, to 1, {kind}", gain, "times", at_least=target)


if __name__ == "__main__":
    main()
