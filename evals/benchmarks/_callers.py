"""Many callers of `bridle serve` at once, in bare HTTP, as a client library would cost more than the server."""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime

from harness import Object
from harness.servers import LocalServer

PATIENCE_SECONDS = 600


@dataclass(frozen=True)
class _Connection:
    server: LocalServer
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def call(self, method: str, path: str, body: str = "") -> Object:
        self.writer.write(
            f"{method} {path} HTTP/1.1\r\nhost: {self.server.url.removeprefix('http://')}\r\n"
            f"authorization: Bearer {self.server.token}\r\ncontent-type: application/json\r\n"
            f"content-length: {len(body)}\r\n\r\n{body}".encode("ascii")
        )
        head = (await self.reader.readuntil(b"\r\n\r\n")).lower()
        reply = await self.reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        if not head.startswith(b"http/1.1 2"):
            raise RuntimeError(f"{method} {path} was refused: {reply!r}")
        return dict(json.loads(reply))


@asynccontextmanager
async def _connect(server: LocalServer) -> AsyncIterator[_Connection]:
    reader, writer = await asyncio.open_connection(*server.url.removeprefix("http://").split(":"))
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            yield _Connection(server, reader, writer)
    finally:
        writer.close()


def post_all(servers: Sequence[LocalServer], path: str, body: Object, callers: int, each: int) -> list[Object]:
    """Each caller keeps to one server, and posts one request after another. The replies come oldest first."""
    text = json.dumps(body)
    replies: list[Object] = []

    async def post_each(server: LocalServer) -> None:
        async with _connect(server) as connection:
            for _ in range(each):
                replies.append(await connection.call("POST", path, text))

    async def together() -> None:
        await asyncio.gather(*(post_each(servers[at % len(servers)]) for at in range(callers)))

    asyncio.run(together())
    return replies


def last_finish(server: LocalServer, runs: list[Object]) -> float:
    """Waits until all have succeeded, and returns the time, as `time.time` counts it, at which the last did."""

    async def finish_times() -> list[float]:
        times = []
        async with _connect(server) as connection:
            # The newest first, so that waiting puts no load on the server.
            for name in (run["name"] for run in reversed(runs)):
                while not (run := await connection.call("GET", f"/v1/runs/{name}")).get("finishedAt"):
                    await asyncio.sleep(0.5)
                if run["phase"] != "Succeeded":
                    raise RuntimeError(f"{name} is {run['phase']}: {run.get('message')}")
                times.append(datetime.fromisoformat(run["finishedAt"]).timestamp())
        return times

    return max(asyncio.run(finish_times()))
