"""Results in the diabetes range: which still stand, and which a clinician has set aside."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.arrays import Flags, Integers
from engine.assessment.rules.guideline_files import reference_guideline
from engine.assessment.rules.limits import reaches
from engine.records.patients.follow_up import FollowUp
from engine.records.patients.timeline import Closing, DatedResult, VisitRows
from engine.variables.catalogue import in_group

TESTS = in_group("glucose")


@dataclass(frozen=True)
class RangeResults:
    """Each array runs over a timeline's visits."""

    standing: dict[str, Flags]
    dismissed: dict[str, Flags]
    """By test, like `standing`."""
    standing_so_far: Integers
    """A test counts once for each day that it was taken, however many visits repeat it."""
    confirmed: Flags

    @classmethod
    def of(cls, timeline: VisitRows) -> Self:
        size = len(timeline)
        standing = {test: np.zeros(size, dtype=bool) for test in TESTS}
        dismissed = {test: np.zeros(size, dtype=bool) for test in TESTS}
        set_aside = {
            (patient_id, result)
            for patient_id, closings in timeline.closings.items()
            for closing in closings
            if closing.outcome is FollowUp.NOT_CONFIRMED
            for result in closing.results
        }
        counted: set[tuple[str, str, int]] = set()
        new = np.zeros(size, dtype=np.int64)
        for row, result in in_diabetes_range(timeline):
            patient_id = timeline.patient_ids[row]
            if (patient_id, result) in set_aside:
                dismissed[result.test][row] = True
                continue
            standing[result.test][row] = True
            new[row] += (patient_id, result.test, result.day) not in counted
            counted.add((patient_id, result.test, result.day))
        diagnosed = {patient_id for patient_id, each in timeline.closings.items() if confirmation(each)}
        confirmed = np.fromiter(map(diagnosed.__contains__, timeline.patient_ids), bool, size)
        return cls(standing, dismissed, timeline.so_far(new), confirmed)


def in_diabetes_range(timeline: VisitRows) -> Iterator[tuple[int, DatedResult]]:
    for test, limit in reference_guideline().diabetes.items():
        if test in timeline.entries.columns:
            rows = np.flatnonzero(reaches(timeline.entries, test, limit))
            days, typed = timeline.taken(test)[rows], timeline.entries.columns[test].typed[rows]
            for row, day, number in zip(rows.tolist(), days.tolist(), typed.tolist(), strict=True):
                yield row, DatedResult(test, int(day), number)


def confirmation(closings: Sequence[Closing]) -> Closing | None:
    """The follow-up that confirmed diabetes, unless a later one took that back."""
    verdicts = [closing for closing in closings if closing.outcome.resolves]
    return verdicts[-1] if verdicts and verdicts[-1].outcome is FollowUp.CONFIRMED else None
