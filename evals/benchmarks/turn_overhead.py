"""What a turn adds to its model's own time, with local models off: the whole of `invoke`, less a direct call."""

import argparse
import http.client
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import httpx

from evals.benchmarks._figures import record
from harness import Object, manifests, people
from harness.scripted_model import ScriptedModel
from harness.servers import bridle_serve

TARGET_MS = 5
WARM_UP = 50
MESSAGE = "Please write a greeting for a new colleague."


def caller(url: str, token: str | None, body: Object) -> Callable[[], float]:
    """Gives a function that makes one call, on a connection that stays open, and returns its milliseconds."""
    address, payload = httpx.URL(url), json.dumps(body).encode()
    connection = http.client.HTTPConnection(address.host, address.port)
    headers = {"authorization": f"Bearer {token}", "content-type": "application/json"}

    def call() -> float:
        start = time.perf_counter()
        connection.request("POST", address.path, payload, headers)
        reply = connection.getresponse().read()
        elapsed = time.perf_counter() - start
        assert b"Welcome." in reply, reply
        return elapsed * 1000

    return call


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1000)
    turns = parser.parse_args().turns
    limits = {"perUser": {"messagesPerMinute": 1_000_000}, "perAgent": {"tokensPerDay": 1_000_000_000}}
    with closing(ScriptedModel(default="Welcome.")) as model, tempfile.TemporaryDirectory() as scratch:
        agent = manifests.agent("timed", modelRef={"name": "chat"}, chat={"limits": limits})
        path = manifests.write(Path(scratch) / "agent.yaml", manifests.model_route("chat", model.backend()), agent)
        with bridle_serve(path, Path(scratch) / "data") as server:
            user = people.key_holder(server.agent("timed"))
            completion = {"model": "chat", "messages": [{"role": "user", "content": MESSAGE}]}
            callers = [
                caller(f"{model.url}/chat/completions", None, completion),
                caller(f"{server.url}/v1/chat/completions", server.token, completion),
                caller(f"{user.url}/invoke", user.token, {"message": MESSAGE}),
            ]
            # In turn, so that all three meet the same noise.
            rounds = [[call() for call in callers] for _ in range(WARM_UP + turns)][WARM_UP:]
        assert len(model.requests) == len(callers) * (WARM_UP + turns), "a turn is to call its model once"

    direct, gateway, turn = (statistics.median(times) for times in zip(*rounds, strict=True))
    slow = statistics.quantiles((times[-1] for times in rounds), n=100)[94]
    record(f"the model alone, median of {turns:,}", direct, "ms")
    record("through the gateway", gateway, "ms")
    record("a whole turn, with an API key and limits, synced to disk", turn, "ms")
    record("a whole turn, p95", slow, "ms")
    record("what a turn adds", turn - direct, "ms", at_most=TARGET_MS)


if __name__ == "__main__":
    main()
