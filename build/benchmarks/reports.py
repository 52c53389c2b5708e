"""`glycast report` as a whole process, and the longest that a batch holds up the window."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import date
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from build.benchmarks.commands import ROOT, write_sheet
from build.benchmarks.timing import Timing, timed
from build.made_up import made_up_cohort

BATCH = 500


def timings(rows: int) -> Iterator[Timing]:
    """One report for one row, and otherwise a batch of 500 whatever the size."""
    count = 1 if rows == 1 else BATCH
    with TemporaryDirectory() as name:
        folder = Path(name)
        sheet = write_sheet(folder / "patients.csv", count)
        if count == 1:
            yield Timing("glycast report", 1, timed(lambda: _report(sheet, "one.pdf"), 3), target=1.5)
            return
        yield Timing("glycast report, one file", count, timed(lambda: _report(sheet, "all.pdf")), target=30)
        yield Timing("glycast report, one file each", count, timed(lambda: _report(sheet, "each")), target=30)
        both = timed(lambda: _report(sheet, "both.pdf", "--clinician-page"))
        yield Timing("glycast report, with the clinician's page", count, both, target=30)
        yield Timing(
            "Longest pause of the window in a batch of reports", count, _longest_step(folder), target=0.2
        )


def _report(sheet: Path, output: str, *options: str) -> None:
    arguments = ["report", str(sheet), "-o", str(sheet.parent / output), "--population", "china", *options]
    subprocess.run(
        [sys.executable, "-m", "desktop.cli", *arguments],
        cwd=ROOT,
        env=os.environ | {"GLYCAST_HOME": str(sheet.parent)},
        capture_output=True,
        check=True,
    )


def _longest_step(folder: Path) -> float:
    from desktop.commands.report import start_qt
    from desktop.report.batch import Batch, Patients
    from desktop.report.options import ReportOptions
    from engine.assessment.assessment import assess
    from engine.clinic import Clinic, Population
    from engine.models.shelf import ActiveModels

    start_qt()
    clinic, models = Clinic(population=Population.CHINA), ActiveModels(Population.CHINA)
    patients = Patients(assess(made_up_cohort(BATCH), clinic, models, date.today()), range(BATCH))
    options = ReportOptions(clinic, clinician_page=True)
    # The preview has shown the first report before anyone can press Save.
    list(Batch(patients[:1], options, models).to_one_file(folder / "first.pdf"))
    steps = Batch(patients, options, models).to_one_file(folder / "stepped.pdf")
    times = [time.perf_counter(), *(time.perf_counter() for _ in steps), time.perf_counter()]
    return max(later - earlier for earlier, later in pairwise(times))
