"""What the dialog shows about a sheet. It is worked out off the window's thread."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from engine.assessment.codes import Status
from engine.assessment.rules.triage import History, Triage
from engine.sheets.importing import Imported
from engine.variables.catalogue import CATALOGUE
from engine.variables.cohort import Fault

MOST_PROBLEMS = 500


@dataclass(frozen=True)
class FlaggedCell:
    row: int
    """The patient's position in the cohort."""
    header: str
    cell: str = ""
    fault: Fault = Fault.NONE
    """NONE where the cell is sound, but missing or unexplained."""


@dataclass(frozen=True)
class SheetReview:
    imported: Imported
    counts: dict[Status, int]
    problems: tuple[FlaggedCell, ...]
    """The first of them, by row."""
    problem_count: int


def review_of(imported: Imported, guideline: str, today: date) -> SheetReview:
    cohort = imported.cohort
    triage = Triage(cohort, guideline, today, History.none(len(cohort)))
    statuses = np.bincount(triage.ruling().statuses, minlength=len(Status))
    flagged = [(column, column.faults != Fault.NONE) for column in cohort.columns.values()]
    flagged += [(cohort.column(CATALOGUE[name]), rows) for name, rows in triage.missing.items()]
    flagged.append((cohort.column(CATALOGUE["glucose_lowering_medication"]), triage.unexplained_medicine))
    problems = [
        FlaggedCell(
            int(row), column.header or column.variable.label, column.said(row), Fault(column.faults[row])
        )
        for column, rows in flagged
        for row in np.flatnonzero(rows)[:MOST_PROBLEMS]
    ]
    return SheetReview(
        imported,
        {status: int(statuses[status.code]) for status in Status},
        tuple(sorted(problems, key=lambda problem: problem.row)[:MOST_PROBLEMS]),
        sum(int(np.count_nonzero(rows)) for _, rows in flagged),
    )
