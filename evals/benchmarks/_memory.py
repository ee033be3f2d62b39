"""A process's memory, as Linux counts it."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Memory:
    """In MiB. `heap` is the part of `resident` that is not mapped from files, and `peak` the most that was resident."""

    resident: float
    heap: float
    peak: float


def memory_of(process_id: int) -> Memory:
    status = Path(f"/proc/{process_id}/status").read_text()
    return Memory(*(int(status.split(field)[1].split()[0]) / 1024 for field in ("VmRSS:", "RssAnon:", "VmHWM:")))
