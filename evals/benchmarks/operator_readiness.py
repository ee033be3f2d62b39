"""How long a further Agent in a namespace takes from being applied to being Ready, as a watch sees it."""

import json
import statistics
import time

from evals.benchmarks._cluster import enter_cluster
from evals.benchmarks._figures import record
from harness import Object, handbook, manifests
from harness.kube import Kube, condition
from harness.tenant import Tenant
from harness.waiting import wait_for

SAMPLES = 30
TARGET_MS = 250


def milliseconds_to_ready(kube: Kube, agent: Object) -> float:
    watch = {"watch": "true", "resourceVersion": "0", "fieldSelector": f"metadata.name={agent['metadata']['name']}"}
    with kube.api.http.stream("GET", kube.api.path("Agent", kube.namespace), params=watch, timeout=180) as events:
        start = time.perf_counter()
        kube.apply(agent)
        for event in map(json.loads, events.iter_lines()):
            if event.get("type", "ERROR") == "ERROR":
                raise RuntimeError(f"the watch failed: {event}")
            if condition(event["object"]).get("status") == "True":
                return (time.perf_counter() - start) * 1000
    raise RuntimeError(f"the watch ended before {agent['metadata']['name']} was Ready")


def milliseconds_to_write(kube: Kube, item: Object) -> float:
    start = time.perf_counter()
    kube.apply(item)
    return (time.perf_counter() - start) * 1000


def main() -> None:
    tenant = Tenant(enter_cluster("evals.benchmarks.operator_readiness"), "readiness")
    kube = tenant.kube
    kube.apply(handbook.DOCUMENTS)
    wait_for(lambda: kube.list("Agent") == [], "the API server to serve the new CRD")
    first = milliseconds_to_ready(kube, handbook.AGENT)

    writes, samples = [], []
    for name in (f"further-{number}" for number in range(SAMPLES)):
        writes.append(milliseconds_to_write(kube, manifests.config_map(name, handbook.DOCUMENTS["data"])))
        samples.append(milliseconds_to_ready(kube, manifests.agent(name, knowledge=manifests.knowledge(name))))
        # Ready has to mean that it answers, or the figure is worthless.
        handbook.assert_quotes_25_days(tenant.client(name).invoke(handbook.LEAVE_QUESTION))
        kube.delete("Agent", name)
    tenant.remove()

    record(f"a further Agent to Ready, median of {SAMPLES}", statistics.median(samples), "ms", at_most=TARGET_MS)
    record("a further Agent to Ready, p90", statistics.quantiles(samples, n=10)[-1], "ms")
    record("one write to the API server, median", statistics.median(writes), "ms")
    record("the first Agent, which starts the runtime and models pods", first, "ms")


if __name__ == "__main__":
    main()
