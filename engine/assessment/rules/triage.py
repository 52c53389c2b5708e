"""The rules that come before any model: the conditions that hold, and the step they lead to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Flags, Floats, Integers
from engine.assessment.codes import Status
from engine.assessment.rules.criteria import (
    answered,
    any_of,
    diabetes_range_by_test,
    is_overweight,
    prediabetes_range_by_test,
)
from engine.assessment.rules.dates import ResultDates, day_of_turning, first_known
from engine.assessment.rules.guidelines import Guideline, Milestone
from engine.assessment.rules.limits import is_under, reaches
from engine.assessment.rules.problems import ColumnProblem
from engine.models.links import Question
from engine.text.messages import Message
from engine.variables.catalogue import (
    ADULT_FROM,
    CATALOGUE,
    REQUIRED,
    ROUTINE_LABS,
    SCREENING_TESTS,
    in_group,
)
from engine.variables.cohort import Cohort, Rows
from engine.variables.days import day_number, months_after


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
    rules: Integers
    next_test_due: Floats


@dataclass(frozen=True)
class Triage:
    """One flag a patient for each condition. A guideline's steps name these properties."""

    entered: Cohort
    guideline: Guideline
    today: date
    history: History

    def ruling(self, models_advise_test: Flags | None = None) -> Ruling:
        """A model can bring a test forward. It can change no status, and cancel no test."""
        size = len(self.entered)
        given = {
            "models_advise_test": np.zeros(size, bool) if models_advise_test is None else models_advise_test
        }
        ruling = Ruling(
            np.zeros(size, np.int8), np.zeros(size, np.int8), np.zeros(size, np.int8), np.full(size, np.nan)
        )
        undecided = np.ones(size, dtype=bool)
        for position, rule in enumerate(self.guideline.steps):
            rows = undecided.copy()
            for name in rule.when:
                rows &= given[name] if name in given else getattr(self, name)
            if not rows.any():
                continue
            undecided &= ~rows
            ruling.statuses[rows], ruling.steps[rows] = rule.status.code, rule.step.code
            ruling.rules[rows] = position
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
        return self.entered.values("age") < ADULT_FROM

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

    @cached_property
    def problems(self) -> list[ColumnProblem]:
        """A fault is always told. A missing input matters only where it holds the answer back."""
        cohort, held_back = self.entered, self.ruling().statuses == Status.NEEDS_REVIEW.code
        objections = {
            **{name: (rows & held_back, f"problem.missing_{name}") for name, rows in self.missing.items()},
            "glucose_lowering_medication": (self.unexplained_medicine, "problem.medicine"),
        }
        found = [
            *(ColumnProblem(column, column.faults != 0) for column in cohort.columns.values()),
            *(
                ColumnProblem(cohort.column(CATALOGUE[name]), rows, Message(key))
                for name, (rows, key) in objections.items()
            ),
        ]
        return [problem for problem in found if problem.rows.any()]

    # What the results say

    @cached_property
    def _set_aside(self) -> dict[str, Flags]:
        return {
            name: rows & self.history.dismissed
            for name, rows in diabetes_range_by_test(self.entered, self.guideline).items()
        }

    @cached_property
    def _standing(self) -> Cohort:
        return _blanked(self.entered, self._set_aside)

    @cached_property
    def unconfirmed(self) -> Flags:
        return any_of(self._set_aside.values())

    @cached_property
    def very_high(self) -> dict[str, Flags]:
        limits = self.guideline.glucose
        return {name: reaches(self._standing, name, limits.urgent_from) for name in limits.tests}

    @cached_property
    def very_low(self) -> dict[str, Flags]:
        limits = self.guideline.glucose
        return {name: is_under(self._standing, name, limits.urgent_under) for name in limits.tests}

    @cached_property
    def dangerous_glucose(self) -> Flags:
        return any_of([*self.very_high.values(), *self.very_low.values()])

    @cached_property
    def in_diabetes_range(self) -> dict[str, Flags]:
        return diabetes_range_by_test(self._standing, self.guideline)

    @cached_property
    def diabetes_range(self) -> Flags:
        return any_of([self.history.unresolved > 0, *self.in_diabetes_range.values()])

    @cached_property
    def diabetes_range_twice(self) -> Flags:
        rule, found = self.guideline.confirmation, self.in_diabetes_range
        enough: Flags = (
            self.history.unresolved + np.sum([found[test] for test in rule.counted], axis=0) >= rule.results
        )
        return enough & any_of(found[test] for test in rule.one_of) if rule.one_of else enough

    @cached_property
    def in_prediabetes_range(self) -> dict[str, Flags]:
        return prediabetes_range_by_test(self.entered, self.guideline)

    @cached_property
    def prediabetes(self) -> Flags:
        return any_of(self.in_prediabetes_range.values())

    @cached_property
    def unreliable_hba1c(self) -> Flags:
        women, men = (
            is_under(self.entered, "hemoglobin", self.guideline.anemia_under[sex])
            for sex in ("female", "male")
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
        high = reaches(self._standing, "random_glucose", self.guideline.glucose.random_needs_test_from)
        return high & ~(self._last_test >= self._dates.taken("random_glucose"))

    @cached_property
    def screening_advised(self) -> Flags:
        cohort, screening = self.entered, self.guideline.screening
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
        return (
            of_age
            | self.said_yes("gestational_diabetes")
            | (is_overweight(cohort, self.guideline) & risk_factor)
        )

    @property
    def metformin_review(self) -> Flags:
        age, (youngest, oldest) = self.entered.values("age"), self.guideline.metformin.ages
        marked = any_of(reaches(self.entered, *each) for each in self.guideline.metformin.reaching.items())
        likely_to_gain = (age >= youngest) & (age < oldest + 1) & marked
        return self.prediabetes & (likely_to_gain | self.said_yes("gestational_diabetes"))

    @property
    def never_low(self) -> Flags:
        return self.prediabetes | self.unconfirmed | self.said_yes("gestational_diabetes")

    @property
    def always_high(self) -> Flags:
        return any_of(reaches(self.usable, *each) for each in self.guideline.always_high_from.items())

    # What the models are given

    @cached_property
    def stale(self) -> dict[str, Flags]:
        columns = self.entered.columns
        if not any(name in columns for name in in_group("test_dates")):
            return {}
        labs = {
            name: int(each.variable.lasts_months) for name, each in columns.items() if each.variable.is_lab
        }
        oldest = {months: months_after(self.visit_day, -months) for months in set(labs.values())}
        return {name: self._dates.taken(name) < oldest[months] for name, months in labs.items()}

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
    def _days(self) -> dict[Milestone, Floats]:
        """What a due date is counted from. Where the sheet's dates are in doubt, today is no stand-in."""
        values = self.entered.values
        in_doubt = "visit_date" in self.entered.unsettled
        dates = ResultDates(self.entered, values("visit_date")) if in_doubt else self._dates
        return {
            "visit": self.visit_day,
            "last_test": dates.latest(self._reliable_tests),
            "last_result": dates.latest(dict.fromkeys(self.guideline.diabetes, True)),
            "random_glucose": dates.taken("random_glucose"),
            "diabetes_range_result": first_known(dates.latest(self.in_diabetes_range), dates.undated),
            "screening_age": day_of_turning(
                self.guideline.screening.everyone_from, self.entered, self.visit_day
            ),
        }


CONDITIONS = {"models_advise_test"} | {
    name
    for name, member in vars(Triage).items()
    if (getter := getattr(member, "fget", None) or getattr(member, "func", None))
    and getter.__annotations__["return"] is Flags
}
"""What a guideline's steps may name."""


def _blanked(cohort: Cohort, cells: Mapping[str, Flags]) -> Cohort:
    return cohort.with_columns(
        replace(cohort.columns[name], typed=np.where(rows, np.nan, cohort.columns[name].typed))
        for name, rows in cells.items()
        if rows.any()
    )
