"""How the time and memory of `bridle serve` grow with ten times the load: workflow runs, turns and gateway requests.

Ten times the load is ten times the callers, who each make as many requests, one after another. Each load gets a new
server, and the two take turns. The time runs from the first request until the last is answered, or the last run has
finished. Memory is the highest heap, which leaves out the program's mapped code. The model is the built-in Static one.
"""

import argparse
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from evals.benchmarks import DISK
from evals.benchmarks._callers import last_finish, post_all
from evals.benchmarks._figures import record
from evals.benchmarks._memory import memory_of
from harness import manifests, runs
from harness.servers import LocalServer, bridle_serve

CALLERS = 4
FACTOR = 10
REPLY = "Welcome."
MESSAGE = "Please write a greeting for a new colleague."
OBJECTS = [
    manifests.model_route("chat", manifests.static_backend(REPLY)),
    manifests.agent("greeter", modelRef={"name": "chat"}),
    runs.chain("chain", 10),
]

# Takes the callers and the requests of each, and returns the time at which the work ended.
Work = Callable[[LocalServer, int, int], float]


def start_runs(server: LocalServer, callers: int, each: int) -> float:
    return last_finish(server, post_all([server], "/v1/workflows/chain/runs", {}, callers, each))


def take_turns(server: LocalServer, callers: int, each: int) -> float:
    replies = post_all([server], "/v1/agents/greeter/invoke", {"message": MESSAGE}, callers, each)
    ended = time.time()
    assert {reply["answer"] for reply in replies} == {REPLY}, "every turn is to be answered"
    return ended


def ask_gateway(server: LocalServer, callers: int, each: int) -> float:
    request = {"model": "chat", "messages": [{"role": "user", "content": MESSAGE}]}
    replies = post_all([server], "/v1/chat/completions", request, callers, each)
    ended = time.time()
    assert {reply["choices"][0]["message"]["content"] for reply in replies} == {REPLY}
    return ended


WORKLOADS: list[tuple[str, Work, int]] = [
    ("runs", start_runs, 50),
    ("turns", take_turns, 100),
    ("gateway requests", ask_gateway, 1000),
]


def highest_heap(server: LocalServer, stop: threading.Event) -> float:
    highest = memory_of(server.process.pid).heap
    while not stop.wait(0.02):
        highest = max(highest, memory_of(server.process.pid).heap)
    return highest


def seconds_and_heap(work: Work, callers: int, each: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory(dir=DISK) as scratch, ThreadPoolExecutor(1) as watcher:
        path = manifests.write(Path(scratch) / "all.yaml", *OBJECTS)
        with bridle_serve(path, Path(scratch) / "data", {"BRIDLE_LOG": "warn"}) as server:
            # What only the first requests pay for would flatter the ratio.
            work(server, CALLERS, 2)
            stop = threading.Event()
            heap, started = watcher.submit(highest_heap, server, stop), time.time()
            try:
                ended = work(server, callers, each)
            finally:
                stop.set()
            return ended - started, heap.result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies each caller's requests")
    parser.add_argument("--rounds", type=int, default=3, help="of which the median is taken")
    options = parser.parse_args()
    for name, work, usual in WORKLOADS:
        each, sizes = max(1, round(usual * options.scale)), (CALLERS, CALLERS * FACTOR)
        rounds = [[seconds_and_heap(work, callers, each) for callers in sizes] for _ in range(options.rounds)]
        medians = []
        for callers, samples in zip(sizes, zip(*rounds, strict=True), strict=True):
            seconds, heap = (statistics.median(column) for column in zip(*samples, strict=True))
            record(f"{callers * each:,} {name} from {callers} callers: time", seconds, "s")
            record(f"{callers * each:,} {name} from {callers} callers: heap", heap, "MiB")
            medians.append((seconds, heap))
        for what, small, large in zip(("time", "heap"), *medians, strict=True):
            record(f"ten times the {name}: {what}", large / small, "times", at_most=FACTOR)


if __name__ == "__main__":
    main()
