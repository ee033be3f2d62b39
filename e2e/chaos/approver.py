"""A person who goes through one site's requests, and rejects some."""

import threading
from contextlib import suppress
from random import Random

import httpx

from chaos.effects import record_step, subject_in
from chaos.history import History
from chaos.load import SETBACKS, Load, Refused
from chaos.scene import AGENT
from harness import Object
from harness.refunds import decision

KINDS = {"run": "WorkflowRun", "task": "CodingTask"}
REJECTED_SHARE = 0.2


def subject_of(item: Object) -> str:
    """A run that was started over HTTP has a name of Bridle's choosing."""
    return str(item["spec"].get("inputs", {}).get("order", item["metadata"]["name"]))


def note_release(reply: httpx.Response, subject: str, history: History) -> None:
    """`reply` is to a request for the task's patch."""
    if reply.is_success:
        record_step(history, subject, "release")
    elif reply.status_code != 409:
        raise Refused(reply)


class Approver:
    def __init__(self, load: Load, seed: int, history: History) -> None:
        self._load, self._site, self._seed, self._history = load, load.site, seed, history
        self._seen: set[str] = set()

    def keep_deciding(self, stop: threading.Event) -> None:
        while not stop.wait(1):
            with suppress(*SETBACKS):
                self._go_through_requests()
            with suppress(*SETBACKS):
                self._load.find_open_turns()

    def _go_through_requests(self) -> None:
        agent = self._site.kube.get("Agent", AGENT)
        self._load.open["refund"] = agent["status"].get("pendingApprovals", 0)
        self._decide("Agent", agent)
        for work, kind in KINDS.items():
            unfinished = [item for item in self._site.kube.list(kind) if "finishedAt" not in item.get("status", {})]
            self._load.open[work] = len(unfinished)
            for item in unfinished:
                self._decide(kind, item)

    def _decide(self, kind: str, item: Object) -> None:
        status, person = item.get("status", {}), self._site.approver
        for request in status.get("approvals", []):
            if "command" not in request or request["id"] in status.get("decisions", {}):
                continue
            subject = subject_in(request["summary"]) if kind == "Agent" else subject_of(item)
            # Each request waits for a round, in which an action that doesn't wait would show.
            if request["id"] not in self._seen:
                self._seen.add(request["id"])
                continue
            with suppress(*SETBACKS):
                if kind == KINDS["task"]:
                    note_release(self._site.runtime.get(f"/v1/coding-tasks/{subject}/patch"), subject, self._history)
                verdict = "Reject" if Random(f"{self._seed}/{subject}").random() < REJECTED_SHARE else "Approve"
                self._history.record("deciding", subject, outcome=verdict)
                person.patch(
                    kind, item["metadata"]["name"], decision(request["id"], person.username, verdict), "status"
                )
