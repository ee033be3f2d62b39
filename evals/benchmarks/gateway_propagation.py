"""The time from a change to a ModelRoute until every gateway replica answers by it."""

import statistics
import time

from evals.benchmarks._cluster import enter_cluster
from evals.benchmarks._figures import record
from harness import manifests
from harness.gateway_client import GatewayClient, replicas
from harness.pod_processes import memory_mib
from harness.tenant import Tenant

CHANGES = 30
REPLICAS = 2
TARGET_MS = 1000
PATIENCE_SECONDS = 30


def milliseconds_to_spread(tenant: Tenant, route: str, gateways: list[GatewayClient], reply: str) -> float:
    started = time.perf_counter()
    tenant.cluster.system.patch("ModelRoute", route, {"spec": {"primary": {"reply": reply}}})
    for gateway in gateways:
        while gateway.answer(route) != reply:
            if time.perf_counter() - started > PATIENCE_SECONDS:
                raise TimeoutError(f"{gateway.url} still serves the old route")
            time.sleep(0.005)
    return (time.perf_counter() - started) * 1000


def main() -> None:
    cluster = enter_cluster("evals.benchmarks.gateway_propagation")
    with cluster.installed_with({"gateway": {"replicas": REPLICAS}}):
        tenant = Tenant(cluster, "propagation")
        route = tenant.route(manifests.static_backend("first"))
        gateways = replicas(cluster, tenant.token)
        times = [milliseconds_to_spread(tenant, route, gateways, f"reply {change}") for change in range(CHANGES)]
        memory = max(memory_mib(pod)[0] for pod in cluster.system.pods("gateway"))
        tenant.remove()

    record(f"a changed route reaches {len(gateways)} replicas, median", statistics.median(times), "ms")
    record(f"the slowest of {CHANGES} changes", max(times), "ms", at_most=TARGET_MS)
    record("a replica's resident memory", memory, "MiB")


if __name__ == "__main__":
    main()
