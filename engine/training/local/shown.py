"""A model's answers for a sample as a clinic sees them: with the published evidence that it lacks."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats, Integers
from engine.assessment.evidence.adjusted import adjusted
from engine.models.links import AmountLink, CurveLink, Question, hazard_of, with_hazard_ratio
from engine.models.manifest import Calibration
from engine.models.model import Model
from engine.training.evaluation import Predictions
from engine.training.evaluation.outcomes import has_onset_dates
from engine.training.sample import Sample
from engine.variables.cohort import Rows


@dataclass(frozen=True)
class Scored:
    """A sample, with what the current model says of each row. Any calibration can be tried on it."""

    sample: Sample
    raw: Floats
    patterns: Integers
    spread: Floats
    evidence: Floats
    """What published effects, old results and a missing BMI add. A fit holds it aside, to count it once."""

    @classmethod
    def of(cls, model: Model, sample: Sample) -> Self:
        cohort, link = sample.cohort, model.calibration.link
        raw, patterns = model.raw_score(cohort), model.patterns(cohort)
        score = model.calibration.score(raw, patterns, cohort)
        level = np.log(np.expm1(hazard_of(link.figure(score)))) if isinstance(link, CurveLink) else score
        spread = model.spread(cohort) if isinstance(link, AmountLink) else raw
        return cls(sample, raw, patterns, spread, (adjusted(model).level(cohort) - level).round(6))

    def take(self, rows: Rows) -> Self:
        arrays = (each[rows] for each in (self.raw, self.patterns, self.spread, self.evidence))
        return type(self)(self.sample.take(rows), *arrays)  # type: ignore[arg-type]

    def until(self, end: int) -> Self:
        """As `within_curve`."""
        rows = self.take(_seen_by(self.sample, end))
        return replace(rows, sample=within_curve(rows.sample, end))

    def score(self, calibration: Calibration) -> Floats:
        return calibration.score(self.raw, self.patterns, self.sample.cohort)

    def predict(self, calibration: Calibration) -> Predictions:
        """For `future`, if nobody died, which is what follow-up of the living can check."""
        link, score = calibration.link, self.score(calibration)
        if not isinstance(link, CurveLink):
            return Predictions.of_scores(self.sample, link, score + self.evidence, self.spread)
        ratio = evidence_ratio(link, score, self.evidence, link.horizon)
        return Predictions.of_curves(
            self.sample, lambda years: with_hazard_ratio(link.risk(score, years), ratio), link.years[-1]
        )


def predict_shown(model: Model, sample: Sample) -> Predictions:
    return Scored.of(model, sample).predict(model.calibration)


def evidence_ratio(link: CurveLink, score: Floats, evidence: Floats, horizon: float) -> ArrayLike:
    """The evidence, which adds to the log-odds at the horizon, as a ratio of hazards."""
    if not evidence.any():
        return 1.0
    hazard = hazard_of(link.risk(score, horizon))
    return np.asarray(np.logaddexp(0, np.log(np.expm1(hazard)) + evidence) / hazard)


def within_curve(sample: Sample, end: int) -> Sample:
    """Follow-up only as far as the curve is shown, since later years would bend it."""
    if not has_onset_dates(sample):
        return sample.take(_seen_by(sample, end))
    is_case = sample.is_case & (sample.healthy_at < end)
    years = np.where(is_case, sample.years, np.minimum(sample.years, end))
    return replace(sample, target=is_case * 1.0, years=years, healthy_at=sample.healthy_at * is_case)


def _seen_by(sample: Sample, end: int) -> Rows:
    is_status = sample.question is Question.FUTURE and not has_onset_dates(sample)
    return sample.years < end + 1 if is_status else slice(None)
