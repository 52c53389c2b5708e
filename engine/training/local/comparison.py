"""Two models' predictions for the same unseen patients, set against each other."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from engine.arrays import Flags, Floats
from engine.models.card import CardTable, Figure, Findings
from engine.models.links import Question
from engine.training.evaluation import (
    Predictions,
    by_year,
    cell,
    loss_difference,
    losses,
    measures,
    outcomes_of,
    summary,
)
from engine.training.evaluation.figures import FEWEST_IN_A_GROUP, agreement_figure, calibration_figure
from engine.training.evaluation.standard import FEWEST_CASES, demographic_groups, outcome_note
from engine.training.sample import Sample

_DECIMALS = {"Observed/expected": 2, "Calibration slope": 2, "AUC": 3, "Brier score": 4, "Log loss": 4}
_DECIMALS |= {"MAE": 3, "RMSE": 3, "Mean error": 3, "Coverage": 3}
_SENTENCES = {
    "Observed/expected": (
        100,
        "For every 100 cases that the current model expects, there are {old:.0f}. "
        "For the new one there are {new:.0f}.",
    ),
    "AUC": (
        100,
        "Of two patients, the current model picks the one with the outcome {old:.0f} times in 100, "
        "and the new one {new:.0f}.",
    ),
    "MAE": (1, "The current estimate is off by {old:.2f} mmol/L on average, and the new one by {new:.2f}."),
    "Coverage": (
        100,
        "The current interval holds {old:.0f} in 100 results and the new one {new:.0f}. 90 is right.",
    ),
}
_QUANTILES = (0.05, 0.5, 0.95)


@dataclass(frozen=True)
class Gain:
    """How much better one set of held-out predictions is than another."""

    difference: measures.Estimate
    """In mean loss: below 0 is better."""
    log_likelihood: float
    """The total gain, scaled down where a patient's rows repeat each other."""
    per_case: float


def gain_of(sample: Sample, new: Predictions, old: Predictions) -> Gain:
    if sample.question is Question.GLUCOSE:
        before = _interval_losses(sample, old)
        by_row = measures.mean(_interval_losses(sample, new) - before)
        # Under errors of this kind, a loss that is 1% lower is a log-likelihood 0.01 higher a patient.
        total, cases = -len(sample) * by_row.value / float(before.mean()), len(sample)
        difference = by_row.by_person(sample.person)
    else:
        difference = loss_difference(sample, new, old)
        judged = ~np.isnan(losses(sample, new) + losses(sample, old))
        total, cases = -difference.value * int(judged.sum()), int(sample.is_case[judged].sum())
    rows_a_patient = len(sample) / len(np.unique(sample.person))
    return Gain(difference, total / rows_a_patient, total / max(cases, 1))


def compare(sample: Sample, old: Predictions, new: Predictions, how: str) -> Findings:
    """`how` says in a sentence what kept these patients unseen."""
    both = {"Current model": old, "New model": new}
    before, after = summary(sample, old), summary(sample, new)
    rows = [
        (name, cell(before.get(name), decimals), cell(after.get(name), decimals))
        for name, decimals in _DECIMALS.items()
        if name in after
    ]
    rows.append(("Change in loss (below 0 is better)", None, cell(gain_of(sample, new, old).difference, 4)))
    tables = [
        CardTable(
            "The current and the new model", ("Measure", *both), tuple(rows), f"{how} Intervals are 95%."
        ),
        _by_group(sample, both),
    ]
    if sample.question is Question.FUTURE:
        tables.append(_by_year(sample, both))
    return Findings(tables=tuple(each for each in tables if each.rows), figures=(_calibration(sample, both),))


def in_words(sample: Sample, old: Predictions, new: Predictions) -> Iterator[str]:
    before, after = summary(sample, old), summary(sample, new)
    for name, (scale, sentence) in _SENTENCES.items():
        if name in before and name in after:
            yield sentence.format(old=scale * before[name].value, new=scale * after[name].value)
    worse = [
        label.lower()
        for label, members in _groups(sample)
        if gain_of(sample.take(members), new.take(members), old.take(members)).difference.low > 0
    ]
    if worse:
        yield f"Take care: the new model did worse for these groups: {', '.join(worse)}."


def _interval_losses(sample: Sample, predictions: Predictions) -> Floats:
    """The pinball loss of the estimate, which is a median, and of both ends of its interval."""
    errors = sample.target - np.array([predictions.low, predictions.figure, predictions.high])
    summed: Floats = np.sum(errors * (np.array(_QUANTILES)[:, None] - (errors < 0)), axis=0)
    return summed


def _groups(sample: Sample) -> Iterator[tuple[str, Flags]]:
    for label, members in demographic_groups(sample).items():
        has_cases = sample.question is Question.GLUCOSE or sample.is_case[members].sum() >= FEWEST_CASES
        if members.sum() >= FEWEST_IN_A_GROUP and has_cases:
            yield label, members


def _by_group(sample: Sample, both: Mapping[str, Predictions]) -> CardTable:
    names = ("MAE", "Coverage") if sample.question is Question.GLUCOSE else ("Observed/expected", "AUC")
    rows = []
    for label, members in _groups(sample):
        found = [summary(sample.take(members), each.take(members)) for each in both.values()]
        cells = (cell(each.get(name), 2) for name in names for each in found)
        rows.append((label, int(members.sum()), *cells))
    columns = (f"{name}, {which}" for name in names for which in ("current", "new"))
    return CardTable(
        "Both models, by group", ("Group", "Patients", *columns), tuple(rows), "Intervals are 95%."
    )


def _by_year(sample: Sample, both: Mapping[str, Predictions]) -> CardTable:
    old, new = (by_year(sample, each) for each in both.values())
    before = {row[0]: row[-1] for row in old.rows}
    rows = tuple((row[0], row[1], before.get(row[0]), row[-1]) for row in new.rows)
    columns = ("Year", "Cases", "Observed/expected, current", "Observed/expected, new")
    return CardTable("Both models, by year", columns, rows, new.note)


def _calibration(sample: Sample, both: Mapping[str, Predictions]) -> Figure:
    title = "Calibration of both models"
    if sample.question is Question.GLUCOSE:
        old, new = (agreement_figure(sample.target, each.figure) for each in both.values())
        points = (replace(each.series[0], label=label) for each, label in zip((old, new), both, strict=True))
        return replace(new, title=title, series=(*points, new.series[1]))
    end = np.minimum(*(each.curve_end for each in both.values()))
    together = {
        label: each.until(end) if sample.question is Question.FUTURE else each for label, each in both.items()
    }
    outcomes = {label: outcomes_of(sample, each) for label, each in together.items()}
    return calibration_figure(outcomes, title, outcome_note(sample, together["New model"]))
