"""What a benchmark reports."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Timing:
    job: str
    rows: int
    seconds: float
    target: float | None = None
    """The most seconds that it may take."""
    rival: str = ""
    """What a user would pick instead, timed in the same run."""
    rival_seconds: float | None = None
    times_faster: float | None = None
    """The least that it must be faster than the rival."""
    peak_mb: float | None = None
    target_mb: float | None = None


def timed(work: Callable[[], object], repeats: int = 1) -> float:
    """The median wall time of `work`, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times)[len(times) // 2]
