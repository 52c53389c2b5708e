"""A model's answers for a sample, in the form that every evaluation takes."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from engine.arrays import Floats
from engine.models.links import YEARS, AmountLink, CurveLink, Link
from engine.models.model import Model
from engine.training.sample import Sample
from engine.variables.cohort import Rows


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """One row a patient. What does not apply to the question is NaN."""

    figure: Floats
    """A probability, mmol/L, or the risk at the curve's horizon."""
    low: Floats
    high: Floats
    """The ends of an estimate's 90% interval."""
    yearly: Floats
    """The risk by each of `YEARS`; NaN past the end of the curve."""
    when_healthy: Floats
    when_last_seen: Floats
    """The risk by the sample's `healthy_at` and by its `years`, or by the curve's end if that is sooner."""
    curve_end: Floats
    """The last of `YEARS` that the curve reaches."""

    @classmethod
    def empty(cls, size: int) -> Self:
        """To be filled fold by fold."""
        blank = {each.name: np.full(size, np.nan) for each in fields(cls)}
        return cls(**(blank | {"yearly": np.full((size, len(YEARS)), np.nan)}))

    @classmethod
    def of(cls, figure: Floats, interval: tuple[Floats, Floats] | None = None) -> Self:
        """From probabilities, or from estimates and their intervals."""
        bare = replace(cls.empty(len(figure)), figure=np.array(figure, dtype=np.float64))
        return bare if interval is None else replace(bare, low=interval[0], high=interval[1])

    @classmethod
    def of_curves(cls, sample: Sample, risk: Callable[[Floats], Floats], end: float) -> Self:
        """From a function that takes one time a patient, up to `end`, and gives their risks by then."""
        curves, end = cls.empty(len(sample)), min(int(end), YEARS[-1])
        for column, year in enumerate(YEARS[:end]):
            curves.figure[:] = curves.yearly[:, column] = risk(np.full(len(sample), float(year)))
        curves.when_healthy[:] = np.where(sample.healthy_at > 0, risk(np.minimum(sample.healthy_at, end)), 0)
        curves.when_last_seen[:] = risk(np.minimum(sample.years, end))
        curves.curve_end[:] = end
        return curves

    @classmethod
    def of_scores(cls, sample: Sample, link: Link, score: Floats, spread: Floats | None = None) -> Self:
        """From calibrated scores, for any question."""
        if isinstance(link, CurveLink):
            return cls.of_curves(sample, lambda years: link.risk(score, years), link.years[-1])
        if isinstance(link, AmountLink):
            return cls.of(score, link.interval(score, score if spread is None else spread))
        return cls.of(link.figure(score))

    def by(self, years: Floats) -> Floats:
        """Each row's risk by its own one of `YEARS`."""
        return np.asarray(self.yearly[np.arange(len(years)), years.astype(int) - YEARS[0]])

    def until(self, end: Floats) -> Self:
        """The same curves, cut off at a whole year that they all reach."""
        most = self.by(end)
        return replace(
            self,
            figure=most,
            yearly=np.where(end[:, None] < YEARS, np.nan, self.yearly),
            when_healthy=np.minimum(self.when_healthy, most),
            when_last_seen=np.minimum(self.when_last_seen, most),
            curve_end=end,
        )

    def fill(self, rows: Rows, answers: "Predictions") -> None:
        for each in fields(self):
            getattr(self, each.name)[rows] = getattr(answers, each.name)

    def take(self, rows: Rows) -> Self:
        return replace(self, **{each.name: getattr(self, each.name)[rows] for each in fields(self)})


def predict(model: Model, sample: Sample) -> Predictions:
    link = model.calibration.link
    spread = model.spread(sample.cohort) if isinstance(link, AmountLink) else None
    return Predictions.of_scores(sample, link, model.score(sample.cohort), spread)
