"""`glycast report`: each patient's report, as one PDF or a folder of them."""

import sys
from contextlib import closing
from pathlib import Path

from PySide6.QtWidgets import QApplication

from desktop.commands.inputs import CommandInput
from desktop.commands.messages import tell
from desktop.report.batch import Batch, Patients
from desktop.report.options import ReportOptions
from engine.errors import GlycastError
from engine.records.vault.audit_references import count_of
from engine.sheets.read.files import SUFFIXES

_TELL_EVERY = 500


def run(job: CommandInput, output: Path, *, clinician_page: bool) -> None:
    suffix = "" if output.is_dir() else output.suffix.lower()
    if suffix in SUFFIXES or (suffix != ".pdf" and output.is_file()):
        raise GlycastError(f"Reports cannot be written to {output}. Give a name ending in .pdf, or a folder.")
    assessment = job.assessed()
    start_qt()
    patients = Patients(assessment, range(len(assessment)))
    batch = Batch(patients, ReportOptions(job.clinic, clinician_page), job.models)
    with closing(batch.to_one_file(output) if suffix == ".pdf" else batch.to_folder(output)) as steps:
        for share in filter(None, steps):
            if share < 1 and not (done := round(share * len(patients))) % _TELL_EVERY:
                tell(f"{done:,} of {len(patients):,}")
    if batch.lacks_font:
        tell("Some letters of a name print as boxes. Install a font for them, such as Noto Sans.")
    tell(f"Wrote {count_of(len(patients), 'report')} to {output}.")


def start_qt() -> None:
    # Windows and macOS need no display, and only their own platform finds their fonts.
    platform = [] if sys.platform in ("win32", "darwin") else ["-platform", "offscreen"]
    if QApplication.instance() is None:
        QApplication(["glycast", *platform])
