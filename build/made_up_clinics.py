"""Made-up clinics whose outcomes follow a model's own answers, or stray from them in a known way."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from build.made_up import made_up_cohort
from engine.arrays import Floats
from engine.assessment.evidence.adjusted import adjusted
from engine.models.active import bundled
from engine.models.links import AmountLink, CurveLink, Question
from engine.models.model import Model
from engine.text.messages import verbatim
from engine.training.local.outcome import Observed
from engine.variables.catalogue import CATALOGUE
from engine.variables.cohort import Cohort, Column

_MONTHS = np.arange(1, 61) / 12


@dataclass(frozen=True)
class MadeUpClinic:
    """With nothing but a question, the bundled model is exactly right for it."""

    question: Question = Question.FUTURE
    shift: float = 0.0
    """Added to the model's score to give the truth."""
    slope: float = 1.0
    steepness: float = 1.0
    """Risk builds up with time to this power more than the model has it."""
    glucose_bias: float = 0.0
    """How far the laboratory's readings are from the truth."""
    marker: float = 0.0
    """The effect of a column of the clinic's own, for one standard deviation."""
    followed: tuple[float, float] = (1.0, 5.5)
    """The shortest and longest follow-up. Nobody is seen after the curve's end."""
    onset: bool = False

    @property
    def model(self) -> Model:
        return Model(bundled(self.question), "china")

    def patients(self, size: int, seed: int = 0) -> tuple[Observed, Floats]:
        """What the clinic recorded, and its own column."""
        rng, model = np.random.default_rng([seed, 7]), self.model
        cohort = made_up_cohort(size, seed, blanks=0).without("hba1c")
        marker, score = rng.standard_normal(size).round(2), _score_as_shown(model, self.question, cohort)
        score = score.mean() + self.slope * (score - score.mean()) + self.shift + self.marker * marker
        read = Column.of(CATALOGUE["fasting_glucose"], cohort.values("fasting_glucose") + self.glucose_bias)
        link, draw = model.calibration.link, rng.random(size)
        given: dict[str, Any] = {}
        if isinstance(link, CurveLink):
            given = self._followed(link, score, draw, rng.uniform(*self.followed, size).round(2).clip(max=5))
        elif isinstance(link, AmountLink):
            low, high = link.interval(score, model.spread(cohort))
            error = rng.standard_normal(size) / 1.645
            given["target"] = (score + error * np.where(error < 0, score - low, high - score)).round(2)
        else:
            given["target"] = 1.0 * (draw < link.figure(score))
        cohort = (
            cohort.with_columns([read]) if isinstance(link, CurveLink) else cohort.without("fasting_glucose")
        )
        return Observed(
            question=self.question, cohort=cohort, described=verbatim("Made up."), **given
        ), marker

    def write_sheet(self, path: Path, size: int, seed: int = 0) -> Path:
        """With the columns `patient_id`, `outcome`, `marker` and, for `future`, `years`."""
        observed, marker = self.patients(size, seed)
        columns = sheet_columns(observed.cohort) | {"marker": marker, "outcome": observed.target}
        return write_columns(path, columns | ({} if observed.years is None else {"years": observed.years}))

    def _followed(self, link: CurveLink, score: Floats, draw: Floats, years: Floats) -> dict[str, Floats]:
        def risk(by: Floats) -> Floats:
            hazard = -np.log1p(-link.risk(score, by).clip(max=1 - 1e-9))
            chance: Floats = -np.expm1(-hazard * (by / 3) ** (self.steepness - 1))
            return chance

        is_case = draw < risk(years)
        if not self.onset:
            return {"target": 1.0 * is_case, "years": years}
        healthy_at = (draw >= risk(_MONTHS[:, None])).sum(axis=0) / 12 * is_case
        years = np.where(is_case, healthy_at + 1 / 12, years)
        return {"target": 1.0 * is_case, "years": years, "healthy_at": healthy_at}


def _score_as_shown(model: Model, question: Question, cohort: Cohort) -> Floats:
    """The score that gives the figure which a clinic sees, with the published effects in it."""
    if question is not Question.FUTURE:
        return adjusted(model).level(cohort)
    scores, shown = np.linspace(-16, 12, 2801), adjusted(model)
    return np.interp(shown.figure_at(shown.level(cohort)), model.curve_link.figure(scores), scores)


def sheet_columns(cohort: Cohort) -> dict[str, Any]:
    columns: dict[str, Any] = {"patient_id": [f"MADE-UP-{row:06}" for row in range(len(cohort))]}
    columns["known_diabetes"] = ["no"] * len(cohort)
    for column in cohort.columns.values():
        variable = column.variable
        answers = np.array(variable.answers)
        columns[variable.header] = answers[column.values.astype(int)] if variable.answers else column.values
    return columns


def write_columns(path: Path, columns: Mapping[str, Any]) -> Path:
    def text(cell: object) -> object:
        return ("" if np.isnan(cell) else f"{cell:.6g}") if isinstance(cell, float) else cell

    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [columns, *(map(text, row) for row in zip(*columns.values(), strict=True))]
        )
    return path
