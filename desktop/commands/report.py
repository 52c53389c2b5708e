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
from engine.sheets.read.files import SUFFIXES
from engine.text.messages import message

_TELL_EVERY = 500


def run(job: CommandInput, output: Path, *, clinician_page: bool, per_patient: bool = False) -> None:
    suffix = "" if output.is_dir() else output.suffix.lower()
    if suffix in SUFFIXES or (suffix != ".pdf" and output.is_file()):
        raise GlycastError("destination.not_for_reports", path=str(output))
    assessment = job.assessed(per_patient=per_patient)
    start_qt()
    patients = Patients(assessment, range(len(assessment)))
    batch = Batch(patients, ReportOptions(job.clinic, clinician_page), job.models)
    with closing(batch.to_one_file(output) if suffix == ".pdf" else batch.to_folder(output)) as steps:
        for share in filter(None, steps):
            if share < 1 and not (done := round(share * len(patients))) % _TELL_EVERY:
                tell(message("command.reports_done", done=done, total=len(patients)))
    if batch.lacks_font:
        tell(message("command.lacks_font"))
    tell(message("command.wrote_reports", count=len(patients), path=str(output)))


def start_qt() -> None:
    # Windows and macOS need no display, and only their own platform finds their fonts.
    platform = [] if sys.platform in ("win32", "darwin") else ["-platform", "offscreen"]
    if QApplication.instance() is None:
        QApplication(["glycast", *platform])
