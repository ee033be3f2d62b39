"""How soon a thousand Agents in one namespace are Ready, and what each adds to its runtime's memory."""

import argparse
import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from evals.benchmarks._cluster import enter_cluster
from evals.benchmarks._figures import record
from harness import Object, handbook, manifests
from harness.kube import Kube, condition
from harness.pod_processes import memory_mib
from harness.tenant import Tenant

TARGET_SECONDS = 30
SETTLE_SECONDS = 10
WRITERS = 8


def seconds_to_create(kube: Kube, items: list[Object]) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(WRITERS) as writers:
        list(writers.map(kube.create, items))
    return time.perf_counter() - start


def seconds_to_ready(kube: Kube, agents: list[Object]) -> float:
    """From the first write to the last Ready. The events wait in the API server until the writes are done."""
    path, waiting = kube.api.path("Agent", kube.namespace), {agent["metadata"]["name"] for agent in agents}
    start = time.perf_counter()
    seconds_to_create(kube, agents)
    while time.perf_counter() - start < 600:
        watch = {"watch": "true", "resourceVersion": "0", "timeoutSeconds": "50"}
        with kube.api.http.stream("GET", path, params=watch) as events:
            for event in map(json.loads, events.iter_lines()):
                if event["type"] != "ERROR" and condition(event["object"]).get("status") == "True":
                    waiting.discard(event["object"]["metadata"]["name"])
                if not waiting:
                    return time.perf_counter() - start
    raise TimeoutError(f"{len(waiting)} Agents are not Ready")


def resident_kib(kube: Kube) -> float:
    time.sleep(SETTLE_SECONDS)
    [runtime] = kube.pods("runtime")
    return memory_mib(runtime)[0] * 1024


def measure(tenant: Tenant, count: int, label: str, target_kib: int, spec_of: Callable[[str], Object]) -> None:
    """Each Agent has a ConfigMap of its own, with words of its own, so that nothing is shared or cached."""
    kube, route = tenant.kube, {"name": tenant.route(manifests.static_backend("Hello."))}
    names = [f"agent-{number}" for number in range(count + 1)]
    documents = [
        manifests.config_map(
            name, {key: f"{text}\nThis is for {name}." for key, text in handbook.DOCUMENTS["data"].items()}
        )
        for name in names
        if spec_of(name)
    ]
    seconds_to_create(kube, documents)
    first, *agents = (manifests.agent(name, modelRef=route, **spec_of(name)) for name in names)
    kube.apply(first)
    tenant.client(names[0]).invoke("Hello there.")
    before = resident_kib(kube)
    seconds = seconds_to_ready(kube, agents)
    each = (resident_kib(kube) - before) / count
    # Ready has to mean that it answers, or the figure is worthless.
    last = tenant.client(names[-1])
    assert last.invoke("Hello there.")["outcome"] == "Answered" and bool(last.search("paid leave")) == bool(documents)
    writes = seconds_to_create(kube, [manifests.config_map(f"bare-{name}", {}) for name in names[1:]])
    record(f"{count:,} Agents {label}: all Ready", seconds, "s", at_most=TARGET_SECONDS)
    record(f"{count:,} Agents {label}: memory for each", each, "KiB", at_most=target_kib)
    record("creating as many bare ConfigMaps", writes, "s")
    kube.delete("Namespace", kube.namespace)
    tenant.remove()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=1000)
    count = parser.parse_args().agents
    cluster = enter_cluster("evals.benchmarks.many_agents")
    measure(Tenant(cluster, "bare"), count, "without knowledge", 100, lambda _: {})
    small = "with a small ConfigMap each"
    measure(Tenant(cluster, "small"), count, small, 1024, lambda name: {"knowledge": manifests.knowledge(name)})


if __name__ == "__main__":
    main()
