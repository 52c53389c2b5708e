"""How a model does on a study's patients, in words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.models.card import Figure, Findings, Measure
from engine.models.links import Question
from engine.models.model import Model
from engine.training.evaluation import (
    Predictions,
    evaluate,
    measures,
    observed_over_expected,
    outcomes_of,
    predict,
)
from engine.training.evaluation.outcomes import observed_and_expected
from engine.training.local.sample import LocalSample
from engine.training.sample import Sample

_CLOSE_ENOUGH = (0.87, 1.15)
"""For observed over expected, and for a calibration slope."""
_SURELY = 3.0
"""Standard errors. Chance alone goes this far about once in 700 times."""
_GOOD_AUC, _FAIR_AUC = 0.75, 0.65


@dataclass(frozen=True)
class Performance:
    headline: str
    fits: bool
    sentences: tuple[str, ...]
    findings: Findings

    @property
    def calibration(self) -> Figure | None:
        return next((each for each in self.findings.figures if each.title == "Calibration"), None)


def performance_of(model: Model, study: LocalSample) -> Performance:
    sample, predictions = study.sample, predict(model, study.sample)
    findings = evaluate(sample, predictions)
    found = {each.name: each for each in findings.measures}
    ranking = discrimination(sample, predictions)
    if sample.question is Question.GLUCOSE:
        faults, sentences = _amount_faults(sample, predictions, found), _amount_sentences(found)
    else:
        faults, sentences = (
            _risk_faults(sample, predictions, found),
            _risk_sentences(sample, predictions, ranking),
        )
    headline = next(faults, "")
    if study.shortfall:
        headline = "There are too few patients to say whether the model fits them."
    elif is_backwards(ranking):
        headline = (
            "The model ranks these patients backwards. Check that the outcome's yes and no are not swapped."
        )
    elif not beats_chance(ranking):
        headline = "The model does no better than chance on these patients. Check the outcome's column."
    return Performance(headline or "The model fits these patients.", not headline, tuple(sentences), findings)


def discrimination(sample: Sample, predictions: Predictions) -> measures.Estimate:
    """The AUC or, for `glucose`, the AUC for telling the highest third of results from the lowest."""
    if sample.question is Question.GLUCOSE:
        low, high = np.quantile(sample.target, [1 / 3, 2 / 3])
        is_high = sample.target > high
        ranking = measures.auc(is_high, predictions.figure, 1.0 * (is_high | (sample.target <= low)))
    else:
        outcomes = outcomes_of(sample, predictions)
        ranking = measures.auc(outcomes.is_case, outcomes.rank, outcomes.weight)
    return ranking.by_person(sample.person)


def beats_chance(ranking: measures.Estimate) -> bool:
    return ranking.value - _SURELY * ranking.error > 0.5


def is_backwards(ranking: measures.Estimate) -> bool:
    return ranking.value + _SURELY * ranking.error < 0.45


def _is_off(ratio: Measure | None) -> bool:
    """Far enough from 1 to matter, and further than chance would put it."""
    if ratio is None or ratio.low is None or ratio.high is None:
        return False
    return not _CLOSE_ENOUGH[0] <= ratio.value <= _CLOSE_ENOUGH[1] and not ratio.low <= 1 <= ratio.high


def _risk_faults(sample: Sample, predictions: Predictions, found: dict[str, Measure]) -> Iterator[str]:
    if _is_off(level := found.get("Observed/expected")) and level:
        yield f"The model's risks are too {'low' if level.value > 1 else 'high'} for these patients."
    if _is_off(slope := found.get("Calibration slope")) and slope:
        extent = "too far apart" if slope.value < 1 else "too close together"
        yield f"The model is right on average, but sets low and high risks {extent}."
    if sample.question is Question.FUTURE:
        for year in range(1, int(predictions.curve_end.min()) + 1):
            ratio = observed_over_expected(sample, predictions, year)
            # With five years to look at, one is often off by chance, so here the whole interval must be.
            if (ratio.low or 0) > _CLOSE_ENOUGH[1] or (ratio.high or 1) < _CLOSE_ENOUGH[0]:
                way = "low" if ratio.value > 1 else "high"
                yield f"The model is right on average, but too {way} at year {year}."


def _risk_sentences(sample: Sample, predictions: Predictions, ranking: measures.Estimate) -> Iterator[str]:
    observed, expected = (float(each.sum()) for each in observed_and_expected(sample, predictions))
    ratio = measures.observed_over_expected(observed, expected)
    if ratio.low is not None and ratio.high is not None:
        during = " in the years that its curve covers" if sample.question is Question.FUTURE else ""
        yield (
            f"It expected {expected:,.0f} cases{during}, and there were {observed:,.0f}. "
            f"For every 100 that it expects, there are about {100 * ratio.value:,.0f} "
            f"(between {100 * ratio.low:,.0f} and {100 * ratio.high:,.0f})."
        )
    if np.isfinite(ranking.value):
        grade = "good" if ranking.value >= _GOOD_AUC else "fair" if ranking.value >= _FAIR_AUC else "poor"
        yield (
            f"Given one patient with the outcome and one without, it gives the higher risk to the right one "
            f"{100 * ranking.value:.0f} times in 100, which is {grade}. Guessing would manage 50."
        )


def _amount_faults(sample: Sample, predictions: Predictions, found: dict[str, Measure]) -> Iterator[str]:
    # The estimate is a median: half of the results should lie above it.
    above = measures.mean(sample.target > predictions.figure)
    if above.low > 0.54 or above.high < 0.46:
        gap = float(np.median(sample.target - predictions.figure))
        way = "low" if gap > 0 else "high"
        yield f"The model's estimates run {abs(gap):.2f} mmol/L too {way} for these patients."
    coverage = found.get("Coverage")
    if coverage and coverage.high is not None and coverage.high < 0.88:
        yield "The model's intervals are too narrow for these patients."


def _amount_sentences(found: dict[str, Measure]) -> Iterator[str]:
    if "MAE" in found:
        yield f"Its estimate is off by {found['MAE'].value:.2f} mmol/L on average."
    if "Coverage" in found:
        yield f"Its interval should hold 90 in 100 results, and holds {100 * found['Coverage'].value:.0f}."
