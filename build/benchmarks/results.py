"""The latest figures of each area and size, kept so that one can be measured again without the others."""

import os
import platform
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from build.benchmarks.timing import Timing

KEPT = Path(__file__).with_name("results.json")


@dataclass(frozen=True)
class Measured:
    area: str
    size: int
    day: date
    machine: str
    timings: tuple[Timing, ...]
    failed: bool = False


def take_timings(area: str, size: int) -> tuple[Timing, ...]:
    """Call it in a fresh process, which it sets up as a user's would be."""
    for name in [name for name in os.environ if name.endswith("_NUM_THREADS")]:
        del os.environ[name]
    # It sets the threads of numpy and the boosters, and so must come before them, as in the application.
    import_module("engine")
    with TemporaryDirectory() as home:
        os.environ.update(GLYCAST_HOME=home, QT_QPA_PLATFORM="offscreen")
        return tuple(map(_plain, import_module(f"build.benchmarks.{area}").timings(size)))


def _plain(timing: Timing) -> Timing:
    peak_mb = timing.peak_mb or getattr(timing.seconds, "peak_mb", None)
    return replace(
        timing,
        seconds=round(float(timing.seconds), 6),
        rival_seconds=timing.rival_seconds and round(float(timing.rival_seconds), 6),
        peak_mb=peak_mb and round(peak_mb),
    )


def machine() -> str:
    described = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0]
    processor = " ".join(described.strip("\t :").split()) or platform.machine()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9
    cores = len(os.sched_getaffinity(0))
    return f"{processor}, {cores} cores, {memory:.0f} GB, Linux, Python {platform.python_version()}"


def timings_of(kept: Iterable[Measured], area: str) -> list[Timing]:
    own = sorted((each for each in kept if each.area == area), key=lambda each: each.size)
    return [timing for each in own for timing in each.timings]


def load() -> list[Measured]:
    return msgspec.json.decode(KEPT.read_bytes(), type=list[Measured]) if KEPT.exists() else []


def save(kept: Iterable[Measured]) -> None:
    lines = (msgspec.json.encode(each) for each in sorted(kept, key=lambda each: (each.area, each.size)))
    KEPT.write_bytes(b"[\n" + b",\n".join(lines) + b"\n]\n")
