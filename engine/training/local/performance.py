"""How a model does on a clinic's patients, in words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.models.card import Figure, Findings, Measure
from engine.models.links import Question
from engine.models.model import Model
from engine.text.messages import Message, message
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
    headline: Message
    fits: bool
    sentences: tuple[Message, ...]
    findings: Findings

    @property
    def calibration(self) -> Figure | None:
        return next(iter(self.findings.figures_of("calibration")), None)


def performance_of(model: Model, local: LocalSample) -> Performance:
    sample, predictions = local.sample, predict(model, local.sample)
    findings = evaluate(sample, predictions)
    found = {each.key: each for each in findings.measures}
    ranking = discrimination(sample, predictions)
    if sample.question is Question.GLUCOSE:
        faults, sentences = _amount_faults(sample, predictions, found), _amount_sentences(found)
    else:
        faults, sentences = (
            _risk_faults(sample, predictions, found),
            _risk_sentences(sample, predictions, ranking),
        )
    headline = next(faults, None)
    if local.shortfall:
        headline = Message("fit.too_few")
    elif is_backwards(ranking):
        headline = Message("fit.backwards")
    elif not beats_chance(ranking):
        headline = Message("fit.chance")
    return Performance(headline or Message("fit.fits"), not headline, tuple(sentences), findings)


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


def _risk_faults(sample: Sample, predictions: Predictions, found: dict[str, Measure]) -> Iterator[Message]:
    if _is_off(level := found.get("observed_expected")) and level:
        yield Message("fit.too_low" if level.value > 1 else "fit.too_high")
    if _is_off(slope := found.get("calibration_slope")) and slope:
        yield Message("fit.too_far_apart" if slope.value < 1 else "fit.too_close")
    if sample.question is Question.FUTURE:
        for year in range(1, int(predictions.curve_end.min()) + 1):
            ratio = observed_over_expected(sample, predictions, year)
            # With five years to look at, one is often off by chance, so here the whole interval must be.
            if (ratio.low or 0) > _CLOSE_ENOUGH[1] or (ratio.high or 1) < _CLOSE_ENOUGH[0]:
                yield message("fit.low_at_year" if ratio.value > 1 else "fit.high_at_year", year=year)


def _risk_sentences(
    sample: Sample, predictions: Predictions, ranking: measures.Estimate
) -> Iterator[Message]:
    observed, expected = (float(each.sum()) for each in observed_and_expected(sample, predictions))
    ratio = measures.observed_over_expected(observed, expected)
    if ratio.low is not None and ratio.high is not None:
        key = "fit.expected_in_curve" if sample.question is Question.FUTURE else "fit.expected"
        in_100 = {"ratio": 100 * ratio.value, "low": 100 * ratio.low, "high": 100 * ratio.high}
        yield message(key, expected=expected, observed=observed, **in_100)
    if np.isfinite(ranking.value):
        grade = "good" if ranking.value >= _GOOD_AUC else "fair" if ranking.value >= _FAIR_AUC else "poor"
        yield message(f"fit.ranking_{grade}", times=100 * ranking.value)


def _amount_faults(sample: Sample, predictions: Predictions, found: dict[str, Measure]) -> Iterator[Message]:
    # The estimate is a median: half of the results should lie above it.
    above = measures.mean(sample.target > predictions.figure)
    if above.low > 0.54 or above.high < 0.46:
        gap = float(np.median(sample.target - predictions.figure))
        yield message("fit.runs_low" if gap > 0 else "fit.runs_high", gap=abs(gap))
    coverage = found.get("coverage")
    if coverage and coverage.high is not None and coverage.high < 0.88:
        yield Message("fit.too_narrow")


def _amount_sentences(found: dict[str, Measure]) -> Iterator[Message]:
    if "mae" in found:
        yield message("fit.mae", error=found["mae"].value)
    if "coverage" in found:
        yield message("fit.coverage", held=100 * found["coverage"].value)
