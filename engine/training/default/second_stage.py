"""Adding to a `future` model the inputs that only a second, smaller cohort has.

That cohort teaches how much each input tells. It does not set the level of risk: every addition is anchored
so that learning the input leaves the cohort's mean risk as it was.
"""

from collections.abc import Callable
from dataclasses import replace

import msgspec
import numpy as np

from engine.arrays import Floats
from engine.training.calibration import fit_shape, shift_to_mean
from engine.training.default.curves import InputCurve, Segments, fit_curves, minimise
from engine.training.default.model import DefaultFit
from engine.training.default.scorer import ScorerTerm
from engine.training.likelihood import Intervals, Losses, Shape
from engine.training.sample import Sample
from engine.variables.catalogue import CATALOGUE
from engine.variables.cohort import Cohort

_GGT_KNOTS = np.array([8.0, 12, 20, 35, 60, 100, 200])
_BEYOND_BMI = (
    InputCurve("waist", np.array([50.0, 180]), np.array([0.0, 13]), 0),
    InputCurve("ggt", _GGT_KNOTS, np.log(_GGT_KNOTS), 0),
    InputCurve("fatty_liver", np.array([0.0, 1]), np.array([0.0, 1]), 0),
)
"""Inputs that count only for how far they differ from what age, sex and BMI would suggest."""
_DIFFER_BY_POPULATION = ("family_history", "waist")
"""These are key inputs too, so that in each population a blank stands for that population's average."""
_EFFECT_PRIOR = 0.5
_MOST_OF_BMI = 0.6
_SLOPE_LIMITS = (0.3, 1.0)
_SCORE_SPAN = 40.0


def extend(base: DefaultFit, second: Sample, weight: Floats | None = None) -> DefaultFit:
    weight = np.ones(len(second)) if weight is None else weight
    glucose = ("fasting_glucose",)
    alone, _, _ = _hba1c_stage(base, second, second.cohort.without(*glucose), weight)
    both, shape, score = _hba1c_stage(base, second, second.cohort, weight)
    # The calibration multiplies the whole score by the stage's slope, so its curve is stored divided by it.
    terms = (
        replace(alone[0], known=("hba1c",), unknown=glucose).times(1 / alone[1]),
        replace(both[0], known=("hba1c", *glucose)).times(1 / both[1]),
    )
    slopes = (1.0, 1.0, alone[1], both[1]) * 2 ** len(_DIFFER_BY_POPULATION)
    fitted = replace(
        base,
        scorer=base.scorer.extended(*terms),
        key_inputs=(*glucose, "hba1c", *_DIFFER_BY_POPULATION),
        calibration=msgspec.structs.replace(base.calibration, slopes=slopes),
    )
    others = (term.times(1 / both[1]) for term in _beyond_bmi(second, shape, score, weight))
    for term in _leaving_bmi_rising(fitted, list(others)):
        fitted = _with_anchored(fitted, term, second.cohort)
    return fitted


def _hba1c_stage(
    base: DefaultFit, second: Sample, cohort: Cohort, weight: Floats
) -> tuple[tuple[ScorerTerm, float], Shape, Floats]:
    """An HbA1c term with a free slope on the first stage; then the second cohort's own shape and scores."""
    first, hba1c = base.raw(cohort), cohort.values("hba1c")
    least, most = np.column_stack([np.multiply(_SLOPE_LIMITS, _SCORE_SPAN), [-1, 1]])
    line = Segments("first", np.array([-0.5, 0.5]) * _SCORE_SPAN, np.diag([1e-6, 1]), least, most)
    forms = [line, Segments.of(CATALOGUE["hba1c"], hba1c)]
    shape = Shape.constant(base.saturation)
    for _ in range(2):
        level, (slope_curve, curve) = fit_curves(
            forms, [first, hba1c], Intervals(second).under(shape), weight, -5
        )
        score = level + slope_curve.at(first) + curve.at(hba1c)
        shape = fit_shape(second, score, base.saturation, weight)
    slope = float(np.diff(slope_curve.heights)[0] / _SCORE_SPAN)
    figure = base.calibration.link.figure
    anchor = shift_to_mean(figure, slope * first + curve.at(hba1c), figure(first).mean())
    return (ScorerTerm(anchor, (replace(curve, missing=0.0),)), slope), shape, score


def _beyond_bmi(second: Sample, shape: Shape, score: Floats, weight: Floats) -> list[ScorerTerm]:
    basics = [second.cohort.values(name) for name in ("bmi", "age", "sex")]
    forms = [
        Segments.of(CATALOGUE[name], each) for name, each in zip(("bmi", "age", "sex"), basics, strict=True)
    ]
    terms, residuals = [], []
    for curve in (each for each in _BEYOND_BMI if second.cohort.known(each.name).any()):
        values = second.cohort.values(curve.name)
        seen, known = curve.at(values), ~np.isnan(values)
        level, (bmi, *others) = fit_curves(forms, basics, _squared_loss(seen), weight * known, seen.mean())
        bmi = replace(bmi, heights=np.minimum(bmi.heights, curve.heights[-1] - level))
        expected = level + sum(each.at(column) for each, column in zip((bmi, *others), basics, strict=True))
        residuals.append(np.where(known, seen - expected, 0))
        terms.append(
            ScorerTerm(-level, (curve, *(each.times(-1) for each in (bmi, *others))), known=(curve.name,))
        )
    loss = Intervals(second).under(shape)
    count = len(terms)
    effects = minimise(
        np.array([np.ones(len(score)), *residuals]),
        lambda added: loss(score + added),
        weight,
        np.eye(count + 1) / _EFFECT_PRIOR**2,
        np.zeros(count + 1),
        (np.array([-np.inf, *[0] * count]), np.full(count + 1, np.inf)),
    )
    return [term.times(effect) for term, effect in zip(terms, effects[1:], strict=True) if effect > 0]


def _leaving_bmi_rising(fitted: DefaultFit, terms: list[ScorerTerm]) -> list[ScorerTerm]:
    """Each term gives back some of BMI's rise. Together they must leave risk rising with BMI."""
    rises = [
        np.diff(each.heights) for term in fitted.scorer.terms for each in term.curves if each.name == "bmi"
    ]
    given_back = [-np.diff(term.curves[1].heights) for term in terms]
    allowed = np.minimum(
        1, _MOST_OF_BMI * np.min(rises, axis=0) / np.maximum(np.sum(given_back, axis=0), 1e-9)
    )

    def limited(term: ScorerTerm, falls: Floats) -> ScorerTerm:
        own, bmi, *others = term.curves
        return replace(term, curves=(own, replace(bmi, heights=-np.cumsum([0, *falls * allowed])), *others))

    return [limited(term, falls) for term, falls in zip(terms, given_back, strict=True)]


def _with_anchored(fitted: DefaultFit, term: ScorerTerm, cohort: Cohort) -> DefaultFit:
    cohort = cohort.take(cohort.known(term.known[0]))
    figure, slope = fitted.calibration.link.figure, fitted.calibration.slopes[-1]
    unanchored = replace(fitted, scorer=fitted.scorer.extended(term))
    shift = shift_to_mean(figure, unanchored.score(cohort), figure(fitted.score(cohort)).mean())
    return replace(
        fitted, scorer=fitted.scorer.extended(replace(term, intercept=term.intercept + shift / slope))
    )


def _squared_loss(target: Floats) -> Callable[[Floats], Losses]:
    variance = target.var()
    return lambda score: Losses(
        (score - target) ** 2 / variance / 2, (score - target) / variance, np.full(len(score), 1 / variance)
    )
