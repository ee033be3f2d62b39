"""The four local models beside PyTorch: whether their outputs match, and which is faster.

Both sides read the same files and the same texts, cut from this repository's docs, and both tokenise. Bridle's time
includes HTTP. PyTorch gets the best of several batch sizes. It is installed from conda-forge, into PYTORCH_DIR.
"""

import argparse
import ctypes
import json
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from evals.benchmarks import BINARIES
from evals.benchmarks._figures import record
from harness import REPOSITORY
from harness.agent_client import http_client
from harness.commands import run
from harness.servers import LocalServer, bridle_models

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
PYTORCH_DIR = Path(os.environ.get("PYTORCH_DIR", CACHE / "bridle" / "pytorch"))
BATCH_SIZES = (1, 8, 32)
QUESTION = "What happens when the model is not ready?"
# In the units of each output: a unit vector's parts, a logit, a probability, and a sum of four logits.
TOLERANCES = {"embedder": 1e-3, "reranker": 2e-2, "verifier": 1e-2, "reader": 1e-1, "rereader": 1e-1, "examiner": 1e-2}
PATHS = {"verifier": "/v1/entail", "examiner": "/v1/examine", "reader": "/v1/read", "rereader": "/v1/reread"}

Inputs = list[list[str]]


@dataclass(frozen=True)
class Run:
    outputs: list[list[float]]
    seconds: float
    cpu: float


def workloads(scale: float) -> Iterator[tuple[str, str, Inputs]]:
    pages = (page.read_text(encoding="utf-8") for page in sorted((REPOSITORY / "docs").glob("*.md")))
    words = [word for page in pages for word in re.findall(r"\b[A-Za-z]+\b[,.]?", page)]
    chance = random.Random(0)

    def texts(count: int, shortest: int, longest: int) -> list[str]:
        starts = chance.sample(range(len(words) - longest), max(1, round(count * scale)))
        return [" ".join(words[start : start + chance.randint(shortest, longest)]) for start in starts]

    yield "embedder", "passages", [[text] for text in texts(64, 80, 240)]
    yield "embedder", "one query", [[QUESTION]]
    yield "reranker", "passages", [[QUESTION, text] for text in texts(32, 80, 240)]
    yield "reader", "passages", [[QUESTION, text] for text in texts(12, 80, 200)]
    yield "verifier", "sentences", [[text, " ".join(text.split()[5:20])] for text in texts(24, 25, 50)]
    yield "verifier", "extracts", [[text, " ".join(text.split()[50:70])] for text in texts(6, 200, 300)]
    yield "rereader", "passages", [[QUESTION, text] for text in texts(8, 80, 200)]
    yield "examiner", "sentences", [[text, " ".join(text.split()[5:20])] for text in texts(16, 25, 50)]


def call_bridle(http: httpx.Client, model: str, inputs: Inputs) -> list[list[float]]:
    if model == "embedder":
        reply = http.post("/v1/embed", json={"texts": [text for (text,) in inputs]})
        return list(reply.raise_for_status().json()["vectors"])
    if model == "reranker":
        reply = http.post("/v1/rerank", json={"query": QUESTION, "passages": [text for _, text in inputs]})
        return [[score] for score in reply.raise_for_status().json()["scores"]]
    if model in ("verifier", "examiner"):
        reply = http.post(PATHS[model], json={"pairs": [{"premise": a, "hypothesis": b} for a, b in inputs]})
        return [[one["entailment"]] for one in reply.raise_for_status().json()["inferences"]]
    replies = [http.post(PATHS[model], json={"question": question, "passage": text}) for question, text in inputs]
    return [[reply.raise_for_status().json()["span"]["margin"]] for reply in replies]


def cpu_seconds(pid: int) -> float:
    """/proc counts in ticks, which are longer than one query takes."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def run_bridle(server: LocalServer, model: str, inputs: Inputs) -> Run:
    with http_client(server.url, server.token) as http:
        cpu_started, started = cpu_seconds(server.process.pid), time.perf_counter()
        outputs = call_bridle(http, model, inputs)
        return Run(outputs, time.perf_counter() - started, cpu_seconds(server.process.pid) - cpu_started)


@contextmanager
def pytorch(env: dict[str, str]) -> Iterator["subprocess.Popen[str]"]:
    if not (PYTORCH_DIR / "bin" / "transformers").exists():
        print(f"installing PyTorch in {PYTORCH_DIR}", file=sys.stderr)
        packages = ["python=3.12", "pytorch-cpu", "transformers>=5"]
        run("micromamba", "create", "-y", "-q", "-p", PYTORCH_DIR, "-c", "conda-forge", *packages, timeout=1800)
    command = [str(PYTORCH_DIR / "bin" / "python"), "-I", str(Path(__file__).with_name("_pytorch_peer.py"))]
    quiet = {**os.environ, **env, "TRANSFORMERS_VERBOSITY": "error", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=quiet) as peer:
        yield peer


def run_pytorch(peer: "subprocess.Popen[str]", model: str, folder: str, inputs: Inputs, batch: int) -> Run:
    assert peer.stdin and peer.stdout
    print(json.dumps({"model": model, "folder": folder, "inputs": inputs, "batch": batch}), file=peer.stdin, flush=True)
    return Run(**json.loads(peer.stdout.readline()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the share of the inputs to run, up to 1")
    parser.add_argument("--threads", type=int, help="for each side [default: all cores]")
    options = parser.parse_args()
    env = dict.fromkeys(["RAYON_NUM_THREADS", "OMP_NUM_THREADS"], str(options.threads)) if options.threads else {}
    pulled = json.loads(run(BINARIES / "bridle", "models", "pull", "-o", "json", timeout=3600).stdout)["models"]
    folders = {one["model"]: one["folder"] for one in pulled}

    with bridle_models(BINARIES / "bridle", env) as server, pytorch(env) as peer:
        for model, label, inputs in workloads(min(options.scale, 1)):
            run_bridle(server, model, inputs[:1])
            run_pytorch(peer, model, folders[model], inputs[:1], 1)
            ours, theirs = [], []
            for batch in BATCH_SIZES:
                ours.append(run_bridle(server, model, inputs))
                theirs.append(run_pytorch(peer, model, folders[model], inputs, batch))
            rows = zip(ours[0].outputs, theirs[0].outputs, strict=True)
            difference = max(abs(a - b) for row in rows for a, b in zip(*row, strict=True))
            rate, peers_rate = (len(inputs) / min(one.seconds for one in side) for side in (ours, theirs))
            by_cpu = min(one.cpu for one in theirs) / min(one.cpu for one in ours)
            name = f"{model}, {label}"
            record(name, rate, "inputs a second")
            record(f"{name}: speed, to PyTorch's", rate / peers_rate, "times", at_least=1)
            record(f"{name}: the same by CPU time", by_cpu, "times")
            record(f"{name}: largest difference", difference, at_most=TOLERANCES[model])


if __name__ == "__main__":
    main()
