"""From any model's raw score to calibrated answers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np
from scipy.optimize import brentq, minimize

from engine.arrays import Floats, Integers
from engine.models.links import AmountLink, CurveLink, Link, ProbabilityLink, Question
from engine.models.manifest import Calibration
from engine.training.likelihood import Intervals, Loss, Shape, log_loss, quantile_loss
from engine.training.sample import Sample

LONGEST_CURVE = 5
_FEWEST_FOLLOWED = 50
_LEAST_SLOPE = 0.05
_EXPONENT_LIMITS = (0.6, 3.0)
_EXPONENT_STIFFNESS = 4.0
_ROWS_AN_INTERVAL = 400


class FreeParameters(Enum):
    """What a calibration may change."""

    LEVEL = auto()
    LEVEL_AND_SLOPE = auto()


@dataclass(frozen=True)
class CalibrationLine:
    """An intercept and a slope for each pattern of key inputs."""

    intercepts: Floats
    slopes: Floats

    def apply(self, raw: Floats, patterns: Integers) -> Floats:
        score: Floats = self.intercepts[patterns] + self.slopes[patterns] * raw
        return score

    def calibration(self, link: Link) -> Calibration:
        return Calibration(
            link=link, intercepts=tuple(self.intercepts.tolist()), slopes=tuple(self.slopes.tolist())
        )


def calibrate(sample: Sample, raw: Floats, patterns: Integers) -> Calibration:
    """A chance or an amount, from rows that the scores were not fitted to and that had every test.

    To calibrate several patterns of key inputs, repeat the sample's rows once for each. `future` takes
    `fit_curve` instead.
    """
    rows, free = sample.complete, FreeParameters.LEVEL_AND_SLOPE
    target, raw, patterns = sample.target[rows], raw[rows], patterns[rows]
    if sample.question is Question.GLUCOSE:
        line = fit_line(quantile_loss(target, 0.5), raw, patterns, free)
        return line.calibration(amount_link(target - line.apply(raw, patterns), raw))
    return fit_line(log_loss(target), raw, patterns, free).calibration(ProbabilityLink())


def fit_line(
    loss: Loss, raw: Floats, patterns: Integers, free: FreeParameters, weight: Floats | float = 1.0
) -> CalibrationLine:
    count, centre = int(patterns.max()) + 1, float(raw.mean())
    centred = raw - centre

    def total(parameters: Floats) -> tuple[float, Floats]:
        levels, slopes = parameters.reshape(2, count)
        value, gradient, _ = loss(levels[patterns] + slopes[patterns] * centred)
        by_pattern = [np.bincount(patterns, weight * gradient * each, count) for each in (1, centred)]
        return float(np.mean(weight * value)), np.concatenate(by_pattern) / len(raw)

    slope_limits = (_LEAST_SLOPE, None) if free is FreeParameters.LEVEL_AND_SLOPE else (1, 1)
    bounds = [(None, None)] * count + [slope_limits] * count
    start = np.repeat([centre, 1.0], count)
    found = minimize(total, start, jac=True, bounds=bounds, options={"gtol": 1e-7, "ftol": 1e-12})
    levels, slopes = found.x.reshape(2, count)
    return CalibrationLine(levels - slopes * centre, slopes)


def fit_curve(
    sample: Sample, raw: Floats, patterns: Integers, saturation: float
) -> tuple[CalibrationLine, Shape]:
    """Turn a risk score into curves under the interval likelihood, fitting line and shape by turns."""
    sample, free = within_shown_years(sample), FreeParameters.LEVEL_AND_SLOPE
    intervals, shape = Intervals(sample), Shape.constant(saturation)
    for _ in range(2):
        line = fit_line(intervals.under(shape), raw, patterns, free)
        shape = fit_shape(sample, line.apply(raw, patterns), saturation)
    return fit_line(intervals.under(shape), raw, patterns, free), shape


def fit_shape(sample: Sample, score: Floats, saturation: float, weight: Floats | float = 1.0) -> Shape:
    """The exponent at the scores of low, middling and high-risk cases. With few cases it barely varies.

    Exponent and level trade off, so the score is free to move meanwhile. Refit it under the shape afterwards.
    """
    intervals = Intervals(sample)
    low, middle, high = np.quantile(score[sample.is_case], [0.1, 0.5, 0.9])
    scores = np.array([min(low, middle - 1), middle, max(high, middle + 1)])
    line = np.array([np.ones(len(score)), score - middle])
    # Where everyone was followed equally long the data say nothing, and the hazard is taken as constant.
    steps = np.diff(np.eye(3), axis=0)
    stiffness = _EXPONENT_STIFFNESS * steps.T @ steps + np.eye(3) / 3

    def total(parameters: Floats) -> tuple[float, Floats]:
        exponents, moved = parameters[:3], score + parameters[3:] @ line
        losses, in_exponent = intervals.losses(moved, Shape(scores, exponents, saturation))
        shares = np.array([np.interp(moved, scores, corner) for corner in np.eye(3)])
        pull = stiffness @ (exponents - 1)
        gradient = np.concatenate([shares @ (weight * in_exponent) + pull, line @ (weight * losses.gradient)])
        return float(np.sum(weight * losses.value) + pull @ (exponents - 1) / 2), gradient

    bounds = [_EXPONENT_LIMITS] * 3 + [(-3, 3), (-0.5, 0.5)]
    return Shape(
        scores, minimize(total, [1, 1, 1, 0, 0], jac=True, bounds=bounds, tol=1e-7).x[:3], saturation
    )


def shift_to_mean(
    figure: Callable[[Floats], Floats], score: Floats, mean: float, weight: Floats | None = None
) -> float:
    """What to add to every score so that the mean figure is `mean`."""
    return float(brentq(lambda shift: np.average(figure(score + shift), weights=weight) - mean, -30, 30))


def within_shown_years(sample: Sample) -> Sample:
    """Stop dated follow-up soon after the curve ends, or later years would pull its shape away.

    Status at a last visit cannot be cut short, since nobody knows on which side of the cut a case began.
    """
    if not (sample.healthy_at > 0).any():
        return sample
    end = LONGEST_CURVE + 1.0
    late = sample.years > end
    return replace(
        sample,
        target=sample.target * ~late,
        years=np.minimum(sample.years, end),
        healthy_at=sample.healthy_at * ~late,
    )


def years_followed(sample: Sample) -> int:
    """The last whole year, up to 5, that enough people reached: a curve claims nothing past it."""
    reached = np.sort(sample.years)[-min(_FEWEST_FOLLOWED, len(sample))]
    # A "five-year" check-up is often a few weeks early.
    return min(LONGEST_CURVE, int(reached + 0.1))


def curve_link(shape: Shape, sample: Sample) -> CurveLink:
    first_seen = float(np.quantile(sample.years[sample.is_case], 0.01))
    return shape.link(years_followed(sample), observed_from=round(first_seen, 1))


def amount_link(errors: Floats, spread: Floats) -> AmountLink:
    """The 5th and 95th percentile of the errors among people of like spread, finest where it is widest."""
    order = np.argsort(spread)
    shares = np.array([0.15, 0.35, 0.55, 0.7, 0.82, 0.9, 0.95, 0.98])
    cuts = (shares * len(order)).astype(int)
    cuts = cuts[np.minimum(cuts, len(order) - cuts) >= _ROWS_AN_INTERVAL]
    groups = np.split(order, cuts)
    return AmountLink(
        spreads=tuple(float(np.median(spread[rows])) for rows in groups),
        below=tuple(max(0.0, -float(np.quantile(errors[rows], 0.05))) for rows in groups),
        above=tuple(max(0.0, float(np.quantile(errors[rows], 0.95))) for rows in groups),
    )
