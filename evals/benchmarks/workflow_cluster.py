"""WorkflowRuns on the test cluster, as a watch sees them: one at a time, and thousands at once."""

import argparse
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from evals.benchmarks._cluster import enter_cluster
from evals.benchmarks._figures import record
from harness import manifests, runs
from harness.kube import Kube
from harness.pod_processes import memory_mib
from harness.tenant import Tenant

STEPS = 10
CREATORS = 8
TARGET_MS, TARGET_WRITES, TARGET_RATE = 100, 3, 35


def one_run(kube: Kube, name: str) -> tuple[float, int]:
    """The milliseconds from creating a run to seeing it succeed, and the statuses that it had."""
    with runs.watching(kube, name) as versions:
        start = time.perf_counter()
        kube.create(runs.run_of("chain", name))
        seen = runs.statuses_until_finished(versions)
        elapsed = (time.perf_counter() - start) * 1000
    assert seen[-1].get("outputs") == {"total": STEPS}, seen[-1]
    runs.wait_stamped(kube, name)
    return elapsed, len(seen)


def one_write(kube: Kube, name: str) -> float:
    start = time.perf_counter()
    kube.create(manifests.config_map(name, {"key": "value"}))
    return (time.perf_counter() - start) * 1000


def burst(kube: Kube, count: int) -> tuple[float, float, int]:
    """The seconds until all are created and until all have succeeded, and the statuses that they had in all."""

    def create(index: int) -> float:
        kube.create(runs.run_of("chain", f"burst-{index}", inputs={"start": index}))
        return time.perf_counter()

    last: dict[str, object] = {}
    finished, writes = 0, 0
    with runs.watching(kube) as versions, ThreadPoolExecutor(CREATORS) as pool:
        start = time.perf_counter()
        created = pool.map(create, range(count))
        for version in versions:
            name, status = version["metadata"]["name"], version.get("status")
            if status is None or last.get(name) == status:
                continue
            last[name] = status
            writes += 1
            if "finishedAt" in status:
                assert status.get("outputs") == {"total": version["spec"]["inputs"]["start"] + STEPS}, status
                finished += 1
            if finished == count:
                return max(created) - start, time.perf_counter() - start, writes
    raise RuntimeError(f"the watch ended when {finished} of {count} runs had finished")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=50)
    parser.add_argument("--runs", type=int, default=2000)
    options = parser.parse_args()

    cluster = enter_cluster("evals.benchmarks.workflow_cluster")
    tenant = Tenant(cluster, "workflow-benchmark")
    kube = tenant.kube
    kube.apply(runs.chain("chain", STEPS))
    kube.wait_ready("Workflow", "chain")

    samples, api_writes = [], []
    for index in range(options.samples):
        api_writes.append(one_write(kube, f"plain-{index}"))
        samples.append(one_run(kube, f"single-{index}"))
    times = [elapsed for elapsed, _ in samples]
    record(f"a {STEPS}-step run, created to Succeeded, median", statistics.median(times), "ms", at_most=TARGET_MS)
    record(f"a {STEPS}-step run, p90", statistics.quantiles(times, n=10)[-1], "ms")
    record("most statuses written for a run", max(writes for _, writes in samples), at_most=TARGET_WRITES)
    record("one write to the API server, median", statistics.median(api_writes), "ms")

    created, finished, writes = burst(kube, options.runs)
    label = f"{options.runs:,} runs at once"
    record(f"{label}: created", options.runs / created, "a second")
    record(f"{label}: finished", options.runs / finished, "a second", at_least=TARGET_RATE)
    record(f"{label}: statuses written for each", writes / options.runs)
    record("the runtime's resident memory afterwards", memory_mib(kube.pods("runtime")[0])[0], "MiB")
    record("the operator's", memory_mib(cluster.system.pods("operator")[0])[0], "MiB")
    tenant.remove()


if __name__ == "__main__":
    main()
