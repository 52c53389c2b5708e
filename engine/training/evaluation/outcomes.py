"""Setting predictions against what happened, however the outcome was recorded."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.models.card import Measure
from engine.models.links import YEARS, Question
from engine.training.evaluation import measures
from engine.training.evaluation.predictions import Predictions
from engine.training.sample import Sample
from engine.variables.cohort import Rows

_FEWEST_FOLLOWED = 0.05
"""The share who must be followed to a year for the outcome to be judged there."""
_CASES_FOR_DECISIONS = 200


@dataclass(frozen=True)
class Outcomes:
    """A yes or a no for each patient, beside the risk that was predicted for it."""

    is_case: Flags
    risk: Floats
    rank: Floats
    """The risk at one fixed time: ranking people at their own last visits would reward long follow-up."""
    weight: Floats
    """0 where the outcome is unknown. Those followed for long enough stand in for those who were not."""
    calibration_weight: Floats
    """Also 0 where some cases went unseen."""

    def take(self, rows: Rows) -> Self:
        return replace(self, **{each.name: getattr(self, each.name)[rows] for each in fields(self)})


def has_onset_dates(sample: Sample) -> bool:
    """False for status at a last visit, and for the questions that do not involve time."""
    return sample.question is Question.FUTURE and bool((sample.healthy_at > 0).any())


def judged_year(sample: Sample, predictions: Predictions) -> int:
    """The last whole year that both the curves and the follow-up reach."""
    reach = min(predictions.curve_end.min(), np.quantile(sample.years, 1 - _FEWEST_FOLLOWED))
    return int(np.clip(reach, YEARS[0], YEARS[-1]))


def outcomes_of(sample: Sample, predictions: Predictions, year: int | None = None) -> Outcomes:
    """Status at the last visit, keeping only those nearest to `year` if one is given.

    Given onset dates, everyone's status at `year`, which by default is the `judged_year`.
    """
    is_case, risk, rank = sample.is_case, predictions.figure, predictions.figure
    weight: Floats = np.ones(len(sample))
    if has_onset_dates(sample):
        year = year or judged_year(sample, predictions)
        onset = onset_years(sample)
        weight = measures.censoring_weights(is_case, onset, year)
        is_case = is_case & (onset <= year)
        risk = rank = predictions.yearly[:, YEARS.index(year)]
    elif sample.question is Question.FUTURE:
        risk, weight = (
            _at_last_visit(sample, predictions),
            weight if year is None else 1.0 * seen_near(sample, year),
        )
        # Folds may differ in how far their curves reach, and their headline figures with them.
        rank = predictions.yearly[:, YEARS.index(int(predictions.curve_end.min()))]
    return Outcomes(is_case, risk, rank, weight, weight * _judged(sample, predictions))


def decision_year(sample: Sample, predictions: Predictions) -> int:
    """For status at a last visit, the latest year near which enough cases were seen, or else the most."""
    if has_onset_dates(sample):
        return judged_year(sample, predictions)
    years = YEARS[: int(predictions.curve_end.min())]
    cases = np.array([np.sum(sample.is_case & seen_near(sample, year)) for year in years])
    return years[int(np.flatnonzero(cases >= min(_CASES_FOR_DECISIONS, cases.max()))[-1])]


def outcomes_for_decisions(sample: Sample, predictions: Predictions, year: int | None = None) -> Outcomes:
    """With the risk at one fixed year. Nobody who decides knows when a patient's last visit will be."""
    if sample.question is not Question.FUTURE:
        return outcomes_of(sample, predictions)
    year = year or decision_year(sample, predictions)
    return replace(outcomes_of(sample, predictions, year), risk=predictions.yearly[:, YEARS.index(year)])


def seen_near(sample: Sample, year: int) -> Flags:
    near: Flags = np.floor(sample.years + 0.5) == year
    return near


def onset_years(sample: Sample) -> Floats:
    """Given onset dates, a case's is the middle of its interval. Otherwise the last visit is all there is."""
    if not has_onset_dates(sample):
        return sample.years
    return np.where(sample.is_case, (sample.healthy_at + sample.years) / 2, sample.years)


def losses(sample: Sample, predictions: Predictions) -> Floats:
    """Each row's negative log-likelihood or, for `glucose`, squared error; NaN if it cannot be judged."""
    if sample.question is Question.GLUCOSE:
        loss: Floats = (sample.target - predictions.figure) ** 2
    elif has_onset_dates(sample):
        within, last = _onset_within_curve(sample, predictions), predictions.when_last_seen
        as_case, as_healthy = (
            measures.negative_log_likelihood(last - predictions.when_healthy),
            measures.negative_log_likelihood(1 - last),
        )
        loss = within * as_case + (1 - within) * as_healthy
    else:
        loss = measures.log_losses(sample.is_case, outcomes_of(sample, predictions).risk)
    return np.where(_judged(sample, predictions), loss, np.nan)


def loss(sample: Sample, predictions: Predictions) -> measures.Estimate:
    """The mean of `losses`. Compare two models by `loss_difference`."""
    return measures.mean(losses(sample, predictions)).by_person(sample.person)


def loss_difference(sample: Sample, first: Predictions, second: Predictions) -> measures.Estimate:
    """Below 0 where `first` is better. A shorter curve has fewer onsets to miss, so both end together."""
    if has_onset_dates(sample):
        end = np.minimum(first.curve_end, second.curve_end)
        first, second = first.until(end), second.until(end)
    return measures.mean(losses(sample, first) - losses(sample, second)).by_person(sample.person)


def observed_and_expected(
    sample: Sample, predictions: Predictions, year: int | None = None
) -> tuple[Floats, Floats]:
    """Each row's share of the cases seen and of those predicted, which a right model makes equal on average.

    `year` keeps the last visits nearest to it or, given onset dates, everyone's follow-up until then.
    """
    if not has_onset_dates(sample):
        outcomes = outcomes_of(sample, predictions, year)
        return outcomes.is_case * outcomes.calibration_weight, outcomes.risk * outcomes.calibration_weight
    # Follow-up stops at onset, so what is expected of a person is the hazard that they lived through.
    healthy, last = predictions.when_healthy, predictions.when_last_seen
    until = last if year is None else np.fmin(last, predictions.yearly[:, YEARS.index(year)])
    start = np.minimum(healthy, until)
    within = _onset_within_curve(sample, predictions)
    per_risk = np.divide(within, last - healthy, out=np.zeros(len(last)), where=last > healthy)
    before, through = measures.negative_log_likelihood(1 - start), measures.negative_log_likelihood(1 - until)
    # The mean hazard from the start of a case's interval to an onset somewhere in it.
    inside = per_risk * (until - start - (1 - last) * (through - before))
    observed = np.where(until == last, within, per_risk * (until - start))
    return observed * sample.complete, (within * before + inside + (1 - within) * through) * sample.complete


def observed_over_expected(sample: Sample, predictions: Predictions, year: int | None = None) -> Measure:
    return ratio_of(*observed_and_expected(sample, predictions, year), sample.person)


def ratio_of(
    observed: Floats, expected: Floats, person: Integers, deviate: float = measures.NORMAL_95
) -> Measure:
    """A sampled control stands for many, so there the expected count has an error of its own."""
    ratio = measures.observed_over_expected(observed.sum(), expected.sum(), deviate)
    excess = np.sum(np.bincount(person, expected) ** 2) - np.sum(expected**2)
    if not (ratio.low and ratio.high and excess > 1e-9):
        return ratio
    more = deviate * np.sqrt(excess) / expected.sum()
    down, up = np.exp(np.hypot(np.log([ratio.low / ratio.value, ratio.high / ratio.value]), more)).tolist()
    return Measure("observed_expected", ratio.value, ratio.value / down, ratio.value * up)


def _at_last_visit(sample: Sample, predictions: Predictions) -> Floats:
    """A curve stops at a whole year. To reach visits just past it, its last year's trend is carried on."""
    end, earlier = predictions.curve_end, np.maximum(predictions.curve_end - 1, 1)
    last, before = (measures.negative_log_likelihood(1 - predictions.by(year)) for year in (end, earlier))
    growth = np.log(np.divide(last, before, out=np.ones(len(end)), where=before > 0))
    exponent = np.divide(growth, np.log(end / earlier), out=np.ones(len(end)), where=end > earlier)
    carried_on = -np.expm1(-last * (sample.years / end) ** exponent)
    return np.where(sample.years > end, carried_on, predictions.when_last_seen)


def _onset_within_curve(sample: Sample, predictions: Predictions) -> Floats:
    """1 for a case, but only part of one whose interval runs past the curve's end."""
    reach = (predictions.curve_end - sample.healthy_at) / np.maximum(sample.years - sample.healthy_at, 1e-9)
    return np.where(sample.is_case, np.clip(reach, 0, 1), 0)


def _judged(sample: Sample, predictions: Predictions) -> Flags:
    """A status seen long after the curve's end says nothing of it. Onset dates are cut off there."""
    if sample.question is Question.FUTURE and not has_onset_dates(sample):
        return sample.complete & (sample.years < predictions.curve_end + 1)
    return sample.complete
