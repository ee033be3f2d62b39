"""The gateway's speed and memory beside sglang-router and a plain nginx proxy.

Each proxy has one core. wrk and an nginx mock of a model share another.
"""

import argparse
import os
import resource
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from evals.benchmarks import _proxies
from evals.benchmarks._figures import record
from evals.benchmarks._load import CONNECTIONS, Proxy, Throughput, streams, throughput
from evals.benchmarks._memory import memory_of
from harness.agent_client import http_client

STREAMS = 1000
# By the request's KB: times the requests of sglang-router, times those of nginx, and MiB.
TARGETS = {1: (2.0, 0.4, 40)}


@contextmanager
def fresh_proxies(proxy_core: int, load_core: int, streaming: bool = False) -> Iterator[tuple[list[Proxy], Path]]:
    """Bridle, sglang-router and nginx, and a folder for the load's files."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        upstream = stack.enter_context(_proxies.mock(load_core, folder / "mock", streaming))
        starts = (_proxies.bridle, _proxies.sglang_router, _proxies.nginx)
        yield [stack.enter_context(start(proxy_core, folder / start.__name__, upstream)) for start in starts], folder


def accounted_requests(gateway: Proxy) -> int:
    with http_client() as http:
        headers = {"authorization": f"Bearer {gateway.token}"}
        rows = http.get(f"http://127.0.0.1:{gateway.port}/v1/usage", headers=headers).json()["usage"]
    return sum(row["requests"] for row in rows if row["cost"] > 0)


def memory_columns(proxy: Proxy) -> str:
    memory = memory_of(proxy.process_id)
    return f"{memory.peak:10.1f}{memory.heap:10.1f}"


def compare_throughput(proxies: list[Proxy], folder: Path, kilobytes: int, rounds: int, seconds: int) -> None:
    for proxy in proxies:
        throughput(proxy, kilobytes * 1024, 1, folder)
    # The proxies take turns, so that a change in the machine's speed meets them all.
    runs: dict[Proxy, list[Throughput]] = {proxy: [] for proxy in proxies}
    for proxy in proxies * rounds:
        runs[proxy].append(throughput(proxy, kilobytes * 1024, seconds, folder))
    medians = [sorted(runs[proxy])[rounds // 2] for proxy in proxies]

    print(f"{kilobytes} KB requests on {CONNECTIONS} connections (the median of {rounds} runs of {seconds} s)")
    print("                 requests/s   p50 ms   p99 ms  CPU µs/request  peak MiB  heap MiB")
    for proxy, run in zip(proxies, medians, strict=True):
        figures = f"{run.per_second:10,.0f} {run.p50_ms:8.2f} {run.p99_ms:8.2f} {run.cpu_us:15.1f}"
        print(f"  {proxy.name:14} {figures}{memory_columns(proxy)}")
    if accounted_requests(proxies[0]) < sum(run.requests for run in runs[proxies[0]]):
        raise RuntimeError("the gateway's usage has fewer requests than it answered")
    bridle, sglang, nginx = (run.per_second for run in medians)
    over_sglang, over_nginx, mib = TARGETS.get(kilobytes, (None, None, None))
    record(f"{kilobytes} KB requests", bridle, "a second")
    record(f"{kilobytes} KB requests, to sglang-router's", bridle / sglang, "times", at_least=over_sglang)
    record(f"{kilobytes} KB requests, to nginx's", bridle / nginx, "times", at_least=over_nginx)
    record(f"{kilobytes} KB requests, peak memory", memory_of(proxies[0].process_id).peak, "MiB", at_most=mib)


def compare_streams(proxies: list[Proxy]) -> None:
    print(f"{STREAMS:,} concurrent streams of {_proxies.STREAM_EVENTS} events over about {_proxies.STREAM_SECONDS} s")
    print("                  completed  first event p50 ms   p99 ms  CPU s  peak MiB  heap MiB")
    runs = [streams(proxy, STREAMS) for proxy in proxies]
    for proxy, run in zip(proxies, runs, strict=True):
        figures = f"{run.completed:10,} {run.first_event_p50_ms:19.2f} {run.first_event_p99_ms:8.2f}"
        print(f"  {proxy.name:14} {figures} {run.cpu_seconds:6.2f}{memory_columns(proxy)}")
    record("concurrent streams completed", runs[0].completed, at_least=STREAMS)
    record("streams, first event p99", runs[0].first_event_p99_ms, "ms")
    record("streams, peak memory", memory_of(proxies[0].process_id).peak, "MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 16), metavar="N", help="runs of each proxy")
    parser.add_argument("--seconds", type=int, default=5, choices=range(1, 61), metavar="N", help="of each run")
    arguments = parser.parse_args()
    if not (shutil.which("wrk") and shutil.which("taskset") and _proxies.find_nginx()):
        sys.exit(
            "error: this needs wrk, nginx and taskset. To install them: apt-get install wrk nginx-light util-linux"
        )
    if len(cores := sorted(os.sched_getaffinity(0))) < 2:
        sys.exit("error: this needs two cores")
    proxy_core, load_core = cores[0], cores[-1]
    os.sched_setaffinity(0, {load_core})
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 16384), most_files))

    for kilobytes in (1, 100):
        with fresh_proxies(proxy_core, load_core) as (proxies, folder):
            compare_throughput(proxies, folder, kilobytes, arguments.rounds, arguments.seconds)
    with fresh_proxies(proxy_core, load_core, streaming=True) as (proxies, _):
        compare_streams(proxies)


if __name__ == "__main__":
    main()
