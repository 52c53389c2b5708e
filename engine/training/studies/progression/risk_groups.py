"""Kaplan-Meier curves for a high-risk and a low-risk group, overall and within subgroups."""

from collections.abc import Mapping

import numpy as np
from sksurv.compare import compare_survival

from engine.arrays import Flags
from engine.models.card import CardTable, Figure, Findings, Series
from engine.models.links import YEARS
from engine.text.messages import Message, message
from engine.training.evaluation import measures
from engine.training.evaluation.baseline import p_value
from engine.training.evaluation.figures import FEWEST_IN_A_GROUP, series
from engine.training.evaluation.outcomes import has_onset_dates, onset_years, seen_near
from engine.training.sample import Sample
from engine.training.studies.progression.cox import survival_outcome

_TIMES = np.arange(4 * YEARS[-1] + 1) / 4
"""A step at every case's own time would single people out."""
_NOT_ONSET = (
    "Kaplan-Meier takes the last visit as the time of onset, so here it separates the groups but misstates "
    "their risks."
)


def stratify(cohorts: Mapping[str, Sample], high_risk: Mapping[str, Flags], detailed: str) -> Findings:
    """Every cohort's two groups, and the subgroups of the `detailed` one."""
    rows, figures = [], []
    at_risk: list[tuple[str | int, ...]] = []
    for name, sample in cohorts.items():
        groups = risk_groups(sample, high_risk[name])
        at_risk += [(name, label, *_at_risk(group)) for label, group in groups.items()]
        rows.append((name, "Everyone", *_compared(sample, high_risk[name])))
        figures.append(_figure(message("card.kaplan_meier", cohort=name), groups, with_visits=True))
    sample, high = cohorts[detailed], high_risk[detailed]
    for factor, parts in _subgroups(sample).items():
        groups = {}
        for part, members in parts.items():
            if members.sum() >= 2 * FEWEST_IN_A_GROUP:
                rows.append((detailed, part, *_compared(sample.take(members), high[members])))
                within = risk_groups(sample.take(members), high[members])
                groups |= {f"{part}, {label.lower()}": group for label, group in within.items()}
        at_risk += [(detailed, label, *_at_risk(group)) for label, group in groups.items()]
        figures.append(_figure(message("card.kaplan_meier_within", factor=factor, cohort=detailed), groups))
    columns = ("Cohort", "Subgroup", "Cases at high risk", "Cases at low risk", "Log-rank P")
    table = CardTable(
        Message("card.risk_groups"),
        columns,
        tuple(rows),
        "High risk is above the training cohort's median score.",
    )
    years = ("Cohort", "Group", "Start", *(f"Year {year}" for year in YEARS))
    numbers = CardTable(
        Message("card.numbers_at_risk"), years, tuple(at_risk), Message("card_note.numbers_at_risk")
    )
    return Findings(tables=(table, numbers), figures=tuple(figure for figure in figures if figure.series))


def risk_groups(sample: Sample, high: Flags) -> dict[str, Sample]:
    return {"High risk": sample.take(high), "Low risk": sample.take(~high)}


def _at_risk(group: Sample) -> list[int]:
    return [int(np.sum(onset_years(group) >= year)) for year in (0, *YEARS)]


def _compared(sample: Sample, high: Flags) -> tuple[str | None, ...]:
    groups = risk_groups(sample, high).values()
    if min(map(len, groups)) < FEWEST_IN_A_GROUP:
        return None, None, None
    years = sample.years
    # The test needs a case at a time when both groups are still followed.
    testable = (years[sample.is_case] < min(years[high].max(), years[~high].max())).any()
    p = compare_survival(survival_outcome(sample), high)[1] if testable else np.nan
    return (*(f"{group.cases:,} of {len(group):,}" for group in groups), p_value(p))


def _figure(title: Message, groups: Mapping[str, Sample], with_visits: bool = False) -> Figure:
    large = {label: group for label, group in groups.items() if len(group) >= FEWEST_IN_A_GROUP}
    lines = [_incidence(label, group) for label, group in large.items()]
    note = "" if any(map(has_onset_dates, groups.values())) else _NOT_ONSET
    if note and with_visits:
        lines += [each for label, group in large.items() if (each := _at_visits(label, group)).x]
        note += " The points are the true shares: those with diabetes at a last visit near each year."
    return Figure(title, "Years", "Share with diabetes", tuple(lines), note=note)


def _incidence(label: str, group: Sample) -> Series:
    years = onset_years(group)
    times = _TIMES[np.sort(years)[-FEWEST_IN_A_GROUP] >= _TIMES]
    return series(label, times, 1 - measures.kaplan_meier(group.is_case, years, times), "steps")


def _at_visits(label: str, group: Sample) -> Series:
    seen = [rows for year in YEARS if (rows := seen_near(group, year)).sum() >= FEWEST_IN_A_GROUP]
    x, y = ([values[rows].mean() for rows in seen] for values in (group.years, group.target))
    return series(f"{label}, at last visit", x, y, "points")


def _subgroups(sample: Sample) -> dict[str, dict[str, Flags]]:
    value = sample.cohort.values
    sex, age, bmi, family = map(value, ("sex", "age", "bmi", "family_history"))
    hypertension = (
        (value("systolic_bp") >= 140) | (value("diastolic_bp") >= 90) | (value("hypertension") == 1)
    )
    asked = sample.cohort.known("systolic_bp") | sample.cohort.known("hypertension")
    return {
        "sex": {"Female": sex == 0, "Male": sex == 1},
        "age": {"Age under 60": age < 60, "Age 60 and over": age >= 60},
        "BMI": {"BMI under 25": bmi < 25, "BMI 25 and over": bmi >= 25},
        "family history": {"No family history": family == 0, "Family history": family == 1},
        "hypertension": {"No hypertension": asked & ~hypertension, "Hypertension": hypertension},
    }
