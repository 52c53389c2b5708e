"""How a model does on a clinic's patients, in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.models.card import Figure, Findings, Measure
from engine.models.links import Question
from engine.models.model import Model
from engine.text.messages import Message, message
from engine.training.evaluation import (
    Predictions,
    by_group,
    evaluate,
    measures,
    outcomes_of,
)
from engine.training.evaluation.outcomes import observed_and_expected, ratio_of
from engine.training.evaluation.standard import FEWEST_CASES
from engine.training.local.sample import CASES_TO_FIT, LocalSample
from engine.training.local.shown import predict_shown
from engine.training.local.verdict import Rung
from engine.training.sample import Sample

_LEVEL_CLOSE, _CLOSE_ENOUGH = (0.9, 1.11), (0.87, 1.15)
"""For observed over expected in all; and for one year's, or a calibration slope."""
_LEVEL_DEVIATE = 2.17
"""In standard errors. Chance goes this far 3 times in 100, and 100 cases then show a level out by half."""
_SURELY = 3.0
"""Standard errors. Chance alone goes this far about once in 700 times, on each side."""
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


class Misfit(NamedTuple):
    """A way in which a model is clearly wrong for these patients, and the least step that mends it."""

    words: Message
    rung: Rung


def performance_of(model: Model, local: LocalSample, predictions: Predictions | None = None) -> Performance:
    """At any size: what cannot be measured is left out."""
    sample = local.sample
    if not local.can_be_measured:
        return Performance(Message("fit.too_few"), False, tuple(_bare_count(model, local)), Findings())
    predictions = predictions or predict_shown(model, sample)
    findings = evaluate(sample, predictions) + by_groups(local, predictions)
    ranking, faults = discrimination(sample, predictions), misfits(sample, predictions)
    if sample.question is Question.GLUCOSE:
        sentences = [*_amount_sentences({each.key: each for each in findings.measures})]
    else:
        sentences = [*_risk_sentences(sample, predictions, ranking), *_groups_that_differ(local, predictions)]
    headline = faults[0].words if faults else None
    if local.shortfall:
        headline = Message("fit.too_few")
    elif is_backwards(ranking):
        headline = Message("fit.backwards")
    elif not beats_chance(ranking, local.cases):
        headline = Message("fit.chance")
    if local.was_fitted(model):
        sentences += [Message("fit.seen")] if headline else []
        headline = headline or Message("fit.seen")
    elif not headline and local.cases < CASES_TO_FIT:
        headline = Message("fit.not_shown_wrong")
    return Performance(headline or Message("fit.fits"), not headline, tuple(sentences), findings)


def misfits(sample: Sample, predictions: Predictions) -> list[Misfit]:
    """The one rule behind the verdict in words, the ladder and the watch for drift."""
    faults = _amount_faults if sample.question is Question.GLUCOSE else _risk_faults
    return list(faults(sample, predictions))


def by_groups(local: LocalSample, predictions: Predictions) -> Findings:
    tables = (
        by_group(message("card.by_grouping", grouping=grouping.title), local.sample, predictions, grouping)
        for grouping in local.groups
    )
    return Findings(tables=tuple(each for each in tables if each.rows))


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


def beats_chance(ranking: measures.Estimate, cases: int) -> bool:
    return ranking.value - (_SURELY if cases >= CASES_TO_FIT else measures.NORMAL_95) * ranking.error > 0.5


def is_backwards(ranking: measures.Estimate) -> bool:
    return ranking.value + _SURELY * ranking.error < 0.45


def _groups_that_differ(local: LocalSample, predictions: Predictions) -> Iterator[Message]:
    """A model that is right on the whole can be wrong at a site, in a period or for a subgroup."""
    observed, expected = observed_and_expected(local.sample, predictions)
    overall = observed.sum() / expected.sum()
    for grouping in local.groups:
        for label, rows in grouping:
            ratio = ratio_of(observed[rows], expected[rows], local.sample.person[rows], _SURELY)
            if (
                not (ratio.low or 0) <= overall <= (ratio.high or overall)
                and observed[rows].sum() >= FEWEST_CASES
            ):
                group = message("card_note.named_group", kind=grouping.title, label=label)
                yield message("fit.group_differs", group=group, ratio=100 * ratio.value)


def _bare_count(model: Model, local: LocalSample) -> Iterator[Message]:
    sample = local.sample
    if len(sample) and sample.question is not Question.GLUCOSE:
        observed, expected = (
            each.sum() for each in observed_and_expected(sample, predict_shown(model, sample))
        )
        yield message("fit.bare_count", expected=float(expected), observed=float(observed))


def _risk_faults(sample: Sample, predictions: Predictions) -> Iterator[Misfit]:
    level = ratio_of(*observed_and_expected(sample, predictions), sample.person, _LEVEL_DEVIATE)
    is_close = _LEVEL_CLOSE[0] <= level.value <= _LEVEL_CLOSE[1]
    if not is_close and not (level.low or 0) <= 1 <= (level.high or 1):
        yield Misfit(Message("fit.too_low" if level.value > 1 else "fit.too_high"), Rung.LEVEL)
        return
    outcomes = outcomes_of(sample, predictions)
    slope = measures.calibration_slope(outcomes.is_case, outcomes.risk, outcomes.calibration_weight)
    is_close = _CLOSE_ENOUGH[0] <= slope.value <= _CLOSE_ENOUGH[1]
    if not is_close and abs(slope.value - 1) > _SURELY * slope.by_person(sample.person).error:
        yield Misfit(Message("fit.too_far_apart" if slope.value < 1 else "fit.too_close"), Rung.SLOPE)
    if sample.question is Question.FUTURE:
        for year in range(1, int(predictions.curve_end.min()) + 1):
            ratio = ratio_of(*observed_and_expected(sample, predictions, year), sample.person, _SURELY)
            # With five years to look at, one is often off by chance, so here the whole interval must be.
            if (ratio.low or 0) > _LEVEL_CLOSE[1] or (ratio.high or 1) < _LEVEL_CLOSE[0]:
                key = "fit.low_at_year" if ratio.value > 1 else "fit.high_at_year"
                yield Misfit(message(key, year=year), Rung.BASELINE)


def _risk_sentences(
    sample: Sample, predictions: Predictions, ranking: measures.Estimate
) -> Iterator[Message]:
    counts = observed_and_expected(sample, predictions)
    ratio, (observed, expected) = ratio_of(*counts, sample.person), (float(each.sum()) for each in counts)
    if ratio.low is not None and ratio.high is not None:
        key = "fit.expected_in_curve" if sample.question is Question.FUTURE else "fit.expected"
        in_100 = {"ratio": 100 * ratio.value, "low": 100 * ratio.low, "high": 100 * ratio.high}
        yield message(key, expected=expected, observed=observed, **in_100)
    if np.isfinite(ranking.value):
        grade = "good" if ranking.value >= _GOOD_AUC else "fair" if ranking.value >= _FAIR_AUC else "poor"
        yield message(f"fit.ranking_{grade}", times=100 * ranking.value)


def _amount_faults(sample: Sample, predictions: Predictions) -> Iterator[Misfit]:
    # The estimate is a median: half of the results should lie above it.
    above = measures.mean(sample.target > predictions.figure)
    if above.low > 0.54 or above.high < 0.46:
        gap = float(np.median(sample.target - predictions.figure))
        yield Misfit(message("fit.runs_low" if gap > 0 else "fit.runs_high", gap=abs(gap)), Rung.LEVEL)
    if measures.coverage(sample.target, predictions.low, predictions.high).high < 0.88:
        yield Misfit(Message("fit.too_narrow"), Rung.LEVEL)


def _amount_sentences(found: dict[str, Measure]) -> Iterator[Message]:
    if "mae" in found:
        yield message("fit.mae", error=found["mae"].value)
    if "coverage" in found:
        yield message("fit.coverage", held=100 * found["coverage"].value)
