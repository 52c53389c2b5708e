"""Stored visits as a study for the retrain wizard: each patient's first visit, and what became of them."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np

from engine.arrays import Flags, Floats
from engine.assessment.rules.guidelines import Guideline
from engine.assessment.rules.limits import reaches
from engine.records.patients.follow_up import confirmation
from engine.records.patients.stored import Visits, closings_among, visit_days
from engine.records.vault.store import local_time
from engine.timeline.choosing import Occasions
from engine.timeline.facts import NONE, Mark
from engine.timeline.known import RESULTS_FOLLOW_WITHIN, known_on
from engine.variables.catalogue import SCREENING_TESTS
from engine.variables.cohort import Cohort
from engine.variables.days import DAYS_A_YEAR, day_number

_TIMELESS = ("birth_date", "sex", "ethnicity", "height")


@dataclass(frozen=True)
class StoredOutcomes:
    """A case's onset lies in (`healthy_at`, `years`]. Anyone else retested was healthy at `years`."""

    cohort: Cohort
    """Each patient at their first dated visit, without anything that names them."""
    target: Floats
    """1 for a case, 0 for someone retested and free of diabetes, and NaN if that is not known."""
    years: Floats
    healthy_at: Floats
    at_baseline: Flags
    """They had diabetes at that first visit."""

    @classmethod
    def of(cls, visits: Visits, guideline: Guideline, today: date) -> Self:
        baseline, onset = np.full((2, visits.size), np.nan)
        np.fmin.at(baseline, visits.patients, visit_days(visits.entries, np.full(len(visits), np.nan)))
        everything = visits.timeline()
        # An undated value may be of any time, and so may give the outcome away.
        timeline = everything.changed(
            lambda facts: facts.take(facts.dated | (facts.variable.name in _TIMELESS))
        )
        signs, closings = {}, closings_among(visits.events)
        for name, facts in timeline.facts.items():
            if name == "known_diabetes":
                signs[name] = facts.column.values == 1
            elif name in guideline.diabetes:
                in_range = reaches(Cohort(len(facts), {name: facts.column}), name, guideline.diabetes[name])
                signs[name] = in_range & ~facts.marked(Mark.DISMISSED)
        for name, rows in signs.items():
            np.fmin.at(onset, timeline.facts[name].patients[rows], timeline.facts[name].days[rows])
        for patient in np.flatnonzero(timeline.confirmed & np.isnan(onset)).tolist():
            if closing := confirmation(closings[patient]):
                onset[patient] = day_number(local_time(closing.at).date())

        healthy = baseline.copy()
        for test in (each for each in SCREENING_TESTS if each in signs):
            facts = timeline.facts[test]
            clear = facts.sound & ~signs[test] & ~(facts.days >= onset[facts.patients])
            np.fmax.at(healthy, facts.patients[clear], facts.days[clear])

        first_week = baseline + RESULTS_FOLLOW_WITHIN
        at_baseline, is_case = onset <= first_week, onset > first_week
        retested = np.isnan(onset) & (healthy > first_week)
        end = np.where(is_case, onset, np.where(retested, healthy, np.nan))
        seen = np.flatnonzero(~np.isnan(baseline))
        asked = Occasions(seen, baseline[seen], first_week[seen], np.full(len(seen), NONE))
        return cls(
            anonymous(known_on(timeline, asked, guideline, today).cohort),
            target=np.where(is_case | retested, is_case, np.nan)[seen],
            years=((end - baseline) / DAYS_A_YEAR)[seen],
            healthy_at=(np.where(is_case, healthy - baseline, 0) / DAYS_A_YEAR)[seen],
            at_baseline=at_baseline[seen],
        )


def anonymous(cohort: Cohort) -> Cohort:
    return cohort.without(*(name for name, each in cohort.columns.items() if each.variable.kind == "text"))
