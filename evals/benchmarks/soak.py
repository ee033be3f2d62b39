"""Whether the memory of the operator, a runtime and the gateway stays flat under a steady, mixed load on a cluster.

Each second brings a turn that calls a tool, a streamed turn, a WorkflowRun that asks a model and is then deleted, and a
plain and a streamed request to the gateway. Work that takes longer than that delays the next of its kind.

Each process's heap is read every few seconds. The first quarter of the time is a warm-up. Memory is flat if the median
of the last quarter is no more than 2 MiB above that of the second, or 5% if that is more. A restart is a failure.
"""

import argparse
import statistics
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx

from evals.benchmarks._cluster import enter_cluster
from evals.benchmarks._figures import record
from harness import Object, runs
from harness.agent_client import AgentClient
from harness.gateway_client import GatewayClient
from harness.obedient_model import SMALL_TALK, obey, run_tool
from harness.pod_processes import memory_mib
from harness.scripted_model import ScriptedModel
from harness.tenant import Tenant

PERIOD_SECONDS = 1
READINGS_IN_A_QUARTER = 60
TURNS_IN_A_THREAD = 5
FLAT_MIB, FLAT_SHARE = 2, 0.05


class Load:
    def __init__(self, tenant: Tenant, model: ScriptedModel, seconds: float) -> None:
        self._kube, self._route = tenant.kube, tenant.route(model.backend())
        self._kube.apply(runs.workflow("ask", {"name": "ask", "model": {"route": self._route, "prompt": "Hello."}}))
        url = tenant.agent("helper", modelRef={"name": self._route}, tools=[{"name": "sums", "calculator": {}}]).url
        self._kube.wait_ready("Workflow", "ask")
        # The usual token lasts only an hour.
        path = self._kube.api.path("ServiceAccount", tenant.namespace, "caller") + "/token"
        request = {"spec": {"expirationSeconds": 3600 + round(seconds)}}
        token = self._kube.api.request("POST", path, json=request)["status"]["token"]
        self._agent, self._gateway = AgentClient(url, token), GatewayClient(token)
        self._thread: str | None = None
        self.done: Counter[str] = Counter()
        self.failed: Counter[str] = Counter()
        self.kinds: dict[str, Callable[[int], None]] = {
            "turns with a tool": self._use_tool,
            "streamed turns": self._stream,
            "runs": self._run,
            "pairs of gateway requests": self._ask_gateway,
        }

    def keep_offering(self, kind: str, stop: threading.Event) -> None:
        due = time.monotonic()
        while not stop.wait(due - time.monotonic()):
            due = time.monotonic() + PERIOD_SECONDS
            try:
                self.kinds[kind](self.done[kind] + self.failed[kind])
                self.done[kind] += 1
            except (AssertionError, TimeoutError, httpx.TransportError) as error:
                print(f"one of the {kind} failed: {error!r}", file=sys.stderr)
                self.failed[kind] += 1

    def _use_tool(self, number: int) -> None:
        thread = self._thread if number % TURNS_IN_A_THREAD else None
        turn = self._agent.invoke(run_tool("sums", expression=f"{number} + 1"), thread)
        assert turn["outcome"] == "Answered" and str(number + 1) in turn["answer"], turn
        self._thread = turn["threadId"]

    def _stream(self, number: int) -> None:
        events = self._agent.stream(f"Please write a greeting for colleague {number}.")
        assert SMALL_TALK in str(events[-1]), events

    def _run(self, number: int) -> None:
        self._kube.create(runs.run_of("ask", f"run-{number}"))
        runs.wait_phase(self._kube, f"run-{number}", "Succeeded")
        self._kube.delete("WorkflowRun", f"run-{number}", wait=False)

    def _ask_gateway(self, number: int) -> None:
        assert self._gateway.answer(self._route, f"Question {number}") == SMALL_TALK
        streamed = self._gateway.chat(self._route, f"Question {number}", stream=True)
        assert "[DONE]" in streamed.text, streamed.text


def watch(pods: dict[str, Object], model: ScriptedModel, seconds: float) -> dict[str, list[float]]:
    """Each one's heap in MiB, at even intervals."""
    heaps: dict[str, list[float]] = {name: [] for name in pods}
    started, readings = time.monotonic(), 4 * READINGS_IN_A_QUARTER
    for reading in range(1, readings + 1):
        time.sleep(max(0, started + seconds * reading / readings - time.monotonic()))
        model.reset()
        for name, pod in pods.items():
            heaps[name].append(memory_mib(pod)[1])
        if reading % (readings // 20) == 0:
            latest = ", ".join(f"{name} {heap[-1]:.1f} MiB" for name, heap in heaps.items())
            print(f"{(time.monotonic() - started) / 60:5.1f} min: {latest}", flush=True)
    return heaps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    minutes = parser.parse_args().minutes
    cluster = enter_cluster("evals.benchmarks.soak")
    tenant, stop = Tenant(cluster, "soak"), threading.Event()
    with closing(ScriptedModel(cluster.node_ip, default=obey)) as model:
        load = Load(tenant, model, minutes * 60)
        homes = {"operator": cluster.system, "runtime": tenant.kube, "gateway": cluster.system}
        pods = {name: home.pods(name)[0] for name, home in homes.items()}
        with ThreadPoolExecutor(len(load.kinds)) as pool:
            lanes = [pool.submit(load.keep_offering, kind, stop) for kind in load.kinds]
            try:
                heaps = watch(pods, model, minutes * 60)
            finally:
                stop.set()
    tenant.remove()

    for kind in load.kinds:
        record(f"{kind} in {minutes:g} minutes", load.done[kind])
    record("failures", load.failed.total(), at_most=0)
    for name, heap in heaps.items():
        settled = statistics.median(heap[READINGS_IN_A_QUARTER : 2 * READINGS_IN_A_QUARTER])
        growth = statistics.median(heap[-READINGS_IN_A_QUARTER:]) - settled
        record(f"{name}: heap after the warm-up", settled, "MiB")
        record(f"{name}: growth from then on", growth, "MiB", at_most=max(FLAT_MIB, FLAT_SHARE * settled))
    for lane in lanes:
        lane.result()


if __name__ == "__main__":
    main()
