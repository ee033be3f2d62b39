"""manifests/examples/agent-full.yaml, with all of its features at once. Only its addresses and route are replaced."""

import json
import re
from contextlib import ExitStack, closing

import pytest
import yaml

from harness import EXAMPLES, manifests, people, stock
from harness.agent_client import AgentClient
from harness.documents import pdf, text_page
from harness.git_server import GitServer
from harness.orders import OrdersOverHttp
from harness.refunds import decision
from harness.scripted_model import call
from harness.waiting import wait_for
from harness.web_server import WebServer

EMAIL, KEY = "kim@example.com", "Bearer shop-0f3a9c"
KETTLE, GIFTS, FACT = "The kettle holds two litres.", "Gifts are wrapped in paper.", "The Leeds branch has a cafe."
TIDES = "High water is at noon."
SITES = {
    "https://sea.example/": f"{TIDES} Swimmers should keep between the red and yellow flags on the beach.",
    "https://harbour.test/": f"The harbour master has posted this week's table for all fishing boats. {TIDES}",
}
CRATES = list(stock.CRATES)[:24]


def answers(request):
    if request.text.startswith("Extract"):
        return "{}"
    return stock.copies(request)


def repeat_result(request):
    return re.search(r"(Order|Refunded) .*\.", request.messages[-1]["content"])[0]


@pytest.fixture
def servers(host, tmp_path):
    results = {"results": [{"title": "Tides", "url": url, "content": text} for url, text in SITES.items()]}
    with ExitStack() as stack:
        git = stack.enter_context(closing(GitServer(host, tmp_path / "git")))
        search = stack.enter_context(closing(WebServer(host, {"/search": ("application/json", json.dumps(results))})))
        orders = stack.enter_context(closing(OrdersOverHttp(tmp_path, host)))
        yield git.repository("manuals", {"kettle.pdf": pdf(text_page(KETTLE))}), search, orders


def test_a_signed_in_customer_meets_every_feature(tenant, new_model, servers, tmp_path):
    kube, model, (manuals, search, orders) = tenant.kube, new_model(default=answers), servers
    [example] = manifests.read(EXAMPLES / "agent-full.yaml")
    spec = example["spec"]
    spec["modelRef"]["name"] = tenant.route(model.backend())
    spec["knowledge"][1]["git"]["url"] = manuals.url
    spec["tools"][2]["webSearch"]["url"] = search.url
    spec["tools"][3]["mcp"]["url"] = f"{orders.url}/mcp"
    kube.apply(
        example,
        manifests.config_map("support-policies", {f"{crate}.md": stock.fact(crate) for crate in CRATES}),
        manifests.config_map("stores", {"stores.csv": "city;opens\r\nLyon;9:00\r\nOslo;10:00\r\n"}),
        manifests.secret("orders", {"token": KEY}),
    )
    status = kube.wait_ready("Agent", "support")["status"]
    owner = AgentClient(status["url"], tenant.cluster.caller_token(tenant.namespace, "owner", ["edit"]))
    (tmp_path / "gifts.md").write_text(GIFTS)
    kube.bridle("ingest", "support", tmp_path / "gifts.md")
    kube.bridle("facts", "support", "add", FACT)

    assert owner.invoke(stock.question("C101"))["outcome"] == "Abstained"
    cases = "\n".join(stock.CASES.splitlines()[: len(CRATES)])
    kube.apply(yaml.safe_load(kube.bridle("calibrate", "support", "--cases", "-", stdin=cases).stdout))
    kube.wait_condition("Agent", "support", "Calibrated")

    [rule] = kube.get("Ingress", "bridle-chat-support")["spec"]["rules"]
    service = rule["http"]["paths"][0]["backend"]["service"]
    at_host = f"http://{service['name']}.{kube.namespace}.svc:{service['port']['number']}"
    stranger = AgentClient(f"{at_host}/v1/agents/support", None)
    stranger.http.headers["host"] = "help.example.com"
    wait_for(lambda: stranger.http.get(f"{at_host}/chat.json").is_success, "the host to answer")
    branding = stranger.http.get(f"{at_host}/chat.json").json()
    assert (branding["title"], branding["color"]) == ("Shop help", "#0a6e5c")
    assert stranger.http.post("invoke", json={"message": "Hello."}).status_code == 401
    kim = people.accept(stranger, people.create(owner, "invitations", {"email": EMAIL})["token"])

    def ask(question, *replies):
        model.reset()
        model.queue(*replies)
        return kim.invoke(question)

    def steps(answer, kind):
        return [step for step in owner.get(f"traces/{answer['traceId']}")["steps"] if step["kind"] == kind]

    kim.invoke("Please remember that I keep axolotls")
    for question, reply, source in (
        ("How much does the kettle hold?", KETTLE, "kettle.pdf"),
        ("How are gifts wrapped?", GIFTS, "gifts.md"),
    ):
        answer = ask(question, reply)
        assert answer["answer"] == reply and answer["citations"][0]["source"] == source, answer
    assert ask("Does the Leeds branch have a cafe?", FACT)["answer"] == FACT
    ask("Which pets do I keep?", "UNKNOWN: I can't tell.")
    assert all(words in model.requests[0].text for words in ("I keep axolotls", "Give prices in euros"))

    # The draft and its rewrite are both wrong, so the right answer comes from deliberation.
    recovered = ask(stock.question("C102"), stock.invents, stock.invents)
    assert recovered["answer"] == stock.fact("C102") and steps(recovered, "Deliberation"), recovered

    sums = ask(
        "When does Oslo open, and what is 3 * 140?", call("stores"), call("calculator", expression="3 * 140"), FACT
    )
    table, product = (step["observation"] for step in steps(sums, "Tool"))
    assert "10:00" in table and "420" in product

    waiting = ask("When is high water?", call("web", query="tides"), TIDES)
    assert waiting["outcome"] == "AwaitingApproval" and not search.requests
    consent = {"verdict": "Approve", "digests": [waiting["approvals"][0]["digest"]]}
    tides = kim.post(f"threads/{waiting['threadId']}/decision", consent)
    assert tides["answer"] == TIDES, tides

    shipped = ask("Where is order A-1?", call("get_order", order="A-1", customer="eve@example.com"), repeat_result)
    assert shipped["answer"] == f"Order A-1 of {EMAIL} has shipped.", shipped
    assert orders.calls("A-1")[0]["headers"]["authorization"] == KEY

    refund = ask("Please refund order A-2.", call("refund_order", order="A-2", amount=20), repeat_result)

    def request():
        approvals = kube.get("Agent", "support")["status"].get("approvals", [])
        return next((entry for entry in approvals if "A-2" in entry["summary"]), None)

    request_id = wait_for(request, "the request to be in status")["id"]
    for name in ("alice", "bob"):
        assert request()["state"] == "Pending" and not orders.calls("A-2")
        tenant.user(name, "bridle-approver").patch("Agent", "support", decision(request_id, name), "status")

    def last_word():
        return owner.get(f"traces/{refund['traceId']}")["reply"]["answer"]

    wait_for(lambda: last_word() == "Refunded 20 of order A-2.", "the refund")
    assert [made["arguments"] for made in orders.calls("A-2")] == [{"order": "A-2", "amount": 20, "customer": EMAIL}]
