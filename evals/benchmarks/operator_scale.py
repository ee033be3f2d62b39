"""The operator with 5,000 objects: its memory, its writes at rest, a restart, and the loss of the leader.

Of the objects, 30% are Agents, 9% Workflows, 1% ModelRoutes and 60% finished WorkflowRuns, in five namespaces.

Writes are the API server's own count of requests to write, from anybody, whether or not they change anything. Left out
are Leases, the node's status, and tokens and reviews, which store nothing.

For the restart, the operator is stopped, and each namespace gets a changed Agent and Workflow and a new run. The time
runs from asking for a new pod until every object has been reconciled, every change is Ready, and no reconcile follows.

The leader gets SIGKILL just after it has renewed its Lease, which is the worst moment, and its pod does not come back.
"""

import argparse
import os
import re
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from evals.benchmarks._cluster import enter_cluster
from evals.benchmarks._figures import record
from evals.benchmarks._memory import memory_of
from harness import Object, manifests, runs
from harness.agent_client import http_client
from harness.cluster import Cluster
from harness.kube import Kube, condition
from harness.pod_processes import frozen, process_id
from harness.tenant import Tenant
from harness.waiting import wait_for

NAMESPACES = 5
WRITERS = 8
OPERATOR = "bridle-operator"
QUIET_SECONDS = 3
PATIENCE_SECONDS = 600
TARGET_MIB, TARGET_RESTART_SECONDS, TARGET_STANDBY_SECONDS = 100, 10, 20
WRITE_VERBS = ("POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION")
NOT_COUNTED = ("leases", "nodes/status", "serviceaccounts/token", "tokenreviews", "subjectaccessreviews")
CONTROLLERS = {"Agent": "agent", "Workflow": "workflow", "WorkflowRun": "workflowrun", "ModelRoute": "model_route"}
INSTRUCTIONS = "Answer the team's questions briefly, and say so when you don't know. " * 15


def series(metrics: str, name: str) -> list[tuple[dict[str, str], float]]:
    found = re.findall(rf"^{name}{{(.*)}} (\S+)$", metrics, re.MULTILINE)
    return [(dict(re.findall(r'(\w+)="([^"]*)"', labels)), float(value)) for labels, value in found]


def writes_so_far(cluster: Cluster) -> Counter[str]:
    writes: Counter[str] = Counter()
    for labels, count in series(cluster.admin.api.http.get("/metrics").text, "apiserver_request_total"):
        resource = f"{labels['resource']}/{labels['subresource']}".rstrip("/")
        if labels["verb"] in WRITE_VERBS and resource not in NOT_COUNTED:
            writes[f"{labels['verb']} {resource}"] += int(count)
    return writes


def lease(cluster: Cluster) -> Object:
    return dict(cluster.system.get("Lease", OPERATOR)["spec"])


def leader(cluster: Cluster) -> Object:
    return cluster.system.get("Pod", lease(cluster)["holderIdentity"])


def metrics_of(pod: Object) -> str:
    with http_client() as http:
        return http.get(f"http://{pod['status']['podIP']}:9090/metrics").text


def scale_operator(cluster: Cluster, replicas: int) -> None:
    cluster.system.patch("Deployment", OPERATOR, {"spec": {"replicas": replicas}})


def is_ready(item: Object) -> bool:
    return condition(item).get("status") == "True"


class Population:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.tenants = [Tenant(cluster, "scale") for _ in range(NAMESPACES)]
        self.counts: Counter[str] = Counter()

    def grow_to(self, size: int) -> None:
        each = size // NAMESPACES
        routes, workflows, agents = (max(1, each * percent // 100) for percent in (1, 9, 30))
        for tenant in self.tenants:
            names = [tenant.route(manifests.static_backend("Hello."), wait=False) for _ in range(routes)]
            self.counts["ModelRoute"] += routes
            for name in names:
                tenant.kube.wait_ready("ModelRoute", name)
            spec = {"instructions": INSTRUCTIONS, "tools": [{"name": "sums", "calculator": {}}]}
            self._create(
                tenant.kube,
                [manifests.agent(f"a{at}", modelRef={"name": names[at % routes]}, **spec) for at in range(agents)],
            )
            self._create(tenant.kube, [runs.chain(f"w{at}", 5) for at in range(workflows)])
            rest = range(each - routes - workflows - agents)
            self._create(tenant.kube, [runs.run_of(f"w{at % workflows}", f"r{at}") for at in rest])

    def change_a_few(self) -> list[tuple[Kube, str, str]]:
        changed = []
        for kube in (tenant.kube for tenant in self.tenants):
            kube.patch("Agent", "a0", {"spec": {"instructions": "Be brief."}})
            kube.patch("Workflow", "w0", {"spec": runs.chain("w0", 6)["spec"]})
            kube.create(runs.run_of("w0", "late"))
            self.counts["WorkflowRun"] += 1
            changed += [(kube, "Agent", "a0"), (kube, "Workflow", "w0"), (kube, "WorkflowRun", "late")]
        return changed

    def caught_up_at(self, changed: list[tuple[Kube, str, str]]) -> float:
        """When the leader last had work to do. A count of reconciles alone could hold some objects twice."""
        pod, waiting, seen = leader(self.cluster), changed, None
        busy_at = started = time.monotonic()
        while time.monotonic() - busy_at < QUIET_SECONDS:
            if time.monotonic() - started > PATIENCE_SECONDS:
                raise TimeoutError(f"the operator has not come to rest: it has reconciled {seen} of {self.counts}")
            time.sleep(0.2)
            counts = series(metrics_of(pod), "bridle_reconcile_duration_seconds_count")
            by_controller = {labels["controller"]: count for labels, count in counts}
            done = {kind: by_controller.get(controller, 0) for kind, controller in CONTROLLERS.items()}
            if waiting or done != seen or any(done[kind] < count for kind, count in self.counts.items()):
                waiting = [(kube, kind, name) for kube, kind, name in waiting if not is_ready(kube.get(kind, name))]
                busy_at, seen = time.monotonic(), done
        return busy_at

    def _create(self, kube: Kube, items: list[Object]) -> None:
        kind = items[0]["kind"]
        with ThreadPoolExecutor(WRITERS) as writers:
            list(writers.map(kube.create, items))
        self.counts[kind] += len(items)
        wait_for(lambda: is_ready(kube.get(kind, items[-1]["metadata"]["name"])), f"the last {kind}", PATIENCE_SECONDS)
        wait_for(lambda: all(map(is_ready, kube.list(kind))), f"every {kind} to be Ready", PATIENCE_SECONDS)


def measure_rest(population: Population, seconds: int) -> None:
    cluster = population.cluster
    population.caught_up_at([])
    before = writes_so_far(cluster)
    if before["POST agents"] < population.counts["Agent"]:
        raise RuntimeError(f"the API server's count misses writes that were made: {before}")
    time.sleep(seconds)
    writes, memory = writes_so_far(cluster) - before, memory_of(process_id(leader(cluster)))
    record(f"resident with {population.counts.total():,} objects", memory.resident, "MiB", at_most=TARGET_MIB)
    record("of which heap", memory.heap, "MiB")
    record("peak while they were created", memory.peak, "MiB", at_most=TARGET_MIB)
    record(f"API writes in {seconds} s at rest, Leases aside", writes.total(), at_most=0)
    for request, count in writes.items():
        print(f"  {count} of {request}")


def measure_restart(population: Population) -> None:
    cluster = population.cluster
    scale_operator(cluster, 0)
    wait_for(lambda: not cluster.system.list("Pod", "app.kubernetes.io/component=operator"), "the operator to stop")
    changed = population.change_a_few()
    started = time.monotonic()
    scale_operator(cluster, 1)
    wait_for(lambda: metrics_of(leader(cluster)), "the new pod to lead")
    seconds = population.caught_up_at(changed) - started
    record("caught up after a restart", seconds, "s", at_most=TARGET_RESTART_SECONDS)
    record("peak after the restart", memory_of(process_id(leader(cluster))).peak, "MiB", at_most=TARGET_MIB)


def measure_failover(population: Population) -> None:
    cluster = population.cluster
    scale_operator(cluster, 2)
    cluster.system.wait_rolled_out(OPERATOR)
    victim, renewed = leader(cluster), lease(cluster)["renewTime"]
    name, process = victim["metadata"]["name"], process_id(victim)
    wait_for(lambda: lease(cluster)["renewTime"] != renewed, "the leader to renew its Lease")
    started = time.monotonic()
    # A container that restarted would take its Lease back, and one that got SIGTERM would hand it over.
    with frozen(victim):
        cluster.system.delete("Pod", name, wait=False)
        os.kill(process, signal.SIGKILL)
    wait_for(lambda: lease(cluster)["holderIdentity"] != name, "the Lease to change hands")
    wait_for(lambda: "bridle_operator_leader 1" in metrics_of(leader(cluster)), "a standby to lead")
    record("a standby leads after SIGKILL", time.monotonic() - started, "s", at_most=TARGET_STANDBY_SECONDS)
    record("and has caught up", population.caught_up_at([]) - started, "s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=int, default=5000, help="from 20")
    parser.add_argument("--rest", type=int, default=60, help="the seconds in which writes are counted")
    options = parser.parse_args()
    cluster = enter_cluster("evals.benchmarks.operator_scale")
    population = Population(cluster)
    try:
        population.grow_to(max(options.objects, 4 * NAMESPACES))
        measure_rest(population, options.rest)
        measure_restart(population)
        measure_failover(population)
    finally:
        scale_operator(cluster, 1)
        for tenant in population.tenants:
            tenant.remove()


if __name__ == "__main__":
    main()
