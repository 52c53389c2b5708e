"""Stored visits as a study for the retrain wizard: each patient's first visit, and what became of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.arrays import Flags, Floats
from engine.records.patients.results import RangeResults, confirmation
from engine.records.patients.timeline import VisitRows
from engine.records.vault.store import local_time
from engine.variables.catalogue import SCREENING_TESTS
from engine.variables.cohort import Cohort
from engine.variables.days import DAYS_A_YEAR, day_number


@dataclass(frozen=True)
class StoredOutcomes:
    """A case's onset lies in (`healthy_at`, `years`]. Anyone else retested was healthy at `years`."""

    cohort: Cohort
    """Each patient's first dated visit, without anything that names them."""
    target: Floats
    """1 for a case, 0 for someone retested and free of diabetes, and NaN if that is not known."""
    years: Floats
    healthy_at: Floats
    at_baseline: Flags
    """They had diabetes at that first visit."""

    @classmethod
    def of(cls, everything: VisitRows) -> Self:
        timeline = everything.take(everything.entries.known("visit_date"))
        entries, results = timeline.entries, RangeResults.of(timeline)
        starts = np.flatnonzero(timeline.is_first)
        person = np.cumsum(timeline.is_first) - 1
        baseline = timeline.days[starts]

        diagnosed = entries.values("known_diabetes") == 1
        signs = [np.where(rows, timeline.taken(test), np.nan) for test, rows in results.standing.items()]
        onset = np.full(len(starts), np.nan)
        np.fmin.at(onset, person, np.fmin.reduce([np.where(diagnosed, timeline.days, np.nan), *signs]))
        for position in np.flatnonzero(results.confirmed[starts] & np.isnan(onset)):
            if closing := confirmation(timeline.closings[timeline.patient_ids[starts[position]]]):
                onset[position] = day_number(local_time(closing.at).date())

        healthy = baseline.copy()
        for test in SCREENING_TESTS:
            taken = timeline.taken(test)
            clear = entries.known(test) & ~results.standing[test] & ~(taken >= onset[person])
            np.fmax.at(healthy, person[clear], taken[clear])

        at_baseline, is_case = onset <= baseline, onset > baseline
        retested = np.isnan(onset) & (healthy > baseline)
        end = np.where(is_case, onset, np.where(retested, healthy, np.nan))
        return cls(
            anonymous(entries.take(starts)),
            target=np.where(is_case | retested, is_case, np.nan),
            years=(end - baseline) / DAYS_A_YEAR,
            healthy_at=np.where(is_case, healthy - baseline, 0) / DAYS_A_YEAR,
            at_baseline=at_baseline,
        )


def anonymous(cohort: Cohort) -> Cohort:
    return cohort.without(*(name for name, each in cohort.columns.items() if each.variable.kind == "text"))
