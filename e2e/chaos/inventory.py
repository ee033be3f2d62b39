"""What one site has stored once the faults are over."""

from collections.abc import Iterator

import httpx

from chaos.approver import KINDS, note_release, subject_of
from chaos.effects import subject_in
from chaos.history import History
from chaos.load import OPEN_OUTCOMES, Load, body_of
from chaos.scene import AGENT, Site
from harness import Object
from harness.kube import condition
from harness.waiting import wait_for

PAGE = 100
# What the last audit event of a request says of its turn.
ENDINGS = {"ActionSucceeded": "Succeeded", "Rejected": "ApprovalRejected"}


def is_at_rest(load: Load) -> bool:
    items = [item for kind in KINDS.values() for item in load.site.kube.list(kind)]
    return all("finishedAt" in item.get("status", {}) for item in items) and not load.find_open_turns()


def take_inventory(load: Load, history: History) -> None:
    site = load.site
    for work, kind in KINDS.items():
        for item in site.kube.list(kind):
            _record_object(site, work, item, history)

    last_events = {subject: entry for entry in [*_audit(site)][::-1] if (subject := subject_in(entry["summary"]))}
    for subject, trace in load.traces.items():
        stored = _read(site, f"/v1/agents/{AGENT}/traces/{trace}")
        if stored.status_code == 404:
            continue
        reply = body_of(stored)["reply"] or {}
        if reply.get("outcome") in OPEN_OUTCOMES:
            outcome = ""
        elif subject.startswith("refund"):
            event: str = last_events.get(subject, {}).get("event", "NotAudited")
            outcome = ENDINGS.get(event, event)
        else:
            outcome = "Succeeded" if reply["outcome"] == "Answered" else reply["outcome"]
        note = f"the trace {trace}. {reply.get('reason') or ''}".strip()
        history.record("found", subject, outcome=outcome, answer=reply.get("answer", ""), note=note)


def _record_object(site: Site, work: str, item: Object, history: History) -> None:
    """It counts as stored only if the runtime has its record too."""
    status, ready = item.get("status", {}), condition(item)
    if "finishedAt" not in status:
        history.record("found", subject_of(item), note=f"{status.get('phase')}: {ready.get('message')}")
        return
    stored = _read(site, f"/v1/{'runs' if work == 'run' else 'coding-tasks'}/{item['metadata']['name']}")
    if stored.status_code == 404:
        return
    if work == "task":
        note_release(_read(site, f"/v1/coding-tasks/{subject_of(item)}/patch"), subject_of(item), history)
    phase = body_of(stored)["phase"]
    outcome = ready["reason"] if phase == status["phase"] else f"{status['phase']}, and {phase} in its record"
    history.record("found", subject_of(item), outcome=outcome, note=ready["message"])


def _read(site: Site, path: str, **query: int) -> httpx.Response:
    """After many restarts of the API server, Kubernetes' watches back off, and a Service can lead to a dead pod."""
    return wait_for(lambda: site.runtime.get(path, params=query), f"a connection for {path}")


def _audit(site: Site) -> Iterator[Object]:
    """Newest first."""
    query = {"limit": PAGE}
    while entries := body_of(_read(site, f"/v1/agents/{AGENT}/audit", **query))["entries"]:
        yield from entries
        query["before"] = entries[-1]["id"]
