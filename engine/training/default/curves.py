"""Penalised piecewise-linear curves, one an input, fitted together by Newton's method with bounds.

A coefficient is the rise over one segment, so a monotone curve is a bound on each. The penalty is on
changes of slope (Eilers and Marx 1996), which straightens a curve where the data run out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.linalg import block_diag, cholesky, solve_triangular
from scipy.optimize import lsq_linear
from scipy.special import ndtr, ndtri

from engine.arrays import Floats
from engine.training.default.expectations import MAJOR_INPUTS
from engine.training.likelihood import Loss
from engine.variables.catalogue import Variable

_NORMAL_SCORES = np.array([-2.3, -1.3, -0.5, 0.3, 1.0, 1.7, 2.4])
# Prior standard deviations, in log-odds for one standard deviation of an input.
_SLOPE, _CURVATURE = 0.2, 0.08
_MAJOR_SLOPE, _MAJOR_CURVATURE = 2.0, 0.22
_ANSWER = 0.6
_MISSING = 0.3


@dataclass(frozen=True)
class InputCurve:
    """Straight between its knots and level beyond them."""

    name: str
    knots: Floats
    heights: Floats
    missing: float

    def at(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), self.missing, np.interp(values, self.knots, self.heights))

    def times(self, factor: float) -> Self:
        return replace(self, heights=self.heights * factor, missing=self.missing * factor)


@dataclass(frozen=True)
class Segments:
    """The form of one curve: a rise for each segment, and last a step for an unknown value."""

    name: str
    knots: Floats
    penalty: Floats
    least: Floats
    most: Floats

    @classmethod
    def of(cls, variable: Variable, known: Floats) -> Self:
        name, sign = variable.name, variable.direction
        least_slope = 0.0
        if major := MAJOR_INPUTS.get(name):
            knots = np.array(major.knots, dtype=float)
            widths = np.diff(np.log(knots)) / major.usual_spread
            penalty = _slope_penalty(widths, _MAJOR_SLOPE, _MAJOR_CURVATURE)
            least_slope = major.least_slope or 0.0
        elif variable.kind == "number":
            knots, widths = _knots_by_rank(known)
            penalty = _slope_penalty(widths, _SLOPE, _CURVATURE)
        else:
            knots = np.arange(max(2.0, len(variable.choices)))
            widths = np.ones(len(knots) - 1)
            penalty = np.eye(len(widths)) / _ANSWER**2
        unbounded = np.full(len(widths), np.inf)
        return cls(
            name,
            knots,
            block_diag(penalty, 1 / _MISSING**2),
            np.append(least_slope * widths if sign > 0 else -unbounded, -np.inf),
            np.append(0 * widths if sign < 0 else unbounded, np.inf),
        )

    def fill(self, values: Floats, design: Floats) -> Floats:
        """Write this curve's rows of a design, centred so that an unknown value is an average one."""
        unknown, ramps = np.isnan(values), design[:-1]
        np.subtract(values, self.knots[:-1, None], out=ramps, casting="same_kind")
        ramps *= (1 / np.diff(self.knots)[:, None]).astype(np.float32)
        np.clip(ramps, 0, 1, out=ramps)
        np.copyto(ramps, 0, where=unknown)
        means: Floats = ramps.sum(axis=1) / np.float32(max(1, (~unknown).sum()))
        ramps -= means[:, None]
        ramps *= ~unknown
        design[-1] = unknown
        return means

    def curve(self, coefficients: Floats, means: Floats) -> InputCurve:
        rises = coefficients[:-1]
        return InputCurve(
            self.name, self.knots, np.cumsum([0, *rises]) - rises @ means, float(coefficients[-1])
        )


def fit_curves(
    forms: Sequence[Segments],
    columns: Sequence[Floats],
    loss: Loss,
    weight: Floats,
    start: float,
    scale: float = 1.0,
) -> tuple[float, tuple[InputCurve, ...]]:
    """The intercept and the curves. `scale` is how much of the score is worth one unit of log-odds."""
    edges = np.cumsum([1, *(len(form.least) for form in forms)])
    spans = [slice(low, high) for low, high in pairwise(edges)]
    design = np.ones((edges[-1], len(weight)), dtype=np.float32)
    means = [form.fill(each, design[span]) for form, each, span in zip(forms, columns, spans, strict=True)]
    penalty = block_diag(1e-6, *(form.penalty for form in forms)) / scale**2
    least = np.concatenate([[-np.inf], *(form.least for form in forms)]) * scale
    most = np.concatenate([[np.inf], *(form.most for form in forms)]) * scale
    first = np.clip(np.eye(len(design))[0] * start, least, most)
    found = minimise(design, loss, weight, penalty, first, (least, most))
    curves = (form.curve(found[span], mean) for form, span, mean in zip(forms, spans, means, strict=True))
    return float(found[0]), tuple(curves)


def minimise(
    design: Floats, loss: Loss, weight: Floats, penalty: Floats, start: Floats, bounds: tuple[Floats, Floats]
) -> Floats:
    """Minimise the weighted loss of `coefficients @ design` plus a quadratic penalty, within bounds."""

    def at(coefficients: Floats) -> tuple[float, Floats, Floats]:
        value, gradient, curvature = loss((coefficients.astype(design.dtype) @ design).astype(np.float64))
        return float(weight @ value + coefficients @ penalty @ coefficients / 2), gradient, curvature

    best = start
    value, gradient, curvature = at(best)
    for _ in range(60):
        scaled = design * np.sqrt(weight * curvature).astype(design.dtype)
        hessian = scaled @ scaled.T + penalty
        slope = design @ (weight * gradient).astype(design.dtype) + penalty @ best
        step = _newton_step(hessian, slope, bounds[0] - best, bounds[1] - best)
        before = value
        for length in 0.5 ** np.arange(12):
            trial = np.clip(best + length * step, *bounds)
            if (tried := at(trial))[0] < value:
                best, (value, gradient, curvature) = trial, tried
                break
        if before - value < 0.1:
            break
    return best


def _newton_step(hessian: Floats, slope: Floats, least: Floats, most: Floats) -> Floats:
    """With the unbounded coefficients first, only the last block needs the slow bounded solver."""
    is_bounded = np.isfinite(least) | np.isfinite(most)
    order, free = np.argsort(is_bounded, kind="stable"), int(np.count_nonzero(~is_bounded))
    # Single precision can leave a nearly singular matrix just short of positive.
    root = cholesky((hessian + 1e-5 * np.diag(np.diag(hessian)))[np.ix_(order, order)])
    wanted, bounded = -solve_triangular(root, slope[order], trans="T"), order[free:]
    step = np.zeros(len(slope))
    if len(bounded):
        limits = (least[bounded], most[bounded])
        step[bounded] = lsq_linear(root[free:, free:], wanted[free:], limits, method="bvls").x
    rest = wanted[:free] - root[:free, free:] @ step[bounded]
    step[order[:free]] = solve_triangular(root[:free, :free], rest)
    return step


def _knots_by_rank(known: Floats) -> tuple[Floats, Floats]:
    """Knots at rounded percentiles, with the normal scores between them: lab results are skewed."""
    knots = np.unique([float(f"{each:.3g}") for each in np.quantile(known, ndtr(_NORMAL_SCORES))])
    if len(knots) < 2:
        return np.array([knots[0], knots[0] + 1]), np.ones(1)
    ranks = [((known < knot).mean() + (known <= knot).mean()) / 2 for knot in knots]
    return knots, np.maximum(np.diff(ndtri(np.clip(ranks, 0.005, 0.995))), 0.2)


def _slope_penalty(widths: Floats, slope: float, curvature: float) -> Floats:
    slopes = np.diag(1 / widths)
    changes = np.diff(slopes, axis=0)
    penalty: Floats = slopes**2 / len(widths) / slope**2 + changes.T @ changes / curvature**2
    return penalty
