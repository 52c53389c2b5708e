"""`glycast assess`: a sheet of patients in, a sheet of results out."""

from pathlib import Path

import numpy as np

from desktop.commands.job import Job
from desktop.commands.messages import tell
from engine.assessment.assessment import assess
from engine.assessment.codes import Status
from engine.records.subjects import count_subject
from engine.sheets.export import check_destination, export
from engine.sheets.results import results_table
from engine.sheets.results_legend import population


def run(job: Job, output: Path) -> None:
    check_destination(output)
    cohort = job.patients()
    check_destination(output, len(cohort))
    assessment = assess(cohort, job.clinic, job.models, job.today)
    export(results_table(assessment), output)

    counts = np.bincount(assessment.statuses, minlength=len(Status))
    statuses = ", ".join(f"{count:,} {status}" for status, count in zip(Status, counts, strict=True) if count)
    tell(f"Population: {population(assessment)}")
    tell(f"Wrote {count_subject(len(cohort), 'row')} to {output}: {statuses}.")
