"""What the dialog shows about a sheet. It is worked out off the window's thread."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from engine.assessment.codes import Status
from engine.assessment.rules.guideline_files import guideline_named
from engine.assessment.rules.history import History
from engine.assessment.rules.triage import Triage
from engine.sheets.importing import Imported
from engine.text.messages import Message

MOST_PROBLEMS = 500


@dataclass(frozen=True)
class FlaggedCell:
    row: int
    """The patient's position in the cohort."""
    header: str
    cell: str
    words: Message


@dataclass(frozen=True)
class SheetReview:
    imported: Imported
    counts: dict[Status, int]
    problems: tuple[FlaggedCell, ...]
    """The first of them, by row."""
    problem_count: int


def review_of(imported: Imported, guideline: str, today: date) -> SheetReview:
    cohort = imported.cohort
    triage = Triage(cohort, guideline_named(guideline), today, History.none(len(cohort)))
    statuses = np.bincount(triage.ruling().statuses, minlength=len(Status))
    problems = [
        FlaggedCell(
            row, each.column.header or each.column.variable.label, each.column.said(row), each.words(row)
        )
        for each in triage.problems
        for row in np.flatnonzero(each.rows)[:MOST_PROBLEMS].tolist()
    ]
    return SheetReview(
        imported,
        {status: int(statuses[status.code]) for status in Status},
        tuple(sorted(problems, key=lambda problem: problem.row)[:MOST_PROBLEMS]),
        sum(int(np.count_nonzero(each.rows)) for each in triage.problems),
    )
