"""The window as a whole process: its start, a keystroke, its memory and its longest pauses."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import msgspec

from build.benchmarks.sheets import write_sheet
from build.benchmarks.timing import LONGEST_PAUSE, ROOT, Timing
from engine.clinic import Clinic, Population

SIZES = (1, 1_000, 100_000)
_STARTS = 3
_TYPING = (
    ("window", "start to a usable window", 1.0),
    ("answer", "start to the first answer", 1.5),
    ("keystroke", "a keystroke to the redrawn risk, curve and reasons (95th percentile)", 0.05),
    ("loading", "longest pause while the models load", LONGEST_PAUSE),
    ("tabs", "longest pause in first opening a patient's tabs", LONGEST_PAUSE),
    ("preview", "longest pause in first opening the print preview", LONGEST_PAUSE),
    ("screens", "longest pause in first opening each screen", LONGEST_PAUSE),
)


def timings(rows: int) -> Iterator[Timing]:
    with TemporaryDirectory() as name:
        home = Path(name)
        (home / "settings.json").write_bytes(msgspec.json.encode(Clinic(population=Population.CHINA)))
        if rows > 1:
            found = _probe(home, write_sheet(home / "patients.csv", rows))
            yield Timing("Window: a CSV to the ranked worklist", rows, found["import"])
            yield Timing("Window: longest pause in that", rows, found["pause"], LONGEST_PAUSE)
            return
        runs = [_probe(home) for _ in range(_STARTS)]
        for key, job, target in _TYPING:
            idle = key == "answer"
            yield Timing(
                f"Window: {job}",
                rows,
                median(run[key] for run in runs),
                target,
                peak_mb=runs[0].get("megabytes") if idle else None,
                target_mb=300 if idle else None,
            )


def _probe(home: Path, *sheet: Path) -> dict[str, float]:
    printed = subprocess.check_output(
        [sys.executable, "-m", "build.window_probe", str(time.time()), *sheet],
        cwd=ROOT,
        env={"QT_QPA_PLATFORM": "offscreen", **os.environ, "GLYCAST_HOME": str(home)},
        stderr=subprocess.DEVNULL,
        timeout=300,
    )
    found: dict[str, float] = json.loads(printed)
    return found
