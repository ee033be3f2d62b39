"""Indexing and search at two sizes, beside SQLite's FTS5 and NumPy fused by rank.

The passages are made of invented words with the frequencies of real ones, and name people, so the graph has work.
Embeddings come from a server that costs almost nothing. Bridle's time is that of the HTTP search route, with the call
to that server; the peer runs in this process and is handed the query's vector. The two take turns.
"""

import argparse
import itertools
import random
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evals.benchmarks import DISK
from evals.benchmarks._figures import record
from evals.benchmarks._memory import memory_of
from harness import manifests
from harness.embedding_model import EmbeddingModel, embed
from harness.servers import bridle_serve

PASSAGES_IN_A_FILE = 10
QUERIES = 200
SYLLABLES = ["".join(pair) for pair in itertools.product("bdfgklmnprstvz", "aeiou")]
WORDS = ["".join(parts) for parts in itertools.islice(itertools.product(SYLLABLES, repeat=3), 0, None, 7)]
# Zipf's law, from the rank at which words start to mean something.
WEIGHTS = list(itertools.accumulate(1 / (rank + 20) for rank in range(len(WORDS))))
INDEXING_SECONDS = 3600
TARGET_P95_MS, TARGET_GROWTH = 50, 10


def passage(chance: random.Random) -> str:
    def sentence() -> str:
        return " ".join(chance.choices(WORDS, cum_weights=WEIGHTS, k=16)).capitalize()

    first, second = (" ".join(chance.choices(WORDS[-150:], k=2)).title() for _ in range(2))
    return f"{first} met {second}. " + " ".join(f"{sentence()}." for _ in range(5))


def question(text: str, chance: random.Random) -> str:
    words = text.split()
    return " ".join([*words[:2], *chance.sample(words[5:], 5), chance.choice(WORDS[:500])]).replace(".", "")


class Peer:
    def __init__(self, passages: list[str]) -> None:
        self.database = sqlite3.connect(":memory:")
        self.database.execute("CREATE VIRTUAL TABLE passages USING fts5(text, tokenize=porter)")
        self.database.executemany("INSERT INTO passages (rowid, text) VALUES (?, ?)", enumerate(passages))
        self.vectors = np.array([embed(text) for text in passages], dtype=np.float32)
        self.vectors /= np.linalg.norm(self.vectors, axis=1, keepdims=True)

    def milliseconds(self, query: str) -> float:
        vector, started = embed(query).astype(np.float32), time.perf_counter()
        statement = "SELECT rowid FROM passages WHERE passages MATCH ? ORDER BY rank LIMIT 100"
        by_words = [row for (row,) in self.database.execute(statement, [" OR ".join(query.split())])]
        cosines = self.vectors @ vector
        by_meaning = sorted(np.argpartition(-cosines, 100)[:100].tolist(), key=lambda row: -cosines[row])
        fused: dict[int, float] = {}
        for rank, row in [*enumerate(by_words), *enumerate(by_meaning)]:
            fused[row] = fused.get(row, 0) + 1 / (60 + rank)
        sorted(fused, key=fused.__getitem__)
        return (time.perf_counter() - started) * 1000


@dataclass(frozen=True)
class Result:
    indexing_seconds: float
    p95: float
    memory: float


def measure(chunks: int, scratch: Path, embedder: EmbeddingModel) -> Result:
    chance = random.Random(0)
    passages = [passage(chance) for _ in range(chunks)]
    (scratch / "documents").mkdir(parents=True)
    for start in range(0, chunks, PASSAGES_IN_A_FILE):
        (scratch / "documents" / f"{start}.txt").write_text("\n\n".join(passages[start : start + PASSAGES_IN_A_FILE]))
    agent = manifests.agent(
        "large",
        modelRef={"name": "chat"},
        release={"grounding": "Disabled"},
        retrieval={"embeddingRef": {"name": "embed"}},
        knowledge=[{"name": "documents", "path": "documents"}],
    )
    routes = [("chat", manifests.static_backend("Hello.")), ("embed", embedder.backend())]
    path = manifests.write(scratch / "agent.yaml", agent, *(manifests.model_route(*route) for route in routes))
    peer = Peer(passages)

    started = time.perf_counter()
    with bridle_serve(path, scratch / "data", {"BRIDLE_LOG": "warn"}, INDEXING_SECONDS):
        indexing = time.perf_counter() - started
    started = time.perf_counter()
    with bridle_serve(path, scratch / "data", {"BRIDLE_LOG": "warn"}, INDEXING_SECONDS) as server:
        restart, client, ours, theirs, found = time.perf_counter() - started, server.agent("large"), [], [], 0
        if client.get("knowledge")["chunks"] != chunks:
            raise RuntimeError(f"the index doesn't hold {chunks} chunks")
        for text in chance.sample(passages, QUERIES):
            query, started = question(text, chance), time.perf_counter()
            hits = client.search(query, 10)
            ours.append((time.perf_counter() - started) * 1000)
            theirs.append(peer.milliseconds(query))
            found += any(hit["text"] == text for hit in hits)
        memory = memory_of(server.process.pid).resident
    if found < 0.9 * QUERIES:
        raise RuntimeError(f"only {found} of {QUERIES} searches found the passage that the query was taken from")
    p95, peer_p95 = (statistics.quantiles(times, n=20)[-1] for times in (ours, theirs))
    record(f"{chunks:,} chunks: indexing", indexing, "s")
    record(f"{chunks:,} chunks: a restart", restart, "s")
    record(f"{chunks:,} chunks: resident memory", memory, "MiB")
    record(f"{chunks:,} chunks: search p50", statistics.median(ours), "ms")
    record(f"{chunks:,} chunks: search p95", p95, "ms", at_most=TARGET_P95_MS)
    record(f"{chunks:,} chunks: the peer's p95", peer_p95, "ms")
    return Result(indexing, p95, memory)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chunks", type=int, default=100_000, help="the larger size, from 2000")
    chunks = parser.parse_args().chunks
    with tempfile.TemporaryDirectory(dir=DISK) as folder, closing(EmbeddingModel()) as embedder:
        small, large = (measure(size, Path(folder) / str(size), embedder) for size in (chunks // 10, chunks))
    indexing = large.indexing_seconds / small.indexing_seconds
    record("ten times the documents: indexing", indexing, "times", at_most=TARGET_GROWTH)
    record("ten times the documents: search p95", large.p95 / small.p95, "times", at_most=TARGET_GROWTH)
    record("ten times the documents: memory", large.memory / small.memory, "times", at_most=TARGET_GROWTH)


if __name__ == "__main__":
    main()
