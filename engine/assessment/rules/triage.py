"""The rules that come before any model: the facts about each patient, and the step that they lead to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Flags, Floats, Integers
from engine.assessment.rules.criteria import (
    answered,
    any_of,
    diabetes_range_by_test,
    diabetes_range_results,
    is_overweight,
    prediabetes_range_by_test,
)
from engine.assessment.rules.dates import ResultDates, day_of_turning, first_known
from engine.assessment.rules.guidelines import GUIDANCE, is_under, reaches
from engine.models.links import Question
from engine.variables.catalogue import CATALOGUE, LAB_PANELS, in_group
from engine.variables.cohort import Cohort, Rows
from engine.variables.days import day_number, months_after

REQUIRED = ("age", "sex", "bmi")
SCREENING_TESTS = ("fasting_glucose", "ogtt_glucose", "hba1c")
"""A random glucose is not one, and nor is any estimate."""
ROUTINE_LABS = in_group(*(panel for panel in LAB_PANELS if panel != "glucose"))


@dataclass(frozen=True)
class History:
    """What the patient records know that one visit's entries do not."""

    unresolved: Integers
    """How many diabetes-range results of earlier visits still stand."""
    dismissed: Flags
    """This visit's diabetes-range results were followed up, and diabetes was not confirmed."""
    confirmed: Flags
    recalled: Mapping[str, Flags] = field(default_factory=dict)
    """By variable, the entries that were not made at this visit, but taken over from an earlier one."""

    @classmethod
    def none(cls, size: int) -> Self:
        return cls(np.zeros(size, dtype=np.int8), np.zeros(size, dtype=bool), np.zeros(size, dtype=bool))

    def take(self, rows: Rows) -> Self:
        recalled = {name: flags[rows] for name, flags in self.recalled.items()}
        return type(self)(self.unresolved[rows], self.dismissed[rows], self.confirmed[rows], recalled)


@dataclass(frozen=True)
class Ruling:
    statuses: Integers
    steps: Integers
    next_test_due: Floats


@dataclass(frozen=True)
class Triage:
    """One flag a patient for each fact. The table of steps names these properties."""

    entered: Cohort
    guideline: str
    today: date
    history: History

    def ruling(self, models_advise_test: Flags | None = None) -> Ruling:
        """A model can bring a test forward. It can change no status, and cancel no test."""
        size = len(self.entered)
        given = {
            "models_advise_test": np.zeros(size, bool) if models_advise_test is None else models_advise_test
        }
        ruling = Ruling(np.zeros(size, np.int8), np.zeros(size, np.int8), np.full(size, np.nan))
        undecided = np.ones(size, dtype=bool)
        for rule in GUIDANCE.steps:
            rows = undecided.copy()
            for fact in rule.when:
                rows &= given[fact] if fact in given else getattr(self, fact)
            if not rows.any():
                continue
            undecided &= ~rows
            ruling.statuses[rows], ruling.steps[rows] = rule.status.code, rule.step.code
            if rule.counted_from:
                ruling.next_test_due[rows] = months_after(self._days[rule.counted_from][rows], rule.months)
            if rule.once_due:
                ruling.steps[rows & (ruling.next_test_due <= day_number(self.today))] = rule.once_due.code
        return ruling

    # Who the patient is

    @property
    def symptoms(self) -> Flags:
        return self.said_yes("symptoms")

    @property
    def pregnant(self) -> Flags:
        return self.said_yes("pregnant")

    @property
    def under_18(self) -> Flags:
        return self.entered.values("age") < GUIDANCE.adult_from

    @property
    def known_diabetes(self) -> Flags:
        return self.said_yes("known_diabetes") | self.history.confirmed

    def said_yes(self, name: str) -> Flags:
        yes: Flags = self.entered.values(name) == 1
        return yes

    # What is wrong with the entries

    @cached_property
    def missing(self) -> dict[str, Flags]:
        return {name: self.entered.column(CATALOGUE[name]).blank for name in REQUIRED}

    @property
    def unexplained_medicine(self) -> Flags:
        return self.said_yes("glucose_lowering_medication") & ~self.known_diabetes

    @cached_property
    def entry_problem(self) -> Flags:
        faults = (column.faults != 0 for column in self.entered.columns.values())
        return any_of([self.unexplained_medicine, *self.missing.values(), *faults])

    # What the results say

    @cached_property
    def _set_aside(self) -> dict[str, Flags]:
        return {
            name: rows & self.history.dismissed for name, rows in diabetes_range_by_test(self.entered).items()
        }

    @cached_property
    def _standing(self) -> Cohort:
        return _blanked(self.entered, self._set_aside)

    @cached_property
    def unconfirmed(self) -> Flags:
        return any_of(self._set_aside.values())

    @cached_property
    def very_high(self) -> dict[str, Flags]:
        limits = GUIDANCE.glucose
        return {name: reaches(self._standing, name, limits.urgent_from) for name in limits.tests}

    @cached_property
    def very_low(self) -> dict[str, Flags]:
        limits = GUIDANCE.glucose
        return {name: is_under(self._standing, name, limits.urgent_under) for name in limits.tests}

    @cached_property
    def dangerous_glucose(self) -> Flags:
        return any_of([*self.very_high.values(), *self.very_low.values()])

    @cached_property
    def in_diabetes_range(self) -> dict[str, Flags]:
        return diabetes_range_by_test(self._standing)

    @cached_property
    def diabetes_range(self) -> Flags:
        return any_of([self.history.unresolved > 0, *self.in_diabetes_range.values()])

    @cached_property
    def diabetes_range_twice(self) -> Flags:
        return self.history.unresolved + diabetes_range_results(self._standing) >= 2

    @cached_property
    def in_prediabetes_range(self) -> dict[str, Flags]:
        return prediabetes_range_by_test(self.entered, self.guideline)

    @cached_property
    def prediabetes(self) -> Flags:
        return any_of(self.in_prediabetes_range.values())

    @cached_property
    def unreliable_hba1c(self) -> Flags:
        women, men = (
            is_under(self.entered, "hemoglobin", GUIDANCE.anemia_under[sex]) for sex in ("female", "male")
        )
        anemic = self.said_yes("anemia") | np.where(answered(self.entered, "sex", "male"), men, women)
        return anemic & self.entered.known("hba1c")

    # Testing

    @cached_property
    def tested(self) -> Flags:
        return ~np.isnan(self._last_test)

    @property
    def only_unreliable_hba1c(self) -> Flags:
        return self.unreliable_hba1c & ~self.tested

    @cached_property
    def high_random_glucose(self) -> Flags:
        """With no test on that day or since to settle it."""
        high = reaches(self._standing, "random_glucose", GUIDANCE.glucose.random_needs_test_from)
        return high & ~(self._last_test >= self._dates.taken("random_glucose"))

    @cached_property
    def screening_advised(self) -> Flags:
        cohort, screening = self.entered, GUIDANCE.screening
        risk_factor = any_of(
            [
                cohort.values("active") == 0,
                answered(cohort, "ethnicity", *screening.risk_ethnicities),
                *(self.said_yes(name) for name in screening.risk_answers),
                *(reaches(cohort, name, limit) for name, limit in screening.risk_from.items()),
                *(is_under(cohort, name, limit) for name, limit in screening.risk_under.items()),
            ]
        )
        of_age = cohort.values("age") >= screening.everyone_from
        return of_age | self.said_yes("gestational_diabetes") | (is_overweight(cohort) & risk_factor)

    @property
    def metformin_review(self) -> Flags:
        age, (youngest, oldest) = self.entered.values("age"), GUIDANCE.metformin.ages
        marked = any_of(reaches(self.entered, *each) for each in GUIDANCE.metformin.reaching.items())
        likely_to_gain = (age >= youngest) & (age < oldest + 1) & marked
        return self.prediabetes & (likely_to_gain | self.said_yes("gestational_diabetes"))

    @property
    def never_low(self) -> Flags:
        return self.prediabetes | self.unconfirmed | self.said_yes("gestational_diabetes")

    @property
    def always_high(self) -> Flags:
        return any_of(reaches(self.usable, *each) for each in GUIDANCE.always_high_from.items())

    # What the models are given

    @cached_property
    def stale(self) -> dict[str, Flags]:
        columns = self.entered.columns
        if not any(name in columns for name in in_group("test_dates")):
            return {}
        oldest = months_after(self.visit_day, -GUIDANCE.current_for_months)
        return {name: self._dates.taken(name) < oldest for name in columns if columns[name].variable.is_lab}

    @cached_property
    def usable(self) -> Cohort:
        """The entries that may feed a model."""
        return _blanked(self._standing, self.stale)

    @cached_property
    def asked(self) -> dict[Question, Flags]:
        """To whom each question applies, among the assessed."""
        usable = self.usable
        untested = ~any_of(usable.known(name) for name in SCREENING_TESTS)
        labs = (usable.known(name) for name in ROUTINE_LABS if name in usable.columns)
        return {
            Question.FUTURE: np.ones(len(usable), dtype=bool),
            Question.UNDIAGNOSED: untested,
            Question.GLUCOSE: untested & any_of([np.zeros(len(usable), dtype=bool), *labs]),
            Question.QUESTIONNAIRE: usable.known("general_health"),
        }

    # Dates, as day numbers

    @cached_property
    def visit_day(self) -> Floats:
        return first_known(self.entered.values("visit_date"), day_number(self.today))

    @cached_property
    def _dates(self) -> ResultDates:
        return ResultDates(self.entered, self.visit_day)

    @cached_property
    def _reliable_tests(self) -> dict[str, ArrayLike]:
        return {name: ~self.unreliable_hba1c if name == "hba1c" else True for name in SCREENING_TESTS}

    @cached_property
    def _last_test(self) -> Floats:
        return self._dates.latest(self._reliable_tests)

    @cached_property
    def _days(self) -> dict[str, Floats]:
        """What a due date is counted from. Where the sheet's dates are in doubt, today is no stand-in."""
        values = self.entered.values
        in_doubt = "visit_date" in self.entered.unsettled
        dates = ResultDates(self.entered, values("visit_date")) if in_doubt else self._dates
        return {
            "visit": self.visit_day,
            "last_test": dates.latest(self._reliable_tests),
            "last_result": dates.latest(dict.fromkeys(GUIDANCE.diabetes, True)),
            "random_glucose": dates.taken("random_glucose"),
            "diabetes_range_result": first_known(dates.latest(self.in_diabetes_range), dates.undated),
            "screening_age": day_of_turning(GUIDANCE.screening.everyone_from, self.entered, self.visit_day),
        }


def _blanked(cohort: Cohort, cells: Mapping[str, Flags]) -> Cohort:
    return cohort.with_columns(
        replace(cohort.columns[name], typed=np.where(rows, np.nan, cohort.columns[name].typed))
        for name, rows in cells.items()
        if rows.any()
    )
