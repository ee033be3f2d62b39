"""What a sandbox run costs beside a bare Job of the same image and command, from create to done as a watch sees it."""

import json
import statistics
import time
from collections.abc import Callable

from evals.benchmarks._cluster import enter_cluster
from evals.benchmarks._figures import record
from harness import Object
from harness.kube import Kube
from harness.runs import run_of, workflow
from harness.sandbox_images import BUSYBOX
from harness.sandboxes import shell
from harness.tenant import Tenant
from harness.waiting import wait_for

SAMPLES = 11
TARGET_RATIO = 1.5
NETWORKS = ("None", "Loopback")


def bare_job(name: str) -> Object:
    security = {
        "runAsNonRoot": True,
        "runAsUser": 65532,
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    container = {"name": "main", "image": BUSYBOX, "command": ["sh", "-c", "true"], "securityContext": security}
    pod = {"restartPolicy": "Never", "automountServiceAccountToken": False, "containers": [container]}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": {"template": {"spec": pod}}}


def seconds_to(is_done: Callable[[Object], object], kube: Kube, item: Object) -> float:
    name = item["metadata"]["name"]
    watch = {"watch": "true", "resourceVersion": "0", "fieldSelector": f"metadata.name={name}"}
    with kube.api.http.stream("GET", kube.api.path(item["kind"], kube.namespace), params=watch, timeout=180) as events:
        start = time.perf_counter()
        kube.create(item)
        for event in map(json.loads, events.iter_lines()):
            status = event["object"].get("status", {})
            if status.get("phase") == "Failed" or status.get("failed"):
                raise RuntimeError(f"{name} failed: {status}")
            if is_done(status):
                return time.perf_counter() - start
    raise RuntimeError(f"the watch ended before {name} did")


def main() -> None:
    tenant = Tenant(enter_cluster("evals.benchmarks.sandbox"), "sandbox")
    kube = tenant.kube
    for network in NETWORKS:
        kube.apply(workflow(network.lower(), shell("only", "true", network=network)))
        kube.wait_ready("Workflow", network.lower())

    samples: dict[str, list[float]] = {name: [] for name in ("bare", *NETWORKS)}
    for number in range(SAMPLES):
        for name, taken in samples.items():
            # So that no sample pays for taking down the one before it.
            wait_for(lambda: not kube.list("Pod", "job-name"), "earlier pods to go")
            if name == "bare":
                taken.append(seconds_to(lambda status: status.get("succeeded"), kube, bare_job(f"bare-{number}")))
                kube.delete("Job", f"bare-{number}")
            else:
                run = run_of(name.lower(), f"{name.lower()}-{number}")
                taken.append(seconds_to(lambda status: status.get("phase") == "Succeeded", kube, run))
    tenant.remove()

    bare = statistics.median(samples["bare"])
    record(f"a bare Job, median of {SAMPLES}", bare, "s")
    for network in NETWORKS:
        median = statistics.median(samples[network])
        record(f"a sandbox with network {network}", median, "s")
        record(f"a sandbox with network {network}, to the bare Job", median / bare, "times", at_most=TARGET_RATIO)


if __name__ == "__main__":
    main()
