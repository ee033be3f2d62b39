"""Load on a proxy that is pinned to one core, from wrk or from many streams at once."""

import asyncio
import json
import os
import time
from dataclasses import dataclass
from pathlib import Path

from harness import Object
from harness.commands import run

PATH = "/v1/chat/completions"
CONNECTIONS = 32

_WRK_SCRIPT = """
function init(args)
  wrk.method = "POST"
  wrk.body = io.open(args[1]):read("*a")
  wrk.headers["Content-Type"] = "application/json"
  wrk.headers["Authorization"] = "Bearer " .. args[2]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format("[%d, %d, %d, %d, %d]", summary.requests, summary.duration, latency:percentile(50),
    latency:percentile(99), errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
"""


@dataclass(frozen=True)
class Proxy:
    name: str
    port: int
    process_id: int
    token: str = "unused"

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process_id}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True, order=True)
class Throughput:
    per_second: float
    p50_ms: float
    p99_ms: float
    cpu_us: float
    requests: int


@dataclass(frozen=True)
class Streams:
    completed: int
    first_event_p50_ms: float
    first_event_p99_ms: float
    cpu_seconds: float


def chat_request(size: int, stream: bool = False) -> bytes:
    """A request of `size` bytes, with a line break to unescape in every sentence."""
    message: Object = {"role": "user", "content": ""}
    request = {"model": "mock", "messages": [message], "max_tokens": 64, "stream": stream}
    sentence = "How many days of paid leave do full-time staff get in their first year?\n"
    count, rest = divmod(size - len(json.dumps(request)), len(sentence) + 1)
    message["content"] = sentence * count + "." * rest
    return json.dumps(request).encode()


def throughput(proxy: Proxy, size: int, seconds: int, folder: Path) -> Throughput:
    script, body = folder / "wrk.lua", folder / "body.json"
    script.write_text(_WRK_SCRIPT)
    body.write_bytes(chat_request(size))
    url, cpu_before = f"http://127.0.0.1:{proxy.port}{PATH}", proxy.cpu_seconds()
    output = run("wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", script, url, "--", body, proxy.token).stdout
    requests, micros, p50, p99, errors = json.loads(output.splitlines()[-1])
    if errors or not requests:
        raise RuntimeError(f"{proxy.name} failed {errors} requests:\n{output}")
    cpu_us = (proxy.cpu_seconds() - cpu_before) / requests * 1e6
    return Throughput(requests / micros * 1e6, p50 / 1000, p99 / 1000, cpu_us, requests)


def streams(proxy: Proxy, count: int) -> Streams:
    """Starts a stream each millisecond. The mock's streams last long enough for all to be open at once."""
    body = chat_request(1024, stream=True)
    head = (
        f"POST {PATH} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {proxy.token}\r\nconnection: close\r\n"
        f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
    )

    async def first_event_ms(index: int) -> float:
        await asyncio.sleep(index / 1000)
        started = time.perf_counter()
        reader, writer = await asyncio.open_connection("127.0.0.1", proxy.port)
        try:
            writer.write(head.encode() + body)
            await reader.readuntil(b"data:")
            waited = time.perf_counter() - started
            await reader.readuntil(b"[DONE]")
            return waited * 1000
        finally:
            writer.close()

    async def all_streams() -> list[float | BaseException]:
        limited = (asyncio.wait_for(first_event_ms(index), 60) for index in range(count))
        return await asyncio.gather(*limited, return_exceptions=True)

    cpu_before = proxy.cpu_seconds()
    waits = sorted(wait for wait in asyncio.run(all_streams()) if isinstance(wait, float))
    p50, p99 = (waits[int(len(waits) * share)] if waits else float("nan") for share in (0.5, 0.99))
    return Streams(len(waits), p50, p99, proxy.cpu_seconds() - cpu_before)
