"""What the chat page and the owner's panel do over HTTP."""

import json
from contextlib import closing

import pytest

from harness import manifests, people, servers
from harness.agent_client import http_client
from harness.obedient_model import obey, run_tool
from harness.scripted_model import ScriptedModel
from harness.web_server import WebServer

SITE = "https://www.example.com"
TITLE = "</title><script>alert(1)</script>"
REQUESTER = {"by": "Requester"}


@pytest.fixture(scope="module")
def site():
    with closing(WebServer("127.0.0.1", {"/search": ("application/json", '{"results": []}')})) as site:
        yield site


@pytest.fixture(scope="module")
def server(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat")
    tools = [
        {"name": "web", "webSearch": {"provider": "SearXNG", "url": site.url}, "approval": REQUESTER},
        {"name": "refund", "http": {"method": "POST", "url": f"{site.url}/refund"}, "approval": REQUESTER},
        {"name": "orders", "http": {"url": f"{site.url}/orders/${{user.email}}"}},
    ]
    chat = {"host": "shop.example.com", "title": TITLE, "access": "Public", "registration": True}
    with closing(ScriptedModel(default=obey)) as model:
        path = manifests.write(
            folder / "all.yaml",
            manifests.model_route("chat", model.backend()),
            manifests.agent("shop", modelRef={"name": "chat"}, tools=tools, chat=chat | {"allowedOrigins": [SITE]}),
            manifests.agent("bank", modelRef={"name": "chat"}),
        )
        with servers.bridle_serve(path, folder / "data") as server:
            yield server


@pytest.fixture
def shop(server):
    return server.agent("shop")


def decide(user, asked, verdict="Approve", **fields):
    body = {"verdict": verdict, "digests": [it["digest"] for it in asked["approvals"]], **fields}
    return user.http.post(f"threads/{asked['threadId']}/decision", json=body)


def test_a_visitor_approves_a_web_search_and_nothing_else(shop, site):
    visitor = people.visitor(shop)
    asked = visitor.invoke(run_tool("web", query="tides"))
    assert "tides" in asked["answer"] and "://" not in str(asked), "the tool's address is not a visitor's to see"
    assert decide(visitor, asked).json()["outcome"] == "Answered"
    refund = visitor.invoke(run_tool("refund"))
    visitor.invoke("approve", refund["threadId"])
    assert "signed in" in refund["answer"]
    assert (len(site.received("/search")), site.received("/refund")) == (1, [])


def test_a_decision_covers_only_what_was_shown_and_counts_once(shop, site):
    member = people.key_holder(shop)
    asked, before = member.invoke(run_tool("refund")), len(site.requests)
    assert decide(member, asked, digests=["0" * 64]).status_code == 409
    assert "too dear" in decide(member, asked, "Reject", reason="too dear").json()["answer"]
    assert (decide(member, asked).status_code, len(site.requests)) == (409, before)


def test_a_tool_gets_an_invited_address_but_not_a_registered_one(shop, site):
    session = people.as_holder(shop, None).post("auth/register", {"email": "ceo@example.com", "password": "0" * 10})
    for user in people.as_holder(shop, session["token"]), people.invited(shop, "ada@example.com"):
        user.invoke(run_tool("orders"))
    assert [request.path for request in site.received("/orders")] == ["/orders/ada%40example.com"]


def test_an_owner_sees_conversations_ratings_and_spend_and_removes_a_user(server):
    owner = people.invited(server.agent("bank"), "owner@example.com", "Owner")
    member = people.invited(owner, "bob@example.com")
    kept, deleted = (member.invoke(f"Hello {number}.") for number in "12")
    assert member.http.put(f"traces/{kept['traceId']}/rating", json={"rating": "Down"}).status_code == 204
    assert member.http.delete(f"threads/{deleted['threadId']}").status_code == 204

    [seen] = owner.get("conversations")["conversations"]
    assert (seen["label"], seen["turns"], seen["down"]) == ("bob@example.com", 1, 1)
    assert owner.get(f"conversations/{seen['threadId']}")["turns"][0]["rating"] == "Down"
    [spender] = owner.get("spend")["users"]
    assert (spender["label"], spender["messages"], spender["tokens"]) == ("bob@example.com", 2, 30)

    bob, own = (user["id"] for user in owner.get("users")["users"])
    assert [owner.http.delete(f"users/{user}").status_code for user in (own, bob)] == [409, 204]
    assert (member.http.get("me").status_code, owner.get("conversations")["conversations"]) == (401, [])
    assert owner.http.post("purge", json={"confirm": "bank"}).status_code == 403


def test_signing_out_ends_only_that_sign_in(shop):
    first = people.invited(shop, "cy@example.com")
    session = people.as_holder(shop, None).post(
        "auth/sign-in", {"email": "Cy@example.com ", "password": people.PASSWORD}
    )
    assert first.http.post("auth/sign-out").status_code == 204
    assert [user.http.get("me").status_code for user in (first, people.as_holder(shop, session["token"]))] == [401, 200]


def test_only_allowed_origins_may_frame_the_page_or_call_from_a_browser(server):
    http = http_client(server.url)
    pages = [http.get(f"/chat/{name}/") for name in ("shop", "bank")]
    assert [page.headers["content-security-policy"].rpartition("frame-ancestors ")[2] for page in pages] == [
        SITE,
        "'none'",
    ]
    assert "alert(1)" not in pages[0].text and http.get("/chat/shop/chat.json").json()["title"] == TITLE
    asked = [("shop", SITE), ("shop", f"{SITE}.example.org"), ("bank", SITE)]
    replies = [http.options(f"/v1/agents/{name}/invoke", headers={"origin": origin}) for name, origin in asked]
    assert [reply.headers.get("access-control-allow-origin") for reply in replies] == [SITE, None, None]


def test_capabilities_name_what_the_caller_may_use_and_no_address(server, shop, site):
    def listed(token, **headers):
        reply = http_client(server.url, token).get("/v1/capabilities", headers=headers)
        assert site.url not in reply.text
        return {agent["name"]: agent["verbs"] for agent in reply.json()["agents"]}

    assert list(listed(server.token)) == ["bank", "shop"]
    assert listed(people.key_holder(shop).token) == {"shop": ["invoke"]}
    assert listed(server.token, host="Shop.example.com:443") == {"shop": ["invoke", "get", "update"]}


def test_a_citation_opens_its_passage(serve, model):
    quote, rest = "Full-time staff get 25 days of paid leave a year.", "Up to 5 unused days carry over."
    model.default = f"{quote} [1]"
    spec = {
        "modelRef": {"name": "chat"},
        "knowledge": manifests.knowledge("docs"),
        "release": {"grounding": "Disabled"},
    }
    documents = manifests.config_map("docs", {"leave.md": f"{quote} {rest}"})
    agent = serve(manifests.model_route("chat", model.backend()), documents, manifests.agent("hr", **spec)).agent("hr")
    trace = agent.invoke("How many days of paid leave do staff get?")["traceId"]
    passage = agent.get(f"traces/{trace}/citations/0")
    assert (passage["source"], passage["quote"]) == ("leave.md", quote) and rest in passage["text"]


def test_limits_hold_for_new_visitors_other_agents_and_after_a_restart(serve, model):
    model.default = obey
    chat = {"access": "Public", "limits": {"public": {"tokensPerDay": 30}, "perAgent": {"messagesPerDay": 3}}}
    objects = [
        manifests.model_route("chat", model.backend()),
        manifests.agent("shop", modelRef={"name": "chat"}, chat=chat),
        manifests.agent("front", modelRef={"name": "chat"}, tools=[{"name": "shop", "agent": {"name": "shop"}}]),
    ]
    server = serve(*objects)
    for visitor in (people.visitor(server.agent("shop")) for _ in "12"):
        assert visitor.http.delete(f"threads/{visitor.invoke('Hello there.')['threadId']}").status_code == 204
    server.process.terminate()
    server.process.wait()

    server = serve(*objects)
    refused = people.visitor(server.agent("shop")).http.post("stream", json={"message": "Hello there."})
    assert (refused.status_code, refused.json()["error"]["code"]) == (429, "limited")
    assert "30 tokens a day" in refused.text and int(refused.headers["retry-after"]) > 0
    server.agent("shop").invoke("Hello there.")
    assert "3 messages a day" in server.agent("front").invoke(run_tool("shop", message="Hello there."))["answer"]


def test_the_commands_manage_users_and_then_export_and_purge_one_agent(serve, bridle, tmp_path):
    route = manifests.model_route("chat", manifests.static_backend("Hello."))
    server = serve(route, *(manifests.agent(name, modelRef={"name": "chat"}) for name in ("leaving", "staying")))
    for name in ("leaving", "staying"):
        people.invited(server.agent(name), f"ada@{name}.example").invoke(f"Greetings from quokka-{name}.")
    server.process.terminate()
    server.process.wait()

    def command(name, *arguments, **options):
        return bridle(name, "leaving", "-f", "manifests.yaml", "--data", "data", *arguments, **options)

    assert command("invitations", "create", "bob@leaving.example").stdout.startswith("/chat/leaving/#invitation=")
    key = command("keys", "create", "ci").stdout.strip()
    assert "Disabled" in command("users", "disable", "ada@leaving.example").stdout
    command("export", "all.jsonl")
    exported = (tmp_path / "all.jsonl").read_text()
    assert {json.loads(line).get("table") for line in exported.splitlines()} >= {"accounts", "api_keys", "turns"}
    assert "quokka-leaving" in exported and not any(text in exported for text in ("staying", "argon2", key))

    assert command("purge", "--confirm", "staying", check=False).returncode == 1
    command("purge", "--confirm", "leaving")
    on_disk = b"".join(path.read_bytes() for path in (tmp_path / "data").rglob("*") if path.is_file())
    assert b"quokka-staying" in on_disk and b"quokka-leaving" not in on_disk and b"leaving.example" not in on_disk
