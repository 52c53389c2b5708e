"""What an import changed, as lists of patients."""

from enum import StrEnum

import numpy as np

from engine.arrays import Flags, Floats, Texts
from engine.programme.register import Register, StandingState
from engine.programme.results import ResultLevel


class ImportChange(StrEnum):
    URGENT = "urgent"
    DIABETES_RANGE = "diabetes_range"
    PREDIABETES = "prediabetes"
    IMPROVED = "improved"
    FAILED = "failed"


def changes_between(before: Register, after: Register) -> dict[ImportChange, Texts]:
    """The ids of the patients in each."""
    ids = after.assessment.cohort.text("patient_id")
    places = {each: row for row, each in enumerate(before.assessment.cohort.text("patient_id").tolist())}
    rows = np.array([places.get(each, -1) for each in ids.tolist()], dtype=np.int64)

    def was(values: np.ndarray) -> np.ndarray:
        return np.append(values, np.zeros(1, values.dtype))[rows]

    news, triage = was(before.fingerprints) != after.fingerprints, after.assessment.triage
    prediabetes, failed = StandingState.PREDIABETES, _failed_on(after)
    is_clear = (after.results.levels == ResultLevel.CLEAR) & triage.tested & ~triage.prediabetes
    found: dict[ImportChange, Flags] = {
        ImportChange.URGENT: after.urgent & news,
        ImportChange.DIABETES_RANGE: after.alarming & ~after.urgent & ~was(before.alarming),
        ImportChange.PREDIABETES: after.states[prediabetes]
        & ~was(before.states[prediabetes])
        & ~after.alarming
        & ~after.moved,
        ImportChange.IMPROVED: was(before.assessment.prediabetes)
        & is_clear
        & after.assessment.assessed
        & ~after.suspect,
        ImportChange.FAILED: (after.unreadable & news) | (failed > was(_failed_on(before))),
    }
    return {change: ids[flags & ~after.dead] for change, flags in found.items()}


def _failed_on(register: Register) -> Floats:
    """The day of the last failed sample, or 0."""
    triage = register.assessment.triage
    return np.where(triage.said_yes("failed_sample"), triage.dates.taken("failed_sample"), 0)
