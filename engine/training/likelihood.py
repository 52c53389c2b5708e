"""The losses that models are fitted under, each with its first two derivatives in the score.

For `future` it is the interval-censored likelihood: a case contributes S(healthy_at) - S(years), and anyone
else S(years). Onset dates, yearly check-ups and status at a last visit are all intervals of that kind.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Floats
from engine.models.links import CurveLink
from engine.training.sample import Sample

MIDDLE_YEAR = 3.0
_LARGEST_LOG_HAZARD = 5.0
_SOFTNESS = 0.1


class Losses(NamedTuple):
    """One entry a row. `curvature` is never negative, and may only approximate the second derivative."""

    value: Floats
    gradient: Floats
    curvature: Floats


Loss = Callable[[Floats], Losses]


def log_loss(target: Floats) -> Loss:
    def at(score: Floats) -> Losses:
        softplus = np.logaddexp(0, score)
        chance = np.exp(score - softplus)
        return Losses(softplus - target * score, chance - target, chance * (1 - chance))

    return at


def quantile_loss(target: Floats, quantile: float) -> Loss:
    """The pinball loss in mmol/L, rounded off at its corner so that Newton's method applies."""

    def at(score: Floats) -> Losses:
        error = score - target
        size = np.hypot(error, _SOFTNESS)
        tilt = 1 - 2 * quantile
        return Losses(size + tilt * error, error / size + tilt, 1 / size)

    return at


@dataclass(frozen=True)
class Shape:
    """Weibull curves whose exponent varies with risk: log H(t) = score + exponent(score) * log(t / 3).

    The exponent is straight between `scores` and level beyond them.
    """

    scores: Floats
    exponents: Floats

    @classmethod
    def constant(cls, exponent: float = 1.0) -> Self:
        return cls(np.array([-6.0, 0.0]), np.full(2, exponent))

    @classmethod
    def of(cls, link: CurveLink) -> Self:
        table, times = np.array(link.log_hazard), np.log(link.years)
        return cls(np.array(link.scores), (table[:, -1] - table[:, 0]) / (times[-1] - times[0]))

    def exponent(self, score: Floats) -> Floats:
        exponent: Floats = np.interp(score, self.scores, self.exponents)
        return exponent

    def exponent_slope(self, score: Floats) -> Floats:
        slopes = np.concatenate([[0], np.diff(self.exponents) / np.diff(self.scores), [0]])
        return slopes[np.searchsorted(self.scores, score)]

    def link(self, last_year: float, observed_from: float) -> CurveLink:
        years = np.array([0.5, *range(1, int(last_year) + 1)])
        table = self.scores[:, None] + self.exponents[:, None] * np.log(years / MIDDLE_YEAR)
        # However the exponent varies, a higher score must never give a lower risk.
        table = np.maximum.accumulate(table, axis=0)
        rows = tuple(map(tuple, table.tolist()))
        return CurveLink(tuple(self.scores.tolist()), tuple(years.tolist()), rows, observed_from)


class Intervals:
    """A sample's outcomes, set out for the interval likelihood."""

    def __init__(self, sample: Sample) -> None:
        self._cases = np.flatnonzero(sample.is_case)
        self._end = np.log(sample.years / MIDDLE_YEAR)
        healthy_at = sample.healthy_at[self._cases]
        self._seen_healthy = healthy_at > 0
        self._start = np.log(np.where(self._seen_healthy, healthy_at, MIDDLE_YEAR) / MIDDLE_YEAR)

    def losses(self, score: Floats, shape: Shape) -> tuple[Losses, Floats]:
        """The losses, and their derivative in each row's exponent."""
        cases, exponent = self._cases, shape.exponent(score)
        by_end = np.exp(np.minimum(score + exponent * self._end, _LARGEST_LOG_HAZARD))
        by_start = np.exp(np.minimum(score[cases] + exponent[cases] * self._start, _LARGEST_LOG_HAZARD))
        by_start *= self._seen_healthy
        within = np.maximum(by_end[cases] - by_start, 1e-12)
        odds = 1 / np.expm1(within)

        value, in_score, curvature = by_end.copy(), by_end.copy(), by_end.copy()
        in_exponent = by_end * self._end
        value[cases] = by_start - np.log(-np.expm1(-within))
        in_score[cases] = by_start - within * odds
        curvature[cases] = by_start + np.maximum(within * odds * (within * odds + within - 1), 0)
        in_exponent[cases] = by_start * (1 + odds) * self._start - in_exponent[cases] * odds
        gradient = in_score + in_exponent * shape.exponent_slope(score)
        return Losses(value, gradient, curvature), in_exponent

    def under(self, shape: Shape) -> Loss:
        return lambda score: self.losses(score, shape)[0]
