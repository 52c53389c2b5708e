"""The evaluation that every card carries."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import Flags, Floats
from engine.models.card import CardTable, Findings, Measure
from engine.models.links import YEARS, Question
from engine.training.evaluation import figures, measures
from engine.training.evaluation.figures import FEWEST_IN_A_GROUP
from engine.training.evaluation.outcomes import (
    has_onset_dates,
    judged_year,
    loss,
    observed_and_expected,
    observed_over_expected,
    outcomes_of,
)
from engine.training.evaluation.predictions import Predictions
from engine.training.sample import Sample
from engine.variables.catalogue import CATALOGUE

THRESHOLDS = {Question.FUTURE: 0.05, Question.UNDIAGNOSED: 0.05, Question.QUESTIONNAIRE: 0.15}
"""The risk from which a patient counts as flagged, unless another is given."""

FEWEST_CASES = 5
_AGE_BANDS = {"Age under 40": (0, 40), "Age 40 to 59": (40, 60), "Age 60 and over": (60, np.inf)}


def evaluate(sample: Sample, predictions: Predictions, threshold: float | None = None) -> Findings:
    """For predictions made without seeing the sample. What it is too small to measure is left out."""
    if not np.isfinite(predictions.figure).all():
        raise ValueError("some rows have no prediction")
    if len(sample) < FEWEST_IN_A_GROUP:
        return Findings()
    findings = Findings(
        tuple(summary(sample, predictions).values()),
        (by_group("By sex, age and ethnicity", sample, predictions, demographic_groups(sample)),),
    )
    if sample.question is Question.GLUCOSE:
        return findings + Findings(figures=(figures.agreement_figure(sample.target, predictions.figure),))
    outcomes = outcomes_of(sample, predictions)
    judged = outcomes.is_case[outcomes.calibration_weight > 0]
    if len(judged) < FEWEST_IN_A_GROUP or judged.all() or not judged.any():
        return findings
    model, note = {"Model": outcomes}, outcome_note(sample, predictions)
    charts = (
        figures.roc_figure(model),
        figures.calibration_figure(model, note=note),
        figures.decision_figure(model, note=note),
    )
    yearly = (by_year(sample, predictions),) if sample.question is Question.FUTURE else ()
    flagging = _at_threshold(sample, predictions, threshold or THRESHOLDS[sample.question])
    return findings + Findings(tables=yearly, figures=charts) + flagging


def summary(sample: Sample, predictions: Predictions) -> dict[str, Measure]:
    """The headline measures by name, without those that the sample cannot give."""
    if sample.question is Question.GLUCOSE:
        actual, estimate = sample.target, predictions.figure
        estimates = {
            "MAE": measures.mae(actual, estimate),
            "MSE": measures.mse(actual, estimate),
            "RMSE": measures.rmse(actual, estimate),
            "Mean error": measures.mean(estimate - actual),
            "Coverage": measures.coverage(actual, predictions.low, predictions.high),
        }
        found = [each.by_person(sample.person).named(name) for name, each in estimates.items()]
    else:
        found = _risk_measures(sample, predictions)
    return {each.name: each for each in found if np.isfinite(each.value)}


def _risk_measures(sample: Sample, predictions: Predictions) -> list[Measure]:
    outcomes = outcomes_of(sample, predictions)
    judged = (outcomes.is_case, outcomes.risk, outcomes.calibration_weight)
    shares = {"AUC": measures.auc(outcomes.is_case, outcomes.rank, outcomes.weight)}
    if sample.question is Question.FUTURE:
        shares["C-index"] = measures.c_index(sample.is_case, sample.years, outcomes.rank)
    shares |= {"Brier score": measures.brier(*judged), "ECE": measures.ece(*judged)}
    return [
        *(each.by_person(sample.person).named(name, 0, 1) for name, each in shares.items()),
        loss(sample, predictions).named("Log loss", 0),
        observed_over_expected(sample, predictions),
        measures.calibration_slope(*judged).by_person(sample.person).named("Calibration slope"),
    ]


def cell(measure: Measure | measures.Estimate | None, decimals: int = 3) -> str | None:
    """A figure and its interval for a table, such as "0.812 (0.790 to 0.834)"."""
    if measure is None or not np.isfinite(measure.value):
        return None
    value = f"{measure.value:z.{decimals}f}"
    if measure.low is None or measure.high is None or not np.isfinite(measure.low):
        return value
    return f"{value} ({measure.low:z.{decimals}f} to {measure.high:z.{decimals}f})"


def by_group(title: str, sample: Sample, predictions: Predictions, groups: Mapping[str, Flags]) -> CardTable:
    """The main measures within each group. A group too small to be anonymous is left out."""
    amounts = sample.question is Question.GLUCOSE
    shown = {"AUC": 3, "C-index": 3, "Observed/expected": 2, "Calibration slope": 2}
    if amounts:
        shown = {"MAE": 3, "RMSE": 3, "Mean error": 3, "Coverage": 3}
    elif sample.question is not Question.FUTURE:
        del shown["C-index"]
    rows: list[tuple[str | int | None, ...]] = []
    for label, members in groups.items():
        if members.sum() >= FEWEST_IN_A_GROUP:
            group = sample.take(members)
            enough = amounts or group.cases >= FEWEST_CASES
            found = summary(group, predictions.take(members)) if enough else {}
            cases = () if amounts else (group.cases if enough else f"under {FEWEST_CASES}",)
            rows.append((label, len(group), *cases, *(cell(found.get(name), shown[name]) for name in shown)))
    columns = ("Group", "Patients", *(() if amounts else ("Cases",)), *shown)
    return CardTable(title, columns, tuple(rows), "Intervals are 95%.")


def by_year(sample: Sample, predictions: Predictions) -> CardTable:
    rows = []
    for year in YEARS[: int(predictions.curve_end.min())]:
        observed, expected = observed_and_expected(sample, predictions, year)
        reached = sample.years.max() >= year or not has_onset_dates(sample)
        if reached and np.count_nonzero(expected) >= FEWEST_IN_A_GROUP:
            ratio = cell(measures.observed_over_expected(observed.sum(), expected.sum()), 2)
            rows.append((year, round(observed.sum()), round(float(expected.sum()), 1), ratio))
    note = (
        "Cases with onset by each year, against the predicted hazard over everyone's follow-up until then."
        if has_onset_dates(sample)
        else "Cases among people whose last visit was nearest each year, against their risks at that visit."
    )
    columns = ("Year", "Observed", "Expected", "Observed/expected")
    return CardTable("Calibration by year", columns, tuple(rows), note)


def outcome_note(sample: Sample, predictions: Predictions, year: int | None = None) -> str:
    """What counts as a case in `outcomes_of`."""
    if has_onset_dates(sample):
        year = year or judged_year(sample, predictions)
        return f"The outcome is diabetes by year {year}, weighted for people followed for less time."
    if sample.question is Question.FUTURE:
        near = f", among those last seen nearest to year {year}" if year else ""
        return f"The outcome is diabetes at each person's last visit{near}."
    return "" if sample.complete.all() else "Among people who had every test that finds a case."


def _at_threshold(sample: Sample, predictions: Predictions, threshold: float) -> Findings:
    outcomes, flagged = outcomes_of(sample, predictions), predictions.figure >= threshold

    def accuracy(weight: Floats) -> list[Measure]:
        found = measures.classification(outcomes.is_case, flagged, weight)
        return [each.by_person(sample.person).named(name, 0, 1) for name, each in found.items()]

    overall = accuracy(outcomes.calibration_weight)
    weights = {
        label: outcomes.calibration_weight * rows for label, rows in demographic_groups(sample).items()
    }
    groups = tuple(
        (label, *(cell(each, 2) for each in accuracy(weight)))
        for label, weight in weights.items()
        if np.count_nonzero(weight) >= FEWEST_IN_A_GROUP
        and np.count_nonzero(weight * outcomes.is_case) >= FEWEST_CASES
    )
    counts = measures.confusion(outcomes.is_case, flagged, outcomes.calibration_weight)
    cells = (
        ("Flagged", round(counts.found), round(counts.false_alarms)),
        ("Not flagged", round(counts.missed), round(counts.cleared)),
    )
    note = (
        f"Flagged means a risk of {threshold * 100:.3g}% or more. {outcome_note(sample, predictions)}".strip()
    )
    tables = (
        CardTable("Confusion matrix", ("Prediction", "Diabetes", "No diabetes"), cells, note),
        CardTable(
            "Flagging by sex, age and ethnicity", ("Group", *(each.name for each in overall)), groups, note
        ),
    )
    return Findings(
        (Measure("Threshold", threshold), *(each for each in overall if np.isfinite(each.value))),
        tuple(table for table in tables if table.rows),
    )


def demographic_groups(sample: Sample) -> dict[str, Flags]:
    def answers(name: str) -> dict[str, Flags]:
        values = sample.cohort.values(name)
        return {choice.capitalize(): values == code for code, choice in enumerate(CATALOGUE[name].choices)}

    age = sample.cohort.values("age")
    ages = {label: (age >= low) & (age < high) for label, (low, high) in _AGE_BANDS.items()}
    ethnicities = {f"{label} ethnicity": rows for label, rows in answers("ethnicity").items()}
    return answers("sex") | ages | ethnicities
