"""The operator's resident memory at rest: with nothing to manage, and with an Agent and a ModelRoute.

Each figure is the highest of 15 idle seconds.
"""

import time

from evals.benchmarks._cluster import enter_cluster
from evals.benchmarks._figures import record
from harness import handbook, manifests
from harness.cluster import Cluster
from harness.pod_processes import memory_mib
from harness.tenant import Tenant

IDLE_SECONDS = 15
TARGET_MIB = 30


def highest_while_idle(cluster: Cluster) -> tuple[float, float]:
    [operator] = cluster.system.pods("operator")
    readings = []
    for _ in range(IDLE_SECONDS):
        time.sleep(1)
        readings.append(memory_mib(operator))
    return max(readings)


def main() -> None:
    cluster = enter_cluster("evals.benchmarks.operator_memory")
    empty, empty_heap = highest_while_idle(cluster)

    tenant = Tenant(cluster, "memory")
    tenant.kube.apply(handbook.DOCUMENTS, handbook.AGENT)
    tenant.route(manifests.static_backend("Hello."))
    tenant.kube.wait_ready("Agent", "handbook")
    serving, serving_heap = highest_while_idle(cluster)
    tenant.remove()

    record("resident with no objects", empty, "MiB", at_most=TARGET_MIB)
    record("of which heap", empty_heap, "MiB")
    record("resident with an Agent and a ModelRoute", serving, "MiB")
    record("of which heap", serving_heap, "MiB")


if __name__ == "__main__":
    main()
