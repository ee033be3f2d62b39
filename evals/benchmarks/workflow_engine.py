"""What a durable step costs in `bridle serve`, beside LangGraph with its SQLite checkpointer.

Each step adds one to a number. Both sides write to the same disk with `synchronous=FULL`, and commit a step before
the next starts. Bridle's time runs from the HTTP request that starts a run until a reply says that it has succeeded;
LangGraph's is one call of `invoke`. The two take turns, so that a busy moment costs both.
"""

import operator
import sqlite3
import statistics
import tempfile
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypedDict

import httpx
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph

from evals.benchmarks import DISK
from evals.benchmarks._figures import record
from harness import Object, manifests
from harness.agent_client import http_client
from harness.servers import bridle_serve

ROUNDS = 9


@dataclass(frozen=True)
class Shape:
    name: str
    # For each step, the earlier steps that it waits for. The last step waits, in the end, for all.
    needs: list[list[int]]
    target: float | None = None


def chain(length: int) -> list[list[int]]:
    return [[step - 1] if step else [] for step in range(length)]


def fan_out(width: int) -> list[list[int]]:
    return [[], *([0] for _ in range(width)), list(range(1, width + 1))]


def layers(count: int, width: int) -> list[list[int]]:
    """Each step waits for two of the layer before."""
    above = [[step - width, step - step % width - width + (step + 1) % width] for step in range(width, count * width)]
    return [*([] for _ in range(width)), *above, list(range((count - 1) * width, count * width))]


SHAPES = [
    Shape("chain-100", chain(100), target=3),
    Shape("chain-1000", chain(1000)),
    Shape("fan-out-100", fan_out(100), target=10),
    Shape("layers-10x10", layers(10, 10)),
    Shape("layers-100x10", layers(100, 10)),
]


def workflow(shape: Shape) -> Object:
    def step(index: int, needs: list[int]) -> Object:
        before = f"steps.s{needs[0]}.outputs.n" if needs else "0"
        return {
            "name": f"s{index}",
            "dependsOn": [f"s{need}" for need in needs],
            "compute": {"n": f"${{{before} + 1}}"},
        }

    spec = {"steps": [step(*pair) for pair in enumerate(shape.needs)], "parallelism": 100}
    return {"apiVersion": "bridle.dev/v1alpha1", "kind": "Workflow", "metadata": {"name": shape.name}, "spec": spec}


def bridle_seconds(http: httpx.Client, shape: Shape) -> float:
    started = time.perf_counter()
    name = http.post(f"/v1/workflows/{shape.name}/runs", json={}).raise_for_status().json()["name"]
    # A cursor past every event makes the stream carry nothing, and end when the run does.
    http.get(f"/v1/runs/{name}/events", params={"after": 2**53}).raise_for_status()
    seconds = time.perf_counter() - started
    run = http.get(f"/v1/runs/{name}").raise_for_status().json()
    if run["counts"]["succeeded"] != len(shape.needs) or run["phase"] != "Succeeded":
        raise RuntimeError(f"{name} is {run['phase']}: {run.get('message')}")
    return seconds


class Count(TypedDict):
    n: Annotated[int, operator.add]


def langgraph_timer(shape: Shape, database: Path) -> Callable[[], float]:
    connection = sqlite3.connect(database, check_same_thread=False)
    connection.execute("PRAGMA synchronous=FULL")
    graph: Any = StateGraph(Count)
    for index, needs in enumerate(shape.needs):
        graph.add_node(f"s{index}", lambda _: {"n": 1})
        names = [f"s{need}" for need in needs] or [START]
        graph.add_edge(names if len(names) > 1 else names[0], f"s{index}")
    app = graph.compile(checkpointer=SqliteSaver(connection))

    def seconds() -> float:
        config = {"configurable": {"thread_id": uuid.uuid4().hex}, "recursion_limit": len(shape.needs) + 10}
        started = time.perf_counter()
        result = app.invoke({"n": 0}, config, durability="sync")
        elapsed = time.perf_counter() - started
        if result["n"] != len(shape.needs):
            raise RuntimeError(f"LangGraph ran {result['n']} steps of {shape.name}")
        return elapsed

    return seconds


def commit_milliseconds(database: Path) -> float:
    connection = sqlite3.connect(database, isolation_level=None)
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE rows (n)")
    started = time.perf_counter()
    for row in range(1000):
        connection.execute("INSERT INTO rows VALUES (?)", (row,))
    return time.perf_counter() - started


def measure(http: httpx.Client, shape: Shape, scratch: Path) -> None:
    peer = langgraph_timer(shape, scratch / f"{shape.name}.db")
    rounds = ROUNDS if len(shape.needs) < 1000 else ROUNDS // 3
    _warm_up, *times = [(bridle_seconds(http, shape), peer()) for _ in range(1 + rounds)]
    ours, theirs = (statistics.median(side) * 1000 / len(shape.needs) for side in zip(*times, strict=True))
    record(f"{shape.name}: a step", ours, "ms")
    record(f"{shape.name}: speed, to LangGraph's", theirs / ours, "times", at_least=shape.target)


def main() -> None:
    with tempfile.TemporaryDirectory(dir=DISK) as folder:
        scratch = Path(folder)
        path = manifests.write(scratch / "workflows.yaml", *map(workflow, SHAPES))
        record("one synced commit", commit_milliseconds(scratch / "one.db"), "ms")
        with bridle_serve(path, scratch / "data") as server, http_client() as http:
            http.base_url = httpx.URL(server.url)
            http.headers["Authorization"] = f"Bearer {server.token}"
            for shape in SHAPES:
                measure(http, shape, scratch)


if __name__ == "__main__":
    main()
