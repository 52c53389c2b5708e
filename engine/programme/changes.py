"""What an import changed, as lists of patients."""

from enum import StrEnum

import numpy as np

from engine.arrays import Flags, Texts
from engine.programme.register import Register, StandingState
from engine.programme.results import TESTS, ResultLevel
from engine.variables.cohort import Cohort
from engine.variables.words import is_failed_sample


class ImportChange(StrEnum):
    URGENT = "urgent"
    DIABETES_RANGE = "diabetes_range"
    PREDIABETES = "prediabetes"
    IMPROVED = "improved"
    FAILED = "failed"


def changes_between(before: Register, after: Register, sheet: Cohort) -> dict[ImportChange, Texts]:
    """The ids of the patients in each."""
    ids = after.assessment.cohort.text("patient_id")
    places = {each: row for row, each in enumerate(before.assessment.cohort.text("patient_id").tolist())}
    rows = np.array([places.get(each, -1) for each in ids.tolist()], dtype=np.int64)

    def was(values: np.ndarray) -> np.ndarray:
        return np.append(values, np.zeros(1, values.dtype))[rows]

    news, triage = was(before.fingerprints) != after.fingerprints, after.assessment.triage
    prediabetes, failed = StandingState.PREDIABETES, _failed_in(sheet)
    is_clear = (after.results.levels == ResultLevel.CLEAR) & triage.tested & ~triage.prediabetes
    found: dict[ImportChange, Flags] = {
        ImportChange.URGENT: after.urgent & news,
        ImportChange.DIABETES_RANGE: after.alarming & ~after.urgent & ~was(before.alarming),
        ImportChange.PREDIABETES: after.states[prediabetes]
        & ~was(before.states[prediabetes])
        & ~after.alarming,
        ImportChange.IMPROVED: was(before.assessment.prediabetes)
        & is_clear
        & after.assessment.assessed
        & ~after.suspect,
        ImportChange.FAILED: (after.unreadable & news)
        | np.array([each in failed for each in ids.tolist()], bool),
    }
    return {change: ids[flags & ~after.dead] for change, flags in found.items()}


def _failed_in(sheet: Cohort) -> set[str]:
    """A laboratory's word for a failed sample is read as no result, so only the sheet still holds it."""
    ids, found = sheet.text("patient_id"), set()
    for column in (sheet.columns[test] for test in TESTS if test in sheet.columns):
        if column.cells is not None:
            rows = np.flatnonzero(np.isnan(column.values) & (column.cells != ""))
            found |= {ids[row] for row in rows.tolist() if is_failed_sample(column.cells[row])}
    return found
