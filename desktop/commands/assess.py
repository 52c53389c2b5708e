"""`glycast assess`: a sheet of patients in, a sheet of results out."""

from pathlib import Path

import numpy as np

from desktop.commands.inputs import CommandInput
from desktop.commands.messages import tell
from engine.assessment.assessment import Assessment
from engine.assessment.codes import Status
from engine.sheets.write.export import check_destination, export
from engine.sheets.write.legend import population
from engine.sheets.write.results import results_table
from engine.text.messages import Message, message


def run(job: CommandInput, output: Path, *, per_patient: bool = False) -> None:
    check_destination(output)
    assessment = job.assessed(per_patient=per_patient)
    # A script finds the same columns, whatever is chosen in Settings.
    export(results_table(assessment, in_clinic_units=False), output)
    tell(message("command.population", population=population(assessment)))
    tell(wrote_rows(assessment, output))


def wrote_rows(assessment: Assessment, output: Path) -> Message:
    counts = np.bincount(assessment.statuses, minlength=len(Status))
    statuses = ", ".join(f"{count:,} {status}" for status, count in zip(Status, counts, strict=True) if count)
    return message("command.wrote_rows", count=len(assessment), path=str(output), statuses=statuses or "-")
