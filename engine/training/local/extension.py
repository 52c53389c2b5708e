"""Extending a model: its score, plus a curve for each of a clinic's predictors that says more."""

from collections.abc import Sequence
from dataclasses import replace as with_fields

import numpy as np
from msgspec.structs import replace
from scipy.linalg import block_diag

from engine.arrays import Floats, Integers
from engine.assessment.evidence.adjusted import adjusted
from engine.models.links import AmountLink
from engine.models.manifest import AddedCurve, Calibration
from engine.models.model import Model
from engine.training.calibration import FreeParameters, fit_line
from engine.training.default.curves import Segments, fit_curves
from engine.training.default.model import usable_predictors
from engine.training.likelihood import Loss, Losses, quantile_loss
from engine.training.local.predictors import OWN_GROUP
from engine.training.local.recalibration import resized, risk_losses, with_line
from engine.training.local.shown import Scored
from engine.training.sample import Sample
from engine.variables.catalogue import Variable

_OWN_FROM, _KNOWN_FROM = 2.0, 3.0
"""The score test that a predictor must pass, in standard errors. The user chose their own ones beforehand."""
_STEP, _LEAST_CURVATURE = 0.2, 1e-4
_SCORE_SPAN, _SLOPE_LIMITS, _SLOPE_PRIOR = 60.0, (0.3, 2.0), 2.0
_WIDER = 2.5
"""A predictor that has passed the test is held back less than the default model's minor inputs are."""
_GLUCOSE_SCALE = 0.25
_ENOUGH_BLANK = 50
"""In cases. So many without a predictor have already set the level of a blank."""


def extend(current: Model, scored: Scored, base: Calibration, last_year: int) -> Calibration:
    """`base` is the current model, recalibrated. It comes back as it is if no predictor says more.

    An input with a published effect keeps that, which rests on far more cases than a clinic has.
    """
    sample, score, is_amount = scored.sample, scored.score(base), isinstance(base.link, AmountLink)
    loss, published = _loss(scored, base, last_year), adjusted(current).effects
    at_start = loss(score)
    columns = [
        column
        for name in usable_predictors(sample)
        if name not in published
        and _says_more(
            (column := sample.cohort.columns[name]).variable, column.values, score, at_start, sample.person
        )
    ]
    if not columns:
        return base
    scale = _GLUCOSE_SCALE if is_amount else 1.0
    centre = float(np.median(score))
    least, most = np.column_stack([np.multiply(_SLOPE_LIMITS, _SCORE_SPAN) / scale, [-1e-9, 1e-9]])
    penalty = np.diag([(scale / _SLOPE_PRIOR / _SCORE_SPAN) ** 2, 1])
    line = Segments("", centre + np.array([-0.5, 0.5]) * _SCORE_SPAN, penalty, least, most)
    forms = [line, *(_form(each.variable, each.values) for each in columns)]
    values = [score, *(each.values for each in columns)]
    level, (first, *curves) = fit_curves(forms, values, loss, np.ones(len(score)), score.mean(), scale)
    slope = float(np.diff(first.heights)[0] / _SCORE_SPAN)
    shift = level + float(first.at(np.array([centre]))[0]) - slope * centre
    extended = with_line(base, shift, slope, 2 ** len(current.manifest.key_inputs))
    added = tuple(
        AddedCurve(
            column.variable.name,
            tuple(curve.knots.tolist()),
            tuple(curve.heights.round(4).tolist()),
            (0.0,) * len(curve.knots),
        )
        for column, curve in zip(columns, curves, strict=True)
    )
    extended = replace(extended, added=(*(extended.added or ()), *added))
    if isinstance(base.link, AmountLink):
        errors = sample.target - scored.evidence - scored.score(extended)
        return replace(extended, link=resized(base.link, errors, scored.spread))
    return extended


def new_curves(current: Model, extended: Calibration) -> tuple[AddedCurve, ...]:
    return (extended.added or ())[len(current.calibration.added or ()) :]


def with_errors(current: Model, extended: Calibration, by_fold: Sequence[Calibration]) -> Calibration:
    """Each new curve's standard error, by the jackknife over the folds that were left out."""

    def jackknifed(curve: AddedCurve) -> AddedCurve:
        heights = np.zeros((len(by_fold), len(curve.knots)))
        for row, fold in zip(heights, by_fold, strict=True):
            for each in (each for each in new_curves(current, fold) if each.name == curve.name):
                row += np.interp(curve.knots, each.knots, each.heights)
        return replace(
            curve, errors=tuple((heights.std(axis=0) * (len(by_fold) - 1) ** 0.5).round(4).tolist())
        )

    new = new_curves(current, extended)
    return replace(extended, added=(*(extended.added or ())[: -len(new)], *map(jackknifed, new)))


def with_blanks(current: Model, sample: Sample, extended: Calibration, last_year: int) -> Calibration:
    """Where few lacked a new predictor, what a blank means is learned by hiding it from everyone."""

    def learned(curve: AddedCurve) -> AddedCurve:
        if np.sum(~sample.cohort.known(curve.name) & (sample.target > 0)) >= _ENOUGH_BLANK:
            return curve
        hidden = Scored.of(current, with_fields(sample, cohort=sample.cohort.without(curve.name)))
        hidden = hidden.until(last_year)
        loss, rest = _loss(hidden, extended, last_year), hidden.score(extended) - hidden.raw
        one = np.zeros_like(hidden.patterns)
        line = fit_line(lambda score: loss(rest + score), hidden.raw, one, FreeParameters.LEVEL_AND_SLOPE)
        return replace(curve, if_blank=(float(line.intercepts[0]), float(line.slopes[0]) - 1))

    new = new_curves(current, extended)
    return replace(extended, added=(*(extended.added or ())[: -len(new)], *map(learned, new)))


def _loss(scored: Scored, base: Calibration, last_year: int) -> Loss:
    """A saved link is a table, so its derivatives are taken by differences."""
    if isinstance(base.link, AmountLink):
        return quantile_loss(scored.sample.target - scored.evidence, 0.5)

    def at(score: Floats) -> Losses:
        below, value, above = (
            risk_losses(base.link, scored.sample, score + step, scored.evidence, last_year)
            for step in (-_STEP, 0, _STEP)
        )
        curvature = np.maximum((above - 2 * value + below) / _STEP**2, _LEAST_CURVATURE)
        return Losses(value, (above - below) / (2 * _STEP), curvature)

    return at


def _says_more(variable: Variable, values: Floats, score: Floats, losses: Losses, person: Integers) -> bool:
    """A score test of its trend, its bend or each answer, beyond what the score already carries."""
    known = ~np.isnan(values)
    if variable.answers:
        shapes = np.array([values[known] == code for code in range(1, len(variable.answers))], dtype=float)
    else:
        ordered = np.sort(values[known])
        ranks = np.searchsorted(ordered, values[known]) + np.searchsorted(ordered, values[known], "right")
        trend = ranks / known.sum() - 1
        shapes = np.array([trend] if variable.direction else [trend, trend**2])
    line = np.column_stack([np.ones(known.sum()), score[known]])
    root = np.sqrt(losses.curvature[known])[:, None]
    beyond = shapes.T - line @ np.linalg.lstsq(line * root, shapes.T * root)[0]
    pulls = np.array([np.bincount(person[known], -each * losses.gradient[known]) for each in beyond.T]).T
    deviates = pulls.sum(axis=0) / np.maximum(np.sqrt((pulls**2).sum(axis=0)), 1e-9)
    strongest = (deviates * variable.direction if variable.direction else np.abs(deviates)).max()
    return bool(strongest >= (_OWN_FROM if variable.group == OWN_GROUP else _KNOWN_FROM))


def _form(variable: Variable, values: Floats) -> Segments:
    """It keeps to the direction that medicine knows. A blank is its zero."""
    form = Segments.of(replace(variable, name=""), values[~np.isnan(values)])
    return with_fields(form, penalty=block_diag(form.penalty[:-1, :-1] / _WIDER**2, 1e12))
