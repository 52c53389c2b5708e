"""The frozen build under `dist`, timed from outside. Without one, nothing is measured."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from build.benchmarks.commands import assessing
from build.benchmarks.reports import one_report
from build.benchmarks.sheets import write_sheet
from build.benchmarks.timing import Timing, peak_mb_of
from build.bundle import WINDOWED, Edition, program
from build.bundle.display import TOOLS, Display, virtual_display
from engine.clinic import Clinic, save_clinic

SIZES = (1, 1_000, 100_000, 1_000_000)
_STARTS = 3
_SETTLING_SECONDS = 2


def timings(rows: int) -> Iterator[Timing]:
    glycast = program(Edition().folder)
    if not glycast.exists():
        print("There is no frozen build. Make one with: python -m build.bundle", file=sys.stderr)
        return
    with TemporaryDirectory() as folder:
        sheet = write_sheet(Path(folder) / "patients.csv", rows)
        yield assessing([glycast], sheet, rows, "CSV")
        if rows > 1:
            return
        yield one_report([glycast], sheet)
    if not all(map(shutil.which, TOOLS)):
        print(f"Timing its window needs {' and '.join(TOOLS)}.", file=sys.stderr)
        return
    save_clinic(Clinic(population="china"))
    with virtual_display() as display:
        seconds, idle_mb = sorted(_start(display) for _ in range(_STARTS))[_STARTS // 2]
    yield Timing(
        "Start to a window on a real X server; then idle", 1, seconds, 1.0, peak_mb=idle_mb, target_mb=300
    )


def _start(display: Display) -> tuple[float, float]:
    environment = os.environ | {"DISPLAY": display.name, "QT_QPA_PLATFORM": "xcb"}
    start = time.perf_counter()
    with subprocess.Popen([program(Edition().folder, WINDOWED)], env=environment) as process:
        try:
            display.window_of(process)
            seconds = time.perf_counter() - start
            time.sleep(_SETTLING_SECONDS)
            return seconds, peak_mb_of(process.pid)
        finally:
            process.kill()
