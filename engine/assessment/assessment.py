"""Assessing a cohort. One patient is a cohort of one row, so the form and the sheet share this code."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from datetime import date
from functools import cached_property
from typing import Any, Self

import numpy as np

from engine.arrays import Flags, Floats, Integers, Texts
from engine.assessment import columns
from engine.assessment.answers import patient_assessment
from engine.assessment.codes import NO_BAND, Band, Status, Step
from engine.assessment.criteria import any_of, few_studied
from engine.assessment.guidelines import GUIDANCE
from engine.assessment.patient import PatientAssessment
from engine.assessment.ranges import shown_range, with_hazard_ratio
from engine.assessment.rules import Facts, History
from engine.clinic import Clinic
from engine.models.links import YEARS, Question
from engine.models.shelf import ActiveModels
from engine.variables.cohort import Cohort, Rows
from engine.variables.derived import with_derived

_CHUNK = 32_768


@dataclass(frozen=True, eq=False)
class Assessment:
    """One row a patient in every array, with NaN for an answer that does not apply."""

    cohort: Cohort
    clinic: Clinic
    models: ActiveModels
    today: date
    history: History

    statuses: Integers
    """Each `Status.code`, as the next two hold each `Step.code` and `Band.code` or `NO_BAND`."""
    steps: Integers
    bands: Integers
    next_test_due: Floats
    """Day numbers."""
    prediabetes: Flags
    risks: Floats
    """A column for each of `YEARS`; NaN past the horizon."""
    risk_low: Floats
    risk_high: Floats
    undiagnosed_risk: Floats
    questionnaire_risk: Floats
    glucose: Floats
    """The estimate and the ends of its 90% interval."""

    def __len__(self) -> int:
        return len(self.cohort)

    @property
    def horizon(self) -> int:
        """The years that the headline figure covers: 5, or fewer for a local model."""
        return int(self.models[Question.FUTURE].curve_link.horizon)

    @property
    def risk(self) -> Floats:
        return self.risks[:, self.horizon - 1]

    @property
    def risk_range(self) -> tuple[Floats, Floats]:
        """What is shown in place of `risk`; NaN where one figure will do."""
        return self.risk_low, self.risk_high

    @property
    def assessed(self) -> Flags:
        rows: Flags = self.statuses == Status.ASSESSED.code
        return rows

    @property
    def test_due_now(self) -> Flags:
        return np.array([step.is_test_first or step is Step.CONFIRM for step in Step])[self.steps]

    @cached_property
    def facts(self) -> Facts:
        return Facts(self.cohort, self.clinic.guideline, self.today, self.history)

    def figures(self, question: Question) -> Floats:
        """The one number that answers a question."""
        return {
            Question.FUTURE: self.risk,
            Question.UNDIAGNOSED: self.undiagnosed_risk,
            Question.GLUCOSE: self.glucose[:, 0],
            Question.QUESTIONNAIRE: self.questionnaire_risk,
        }[question]

    def take(self, rows: Rows) -> Self:
        held = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays: dict[str, Any] = {
            name: each[rows] for name, each in held.items() if isinstance(each, np.ndarray)
        }
        return replace(self, cohort=self.cohort.take(rows), history=self.history.take(rows), **arrays)

    def patient(self, row: int) -> PatientAssessment:
        return patient_assessment(self.take([row]))

    # Words, in English and the clinic's units. They cost more than the figures, so they wait to be asked for.

    @cached_property
    def next_step(self) -> Texts:
        return np.concatenate([columns.next_steps(part) for part in self._parts()])

    @cached_property
    def notes(self) -> Texts:
        return np.concatenate([columns.notes(part) for part in self._parts()])

    @cached_property
    def drivers(self) -> Texts:
        return np.concatenate([columns.drivers(part) for part in self._parts()])

    @property
    def suggestion(self) -> Texts:
        return self._suggestions[0]

    @property
    def suggested_risk(self) -> Floats:
        return self._suggestions[1]

    @property
    def suggested_risk_5y(self) -> Floats:
        return self.suggested_risk if self.horizon == YEARS[-1] else np.full(len(self), np.nan)

    @cached_property
    def _suggestions(self) -> tuple[Texts, Floats]:
        words, risks = zip(*(columns.suggestions(part) for part in self._parts()), strict=True)
        return np.concatenate(words), np.concatenate(risks)

    def _parts(self) -> Iterator[Self]:
        return iter([self]) if len(self) <= _CHUNK else map(self.take, _chunks(len(self)))


def assess(
    cohort: Cohort, clinic: Clinic, models: ActiveModels, today: date, history: History | None = None
) -> Assessment:
    """No row's result depends on another's, so a cohort of any size is assessed a chunk at a time."""
    size = len(cohort)
    result = Assessment(
        with_derived(cohort, today),
        clinic,
        models,
        today,
        history or History.none(size),
        statuses=np.zeros(size, dtype=np.int8),
        steps=np.zeros(size, dtype=np.int8),
        bands=np.full(size, NO_BAND, dtype=np.int8),
        next_test_due=np.full(size, np.nan),
        prediabetes=np.zeros(size, dtype=bool),
        risks=np.full((size, len(YEARS)), np.nan),
        risk_low=np.full(size, np.nan),
        risk_high=np.full(size, np.nan),
        undiagnosed_risk=np.full(size, np.nan),
        questionnaire_risk=np.full(size, np.nan),
        glucose=np.full((size, 3), np.nan),
    )
    for rows in _chunks(size):
        # A slice's arrays are views, so filling them fills the result.
        _fill(result.take(rows))
    return result


def band_limits(clinic: Clinic, horizon: int) -> Floats:
    """Where `raised` and `high` begin. For a shorter horizon, the risks that lead there at a steady rate."""
    limits = np.array([clinic.raised_from, clinic.high_from])
    return limits if horizon == YEARS[-1] else with_hazard_ratio(limits, horizon / YEARS[-1])


def _fill(part: Assessment) -> None:
    facts, models = part.facts, part.models
    part.statuses[:] = facts.ruling().statuses
    part.prediabetes[:] = facts.prediabetes & part.assessed
    limits = band_limits(part.clinic, part.horizon)
    for question, asked in facts.asked.items():
        rows = asked & part.assessed
        if not rows.any():
            continue
        model, patients = models[question], facts.usable.take(rows)
        match question:
            case Question.FUTURE:
                part.risks[rows] = model.curve(patients, YEARS)
                thin = any_of(few_studied(patients).values())
                low, high = shown_range(model, patients, thin, [part.horizon])
                part.risk_low[rows], part.risk_high[rows] = low[:, 0], high[:, 0]
                least = np.where(facts.always_high, Band.HIGH.code, facts.never_low * Band.RAISED.code)[rows]
                part.bands[rows] = np.maximum(np.searchsorted(limits, part.risk[rows], side="right"), least)
            case Question.UNDIAGNOSED:
                part.undiagnosed_risk[rows] = model.figure(patients)
            case Question.GLUCOSE:
                part.glucose[rows] = np.column_stack(
                    [model.figure(patients), *model.estimate_interval(patients)]
                )
            case Question.QUESTIONNAIRE:
                part.questionnaire_risk[rows] = model.figure(patients)
    likely_now = part.undiagnosed_risk >= GUIDANCE.screening.undiagnosed_risk_from
    ruling = facts.ruling(models_advise_test=likely_now | (part.bands > Band.LOW.code))
    part.steps[:], part.next_test_due[:] = ruling.steps, ruling.next_test_due


def _chunks(size: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK) for start in range(0, max(size, 1), _CHUNK))
