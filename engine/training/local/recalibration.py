"""A model's calibration, adjusted to a clinic's outcomes. Its graph is left as it is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize

from engine.arrays import Floats, Integers
from engine.models.links import AmountLink, CurveLink, Link
from engine.models.manifest import Calibration
from engine.models.model import Model
from engine.training.calibration import FreeParameters, fit_line
from engine.training.evaluation import Predictions
from engine.training.evaluation.measures import negative_log_likelihood
from engine.training.likelihood import log_loss, quantile_loss
from engine.training.local.verdict import Rung
from engine.training.sample import Sample
from engine.variables.cohort import Rows

# Prior standard deviations, which keep to the current model wherever a clinic's cases say little.
_SLOPE, _PATTERN, _STEEPNESS, _CURVATURE, _EVENNESS = 0.5, 0.4, 0.7, 0.3, 0.7
_SCORE_STEP, _LOG_TIME_STEP = 0.1, 0.04
_SMALLEST_RISE = 1e-3
_NARROWEST = 0.05


@dataclass(frozen=True)
class Scored:
    """A sample, with what the current model's graph says of each row."""

    sample: Sample
    raw: Floats
    patterns: Integers
    spread: Floats

    @classmethod
    def of(cls, model: Model, sample: Sample) -> Self:
        cohort = sample.cohort
        return cls(sample, model.raw_score(cohort), model.patterns(cohort), model.spread(cohort))

    def take(self, rows: Rows) -> Self:
        return type(self)(self.sample.take(rows), self.raw[rows], self.patterns[rows], self.spread[rows])

    def predict(self, calibration: Calibration) -> Predictions:
        score = calibration.apply(self.raw, self.patterns)
        return Predictions.of_scores(self.sample, calibration.link, score, self.spread)


def recalibrate(current: Model, scored: Scored, rung: Rung, last_year: int) -> Calibration:
    """The current calibration with a new line on top of it, and for `future` a curve to `last_year`."""
    old, sample = current.calibration, scored.sample
    score, count = old.apply(scored.raw, scored.patterns), 2 ** len(current.manifest.key_inputs)
    link: Link
    if isinstance(old.link, AmountLink):
        free = FreeParameters.LEVEL_AND_SLOPE if rung is Rung.SLOPE else FreeParameters.LEVEL
        line = fit_line(quantile_loss(sample.target, 0.5), score, np.zeros_like(scored.patterns), free)
        shifts, slope = line.intercepts, float(line.slopes[0])
        link = _resized(old.link, sample.target - shifts - slope * score, scored.spread)
    else:
        shifts, slope, link = _fit_risk(old.link, sample, score, scored.patterns, count, rung, last_year)
    every = np.arange(count)
    return Calibration(
        link=link,
        intercepts=tuple((shifts + slope * old.apply(np.zeros(count), every)).tolist()),
        slopes=tuple((slope * old.slope(every)).tolist()),
        level_error=sample.cases**-0.5 if isinstance(link, CurveLink) else 0.0,
        usual_contributions=old.usual_contributions,
        adjustment=old.adjustment,
    )


def _resized(link: AmountLink, errors: Floats, spread: Floats) -> AmountLink:
    """Each side is stretched until it misses one result in twenty, and stays widest where it was."""

    def side(widths: tuple[float, ...], misses: Floats) -> tuple[float, ...]:
        floored = np.maximum(widths, _NARROWEST)
        factor = np.quantile(misses / np.interp(spread, link.spreads, floored), 0.95, method="weibull")
        return tuple((floored * max(factor, 0)).tolist())

    return replace(link, below=side(link.below, -errors), above=side(link.above, errors))


def _fit_risk(
    link: Link, sample: Sample, score: Floats, patterns: Integers, count: int, rung: Rung, last_year: int
) -> tuple[Floats, float, Link]:
    """What to add for each pattern, what to multiply by, and the link, by penalised likelihood."""
    centre = float(score[sample.is_case].mean())
    shape = _CurveShape(link, sample, last_year, centre) if isinstance(link, CurveLink) else None
    shaping = shape.size if shape and rung is not Rung.LEVEL else 0
    line = 1 + count if rung is Rung.SLOPE else 0
    weight, score, patterns, loss = _grouped(sample, score, patterns)

    def unpacked(parameters: Floats) -> tuple[Floats, float, Link]:
        slope = float(np.exp(parameters[1])) if line else 1.0
        by_pattern = parameters[2 : 1 + line] if line else np.zeros(count)
        shifts = parameters[0] + by_pattern + centre * (1 - slope)
        return shifts, slope, shape.link(parameters[1 + line :]) if shape else link

    def total(parameters: Floats) -> float:
        shifts, slope, new = unpacked(parameters)
        scales = np.array([_SLOPE, *[_PATTERN] * count])[:line]
        penalty = np.sum((parameters[1 : 1 + line] / scales) ** 2) + _CurveShape.penalty(
            parameters[1 + line :]
        )
        return float(weight @ loss(new, shifts[patterns] + slope * score) + penalty / 2) / sample.cases

    bounds = [(-12, 12)] + [(-3, 3)] * (line + shaping)
    found = minimize(total, np.zeros(len(bounds)), bounds=bounds, options={"ftol": 1e-8, "eps": 1e-6})
    shifts, slope, new = unpacked(found.x)
    if isinstance(new, CurveLink):
        new = replace(new, years=new.years[:-1], log_hazard=tuple(row[:-1] for row in new.log_hazard))
    return shifts, slope, new


def _grouped(
    sample: Sample, score: Floats, patterns: Integers
) -> tuple[Floats, Floats, Integers, Callable[[Link, Floats], Floats]]:
    """Rows that are nearly alike as one weighted row, so that a fit costs the same for any number of them."""
    years, healthy_at = np.nan_to_num(sample.years, nan=1), sample.healthy_at
    steps = [score / _SCORE_STEP, np.log(years) / _LOG_TIME_STEP, np.log1p(healthy_at) / _LOG_TIME_STEP]
    places = [(each - each.min()).round().astype(int) for each in (*steps, patterns, sample.target)]
    cells = np.ravel_multi_index(places, [each.max() + 1 for each in places])
    _, first, group = np.unique(cells, return_index=True, return_inverse=True)
    weight = np.bincount(group).astype(float)
    score, years, healthy_at = (np.bincount(group, each) / weight for each in (score, years, healthy_at))
    is_case = sample.is_case[first]

    def loss(link: Link, new: Floats) -> Floats:
        if not isinstance(link, CurveLink):
            return log_loss(is_case * 1.0)(new).value
        by_end = link.risk(new, np.minimum(years, link.years[-1]))
        likelihood = 1 - by_end
        likelihood[is_case] = by_end[is_case] - link.risk(new[is_case], healthy_at[is_case])
        return negative_log_likelihood(likelihood)

    return weight, score, patterns[first], loss


class _CurveShape:
    """A new baseline hazard. Each year's rise in the table is scaled, so a curve can never come to fall.

    The table runs a year past the last, along the same trend, to take in the visits just after it.
    """

    def __init__(self, link: CurveLink, sample: Sample, last_year: int, centre: float) -> None:
        self._link, self._years = link, np.array([0.5, *range(1, last_year + 2)])
        times, known = np.log(self._years), np.log(link.years)
        table = np.array(link.log_hazard)
        trend = (table[:, -1] - table[:, -2]) / (known[-1] - known[-2])
        first = (table[:, 1] - table[:, 0]) / (known[1] - known[0])
        self._table = (
            np.array([np.interp(times, known, row) for row in table])
            + np.outer(trend, np.maximum(times - known[-1], 0))
            + np.outer(first, np.minimum(times - known[0], 0))
        )
        self._rises = np.log(np.maximum(np.diff(self._table, axis=1), _SMALLEST_RISE))
        self._usual = self._rises[np.abs(np.array(link.scores) - centre).argmin()]
        self._anchor = int(np.abs(self._years - np.median(sample.years)).argmin())
        self._first_seen = round(float(np.quantile(sample.years[sample.is_case], 0.01)), 1)
        self.size = last_year + 1

    def link(self, parameters: Floats) -> CurveLink:
        """The first evens out the shape across levels of risk. The rest scale each year's rise, as logs."""
        table, observed_from = self._table, self._link.observed_from
        if len(parameters):
            scales = np.append(parameters[1:], parameters[-1])
            rises = np.exp(self._rises + parameters[0] * (self._usual - self._rises) + scales)
            climbed = np.cumsum(np.pad(rises, ((0, 0), (1, 0))), axis=1)
            table = table[:, [self._anchor]] + climbed - climbed[:, [self._anchor]]
            observed_from = self._first_seen
        table = np.maximum.accumulate(table, axis=0)
        return CurveLink(
            self._link.scores, tuple(self._years.tolist()), tuple(map(tuple, table.tolist())), observed_from
        )

    @staticmethod
    def penalty(parameters: Floats) -> float:
        if not len(parameters):
            return 0.0
        scales = parameters[1:]
        return float(
            (parameters[0] / _EVENNESS) ** 2
            + (scales.mean() / _STEEPNESS) ** 2
            + np.sum((np.diff(scales) / _CURVATURE) ** 2)
        )
