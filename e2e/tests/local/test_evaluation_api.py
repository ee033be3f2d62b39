"""The runtime's evaluations over HTTP, and an Agent's suite in local mode."""

import json
import threading

from harness import gates, manifests
from harness.agent_client import http_client
from harness.scripted_model import Reply
from harness.waiting import wait_for


def events(http, evaluation):
    lines = http.get(f"evaluations/{evaluation['id']}/events").text.split("\n")
    return [json.loads(line[5:]) for line in lines if line.startswith("data:")]


def start(http, **request):
    reply = http.post("evaluations", json=request)
    assert reply.status_code == 201, reply.text
    return reply.json()


def test_an_evaluation_is_streamed_stored_and_compared_and_survives_a_kill(serve, new_model):
    held = threading.Event()

    def script(request):
        is_held = "go away" in request.text and "number 2" in request.text
        return Reply(gates.as_instructed(request), hold=held if is_held else None)

    model = new_model(default=script)
    objects = [manifests.model_route("chat", model.backend()), gates.suite("hello"), gates.agent("chat", "hello")]
    server = serve(*objects)
    http = http_client(f"{server.url}/v1", server.token)
    [gate] = http.get("evaluations").json()["evaluations"]
    assert (gate["trigger"], gate["phase"], gate["score"]) == ("Revision", "Passed", 1)
    [listed] = http.get("suites").json()["suites"]
    assert (listed["name"], listed["cases"], listed["agents"]) == ("suite", 2, ["greeter"])

    worse, unwanted = (start(http, agent="greeter", instructions=f"Say: go away{end}") for end in (".", "!"))
    for evaluation in (worse, unwanted):
        wait_for(lambda it=evaluation: http.get(f"evaluations/{it['id']}").json()["done"] == 1, "the first case")
    assert http.get(f"evaluations/{worse['id']}/report").status_code == 409
    assert http.post(f"evaluations/{unwanted['id']}/cancel").json()["phase"] == "Cancelled"
    assert server.agent("greeter").invoke(gates.USER_QUESTION)["answer"] == "hello"
    server.process.kill()
    server.process.wait()
    held.set()

    server = serve(*objects)
    http = http_client(f"{server.url}/v1", server.token)
    *cases, end = events(http, worse)
    assert [event.get("type", event) for event in (*cases, end)] == ["case", "case", "end"]
    assert (end["evaluation"]["phase"], end["evaluation"]["failedCases"]) == ("Failed", ["greeting-1", "greeting-2"])
    assert gates.asked(model.requests, "number 1") == 3, "neither the gate nor a finished case ran again"
    comparison = http.get(f"evaluations/{worse['id']}/comparison", params={"baseline": gate["id"]}).json()
    assert comparison["difference"]["value"] == -1
    assert "go away" in http.get(f"evaluations/{worse['id']}/report", params={"format": "html"}).text

    of_route = start(http, route="chat", files={"cases.jsonl": '{"question": "Hi", "contains": ["hello"]}\n'})
    assert events(http, of_route)[-1]["evaluation"]["phase"] == "Passed"
    assert http.delete(f"evaluations/{unwanted['id']}").status_code == 204
    listed = http.get("evaluations", params={"agent": "greeter"}).json()["evaluations"]
    assert [evaluation["id"] for evaluation in listed] == [worse["id"], gate["id"]]

    for request, status, cause in [
        ({}, 400, "exactly one of agent and route"),
        ({"route": "chat"}, 400, "suiteRef"),
        ({"route": "chat", "suiteRef": {"name": "suite"}, "candidate": True}, 409, "no candidate"),
        ({"agent": "greeter", "suiteRef": {"name": "missing"}}, 400, "ConfigMap missing was not found"),
        ({"agent": "greeter", "files": {"suite.yaml": "cases: ["}}, 400, "suite.yaml"),
        ({"agent": "greeter", "minScore": 2}, 400, "minScore"),
        ({"agent": "nobody"}, 404, "nobody"),
    ]:
        reply = http.post("evaluations", json=request)
        assert (reply.status_code, cause in reply.text) == (status, True), reply.text


def test_files_whose_suite_is_broken_or_fails_are_not_served(bridle, tmp_path):
    route = manifests.model_route("chat", manifests.static_backend("go away"))
    agent = gates.agent("chat", "hello", canary={"weight": 10})
    broken = manifests.config_map("suite", {"suite.yaml": "caseFiles: [gone.csv]"})
    checked = bridle("validate", "-f", manifests.write(tmp_path / "broken.yaml", route, broken, agent), check=False)
    assert checked.returncode == 1 and "gone.csv" in checked.stdout + checked.stderr

    failing = manifests.write(tmp_path / "failing.yaml", route, gates.suite("hello"), agent)
    refused = bridle("serve", "-f", failing, "--listen", "127.0.0.1:0", check=False)
    assert refused.returncode == 1 and "failed its suite" in refused.stderr and "greeting-1" in refused.stderr
    assert "spec.evaluation.canary" in refused.stderr
