"""The rules that come before any model: the conditions that hold, and the step they lead to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Flags, Floats, Integers
from engine.assessment.codes import Status
from engine.assessment.rules.criteria import (
    answered,
    any_of,
    diabetes_range_by_test,
    is_overweight,
    meets,
    prediabetes_range_by_test,
    reaches_any,
)
from engine.assessment.rules.dates import ResultDates, day_of_turning, first_known
from engine.assessment.rules.guidelines import Alert, Guideline, Milestone
from engine.assessment.rules.history import History
from engine.assessment.rules.limits import is_above, is_under, reaches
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
from engine.variables.cohort import Cohort, Column
from engine.variables.days import DAYS_A_YEAR, day_number, months_after
from engine.variables.derived import kidney_filtration

MODEL_CONDITIONS = frozenset({"models_advise_test", "high_risk"})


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

    def ruling(self, **from_models: Flags) -> Ruling:
        """A model can bring a test forward. It can change no status, and cancel no test."""
        size = len(self.entered)
        given = dict.fromkeys(MODEL_CONDITIONS, np.zeros(size, bool)) | from_models
        ruling = Ruling(
            np.zeros(size, np.int8), np.zeros(size, np.int8), np.zeros(size, np.int8), np.full(size, np.nan)
        )
        undecided, undated = np.ones(size, dtype=bool), np.ones(size, dtype=bool)
        for position, rule in enumerate(self.guideline.steps):
            if not undated.any():
                break
            rows = undated.copy()
            for name in rule.when:
                rows &= given[name] if name in given else getattr(self, name)
            if not rows.any():
                continue
            first = rows & undecided
            undecided &= ~rows
            # An unreadable result may be the very test that was due.
            undated &= ~(rows & self._status_in_doubt) if rule.keeps_recall else ~rows
            ruling.statuses[first], ruling.steps[first] = rule.status.code, rule.step.code
            ruling.rules[first] = position
            if rule.counted_from:
                ruling.next_test_due[rows] = months_after(self._days[rule.counted_from][rows], rule.months)
            if rule.once_due:
                ruling.steps[first & (ruling.next_test_due <= day_number(self.today))] = rule.once_due.code
        return ruling

    # Who the patient is

    @property
    def dead(self) -> Flags:
        return answered(self.entered, "contact_status", "dead")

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

    @property
    def on_medicine(self) -> Flags:
        return self.said_yes("glucose_lowering_medication", "preventive_medication")

    def said_yes(self, *names: str) -> Flags:
        """To any of them."""
        return any_of(self.entered.values(name) == 1 for name in names)

    # What is wrong with the entries

    @cached_property
    def missing(self) -> dict[str, Flags]:
        """A blood test says far more than a BMI, so with one there is still a figure."""
        blank = {name: self.entered.column(CATALOGUE[name]).blank for name in REQUIRED}
        return blank | {"bmi": blank["bmi"] & ~self.tested}

    @property
    def unexplained_medicine(self) -> Flags:
        """Some of these medicines are also taken for prediabetes, weight, the heart or the kidneys."""
        explained: Flags = self.said_yes("preventive_medication") & (
            self.entered.values("known_diabetes") == 0
        )
        return self.on_medicine & ~self.known_diabetes & ~explained

    @cached_property
    def entry_problem(self) -> Flags:
        faults = (column.faults != 0 for column in self.entered.columns.values())
        return any_of([self.unexplained_medicine, self.history.row_waits, *self.missing.values(), *faults])

    @property
    def _status_in_doubt(self) -> Flags:
        faults = (each.faults != 0 for each in self.entered.columns.values() if each.variable.decides_status)
        return any_of([self.unexplained_medicine, *faults])

    @cached_property
    def problems(self) -> list[ColumnProblem]:
        """A fault is always told. A missing input matters only where it holds the answer back."""
        if not self.entry_problem.any():
            return []
        cohort, held_back = self.entered, self.ruling().statuses == Status.NEEDS_REVIEW.code
        objections = {
            **{name: (rows & held_back, f"problem.missing_{name}") for name, rows in self.missing.items()},
            "glucose_lowering_medication": (self.unexplained_medicine, "problem.medicine_unexplained"),
            "patient_id": (self.history.row_waits, "problem.row_waits"),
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
        return {
            name: is_under(self._standing, name, limits.urgent_under) & self._is_recent(name)
            for name in limits.tests
        }

    @cached_property
    def dangerous_glucose(self) -> Flags:
        return any_of([*self.very_high.values(), *self.very_low.values()])

    @cached_property
    def dangerous_hba1c(self) -> Flags:
        return is_above(self._standing, "hba1c", self.guideline.glucose.urgent_hba1c_above)

    @cached_property
    def suggests_type_1(self) -> Flags:
        rule, age, bmi = self.guideline.type_1, self.entered.values("age"), self.entered.values("bmi")
        marked = reaches_any(self._standing, rule.marked_from)
        return any_of(self.in_diabetes_range.values()) & any_of(
            (age < each.age_under)
            & ((bmi < each.bmi_under) | (np.isnan(bmi) & each.or_no_bmi))
            & (marked | (not each.marked))
            for each in rule.profiles
        )

    @cached_property
    def in_gestational_range(self) -> dict[str, Flags]:
        """Only a result that can be from this pregnancy counts."""
        if not self.pregnant.any():
            return {}
        earliest = months_after(self.as_of, -CATALOGUE["pregnant"].lasts_months)
        return {
            name: self.pregnant & reaches(self._standing, name, limit) & (self.dates.taken(name) >= earliest)
            for name, limit in self.guideline.gestational.items()
        }

    @property
    def gestational_range(self) -> Flags:
        return any_of([np.zeros(len(self.entered), dtype=bool), *self.in_gestational_range.values()])

    @cached_property
    def alerts(self) -> list[tuple[Alert, Flags]]:
        """Dangers that the status does not speak of, each with the patients in it."""
        found: list[tuple[Alert, Flags]] = []
        for alert in self.guideline.alerts:
            if (rows := meets(self.entered, alert) & ~self.dead).any():
                told = (~flags for other, flags in found if other.variable == alert.variable)
                recent = any_of(map(self._is_recent, alert.reaching | alert.under))
                conditions = (getattr(self, name) for name in alert.when)
                found.append((alert, np.logical_and.reduce([rows, recent, *told, *conditions])))
        return found

    def _is_recent(self, name: str) -> Flags:
        return np.asarray(self.dates.taken(name) >= self.as_of - DAYS_A_YEAR)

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

    @property
    def results_disagree(self) -> Flags:
        """An earlier result in the diabetes range still stands, and the same test has since been under it."""
        return (self.history.unresolved > 0) & ~any_of(self.in_diabetes_range.values()) & self.tested

    @cached_property
    def in_prediabetes_range(self) -> dict[str, Flags]:
        return prediabetes_range_by_test(self._current, self.guideline)

    @cached_property
    def prediabetes(self) -> Flags:
        """By a result or, for someone with none, by their record."""
        on_record = self.said_yes("prediabetes_history") & ~self.tested
        return any_of([on_record, *self.in_prediabetes_range.values()])

    @property
    def ever_prediabetes(self) -> Flags:
        """Also by a result that a newer one has overtaken."""
        raised = any_of(prediabetes_range_by_test(self._reliable, self.guideline).values())
        return self.said_yes("prediabetes_history") | (raised & ~self.diabetes_range)

    @cached_property
    def hba1c_misleads(self) -> Flags:
        women, men = (
            is_under(self.entered, "hemoglobin", self.guideline.anemia_under[sex])
            for sex in ("female", "male")
        )
        anemic = np.where(answered(self.entered, "sex", "male"), men, women)
        rules = self.guideline.screening
        failing = kidney_filtration(self.entered) < rules.hba1c_misleads_under_egfr
        return any_of([self.said_yes(*rules.hba1c_misleads_with), anemic, failing])

    @cached_property
    def unreliable_hba1c(self) -> Flags:
        return (self.hba1c_misleads | self.history.hba1c_misled) & self.entered.known("hba1c")

    @cached_property
    def _reliable(self) -> Cohort:
        return _blanked(self.entered, {"hba1c": self.unreliable_hba1c})

    @cached_property
    def _current(self) -> Cohort:
        """Less the results that a test over a year newer has overtaken."""
        overtaken = {name: self.dates.taken(name) < self._last_test - DAYS_A_YEAR for name in SCREENING_TESTS}
        return _blanked(self._reliable, overtaken)

    # Testing

    @cached_property
    def tested(self) -> Flags:
        return ~np.isnan(self._last_test)

    @property
    def sample_failed(self) -> Flags:
        """With no test on that day or since."""
        return self.said_yes("failed_sample") & ~(self._last_test >= self.dates.taken("failed_sample"))

    @property
    def only_unreliable_hba1c(self) -> Flags:
        return self.unreliable_hba1c & ~self.tested

    @cached_property
    def high_random_glucose(self) -> Flags:
        """With no glucose test on that day or since to settle it. An HbA1c can miss a recent rise."""
        high = reaches(self._standing, "random_glucose", self.guideline.glucose.random_needs_test_from)
        settled = self.dates.latest({"fasting_glucose": True, "ogtt_glucose": True})
        return high & ~(settled >= self.dates.taken("random_glucose"))

    @property
    def tested_yearly(self) -> Flags:
        """Also after a raised result that is not prediabetes: an old, unreliable or random one."""
        raised = prediabetes_range_by_test(self.entered, self.guideline).values()
        random = reaches(self.entered, "random_glucose", self.guideline.glucose.random_needs_test_from)
        return any_of(
            [self.said_yes(*self.guideline.screening.yearly_after), self.on_medicine, random, *raised]
        )

    @cached_property
    def screening_advised(self) -> Flags:
        cohort, screening = self.entered, self.guideline.screening
        risk_factor = any_of(
            [
                cohort.values("active") == 0,
                answered(cohort, "ethnicity", *screening.risk_ethnicities),
                self.said_yes(*screening.risk_answers),
                reaches_any(cohort, screening.risk_from),
                *(is_under(cohort, name, limit) for name, limit in screening.risk_under.items()),
            ]
        )
        of_age = cohort.values("age") >= screening.everyone_from
        return (
            of_age
            | self.said_yes(*screening.always_after, *screening.yearly_after)
            | (is_overweight(cohort, self.guideline) & risk_factor)
        )

    @property
    def referral(self) -> Flags:
        underweight = self.entered.values("bmi") < self.guideline.prevention.refer_from_bmi
        return self.prediabetes & ~underweight & ~self.said_yes("other_cause")

    @property
    def metformin_review(self) -> Flags:
        cohort, rule = self._current, self.guideline.metformin
        age, (youngest, oldest) = cohort.values("age"), rule.ages
        likely_to_gain = (age >= youngest) & (age < oldest + 1) & reaches_any(cohort, rule.reaching)
        unfit = (kidney_filtration(cohort) < rule.filtration_from) | (cohort.values("bmi") < rule.bmi_from)
        wanted = self.prediabetes & (likely_to_gain | self.said_yes("gestational_diabetes"))
        return wanted & ~unfit & ~self.said_yes("dialysis", "kidney_failure") & ~self.on_medicine

    # What the models are given

    @cached_property
    def figure_stopped(self) -> dict[str, Flags]:
        """By the answer that leaves no sound figure to give."""
        stopped = {name: self.said_yes(name) for name, each in CATALOGUE.items() if each.stops_figure}
        return stopped | {"glucose_lowering_medication": self.on_medicine}

    @cached_property
    def usable(self) -> Cohort:
        """The entries that feed the figures, with the day of each glucose result and the day of asking."""
        cohort, tests = self._reliable, [name for name in in_group("glucose") if name in self.entered.columns]
        days = {f"{name}_date": self.dates.taken(name) for name in tests} | {"visit_date": self.as_of}
        return cohort.with_columns(Column.of(CATALOGUE[name], each) for name, each in days.items())

    @cached_property
    def asked(self) -> dict[Question, Flags]:
        """To whom each question applies, among the assessed. No figure may pass over a result."""
        usable, sound = self.usable, ~any_of(self.figure_stopped.values())
        untested = sound & ~self.tested
        labs = (usable.known(name) for name in ROUTINE_LABS if name in usable.columns)
        return {
            Question.FUTURE: sound,
            Question.UNDIAGNOSED: untested,
            Question.GLUCOSE: untested & ~self.high_random_glucose & any_of([np.zeros_like(untested), *labs]),
            Question.QUESTIONNAIRE: sound & usable.known("general_health") & usable.known("bmi"),
        }

    # Dates, as day numbers

    @cached_property
    def visit_day(self) -> Floats:
        return first_known(self.entered.values("visit_date"), day_number(self.today))

    @cached_property
    def as_of(self) -> Floats:
        return (
            self.visit_day if self.history.as_of is None else first_known(self.history.as_of, self.visit_day)
        )

    @cached_property
    def dates(self) -> ResultDates:
        return ResultDates(self.entered, self.visit_day)

    @cached_property
    def _reliable_tests(self) -> dict[str, ArrayLike]:
        return {name: ~self.unreliable_hba1c if name == "hba1c" else True for name in SCREENING_TESTS}

    @cached_property
    def _last_test(self) -> Floats:
        return self.dates.latest(self._reliable_tests)

    @cached_property
    def _days(self) -> dict[Milestone, Floats]:
        """What a due date is counted from. Where the sheet's dates are in doubt, today is no stand-in."""
        values = self.entered.values
        in_doubt = "visit_date" in self.entered.unsettled
        dates = ResultDates(self.entered, values("visit_date")) if in_doubt else self.dates
        return {
            "visit": self.visit_day,
            "last_test": dates.latest(self._reliable_tests),
            "last_result": dates.latest(dict.fromkeys(self.guideline.diabetes, True)),
            "random_glucose": dates.taken("random_glucose"),
            "diabetes_range_result": first_known(dates.latest(self.in_diabetes_range), dates.undated),
            "screening_age": day_of_turning(self.guideline.screening.everyone_from, self.entered, self.as_of),
        }


CONDITIONS = MODEL_CONDITIONS | {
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
