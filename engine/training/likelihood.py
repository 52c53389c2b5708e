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
_KNEES = ((-2.5, 1.0, 1.0), (-0.2, 3.0, 1.4))
"""Where the level bends, how sharply, and by what multiple of `saturation`.

The second lies at a 3-year risk of 56%, the most that any group studied reached, so that a patient far
outside the data is not told that diabetes is certain.
"""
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
    """Weibull curves that vary with risk: log H(t) = level(score) + exponent(score) * log(t / 3).

    The exponent is straight between `scores` and constant beyond them. The level is the score itself at low
    risk, and loses the share `saturation` of its slope at high risk, where risk factors stop multiplying.
    """

    scores: Floats
    exponents: Floats
    saturation: float = 0.0

    @classmethod
    def constant(cls, saturation: float = 0.0) -> Self:
        return cls(np.array([-6.0, 0.0]), np.ones(2), saturation)

    def level(self, score: Floats) -> tuple[Floats, Floats]:
        """The level and its slope."""
        level, slope = score, np.ones(len(score))
        for knee, sharpness, share in _KNEES:
            past, lost = np.exp(np.minimum((level - knee) * sharpness, 50)), share * self.saturation
            level, slope = level - lost * np.log1p(past) / sharpness, slope * (1 - lost * past / (1 + past))
        return level, slope

    def exponent(self, score: Floats) -> tuple[Floats, Floats]:
        """The exponent and its slope."""
        slopes = np.concatenate([[0], np.diff(self.exponents) / np.diff(self.scores), [0]])
        return np.interp(score, self.scores, self.exponents), slopes[np.searchsorted(self.scores, score)]

    def link(self, last_year: float, observed_from: float) -> CurveLink:
        scores = np.union1d(np.arange(-8, 5, 0.5), [-16, 20])
        years = np.array([0.5, *range(1, int(last_year) + 1)])
        table = self.level(scores)[0][:, None] + self.exponent(scores)[0][:, None] * np.log(
            years / MIDDLE_YEAR
        )
        # However the exponent varies, a higher score must never give a lower risk.
        table = np.maximum.accumulate(table.round(5), axis=0)
        rows = tuple(map(tuple, table.tolist()))
        return CurveLink(tuple(scores.tolist()), tuple(years.tolist()), rows, observed_from)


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
        cases = self._cases
        (level, level_slope), (exponent, exponent_slope) = shape.level(score), shape.exponent(score)
        by_end = np.exp(np.minimum(level + exponent * self._end, _LARGEST_LOG_HAZARD))
        by_start = np.exp(np.minimum(level[cases] + exponent[cases] * self._start, _LARGEST_LOG_HAZARD))
        by_start *= self._seen_healthy
        within = np.maximum(by_end[cases] - by_start, 1e-12)
        odds = 1 / np.expm1(within)

        value, in_level, curvature = by_end.copy(), by_end.copy(), by_end.copy()
        in_exponent = by_end * self._end
        value[cases] = by_start - np.log(-np.expm1(-within))
        in_level[cases] = by_start - within * odds
        curvature[cases] = by_start + np.maximum(within * odds * (within * odds + within - 1), 0)
        in_exponent[cases] = by_start * (1 + odds) * self._start - in_exponent[cases] * odds
        gradient = in_level * level_slope + in_exponent * exponent_slope
        return Losses(value, gradient, curvature * level_slope**2), in_exponent

    def under(self, shape: Shape) -> Loss:
        return lambda score: self.losses(score, shape)[0]
