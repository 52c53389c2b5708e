"""NHANES adults who stand in for the people of a published study, or of a country."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from build.cohorts import nhanes
from engine.arrays import Floats
from engine.training.sample import Sample
from engine.variables.catalogue import CATALOGUE, REQUIRED
from engine.variables.cohort import Cohort, Column

_PEOPLE = 200
_POPULATIONS = {"US": "us", "GB": "uk", "KR": "korea", "IN": "india", "CN": "china", "JP": "japan"}
_TESTS = {"fasting": "fasting_glucose", "ogtt": "ogtt_glucose", "hba1c": "hba1c"}
_ROUTINE = ("family_history", "waist", "systolic_bp", "smoking", "triglycerides", "hdl", "alt", "ast", "ggt")
_HALF_THE_ASSAYS_GAP = 0.17
"""NHANES's plasma glucose reads 0.34 mmol/L above its chemistry panel's. A clinic may resemble either."""
_TESTING = {"asked": -2, "routine": -0.5, "yearly": 0, "frequent": 1}
"""How hard a study looked, on one scale. A single OGTT is graded with yearly tests."""


@dataclass(frozen=True)
class PublishedGroup:
    study: str
    source: str
    people: str
    population: str
    testing: str
    counts_deaths: bool
    years: float
    hazard: float
    """A year."""
    stand_ins: Cohort
    """Each twice: with nothing but age, sex, BMI and the study's tests, and with a routine record."""

    @property
    def intensity(self) -> float:
        return _TESTING[self.testing]


@cache
def published_groups() -> list[PublishedGroup]:
    table = pd.read_csv(Path(__file__).with_name("published-cohorts.csv")).fillna(
        {"tests": "", "country": ""}
    )
    hazards = (table["per_1000_years"] / 1000).fillna(-np.log(1 - table["percent"] / 100) / table["years"])
    return [
        PublishedGroup(
            row["study"],
            row["source"],
            row["people"],
            _POPULATIONS.get(row["country"], "other"),
            row["testing"],
            "deaths" in row["found_by"],
            min(row["years"], 5),
            hazard,
            _stand_ins(row["people"], [_TESTS[each] for each in row["tests"].split()]),
        )
        for row, hazard in zip(table.to_dict("records"), hazards, strict=True)
    ]


def _stand_ins(people: str, tests: list[str]) -> Cohort:
    survey = nhanes.without_diabetes(since=2001)
    cohort, ethnicities = survey.cohort, dict(enumerate(CATALOGUE["ethnicity"].choices))
    table = pd.DataFrame(
        {
            **{name: cohort.values(name) for name in ("age", "bmi")},
            **{short: cohort.columns[name].typed for short, name in _TESTS.items()},
            "male": cohort.values("sex") == 1,
            "ethnicity": pd.Series(cohort.values("ethnicity")).map(ethnicities),
        }
    )
    fits = table.query(f"({people}) and not ogtt >= 200").index.to_numpy()
    fits = fits[~np.isnan(cohort.matrix(tests)[fits]).any(axis=1)]
    chosen = np.random.default_rng(0).choice(fits, _PEOPLE, p=survey.weight[fits] / survey.weight[fits].sum())
    rows, is_bare = np.tile(chosen, 2), np.arange(2 * _PEOPLE) < _PEOPLE
    always = (*REQUIRED, *tests, *["ethnicity"] * ("ethnicity" in people))
    return Cohort.of(
        **{name: cohort.values(name)[rows] for name in always},
        **{name: np.where(is_bare, np.nan, cohort.values(name)[rows]) for name in _ROUTINE},
    )


@cache
def adults_with_each_test(bmi: float) -> Cohort:
    """The same adults three times over: untested, with a fasting glucose, and with an HbA1c."""
    survey = resembling(nhanes.without_diabetes(), bmi=bmi)
    rows = np.random.default_rng(0).choice(len(survey), 5 * _PEOPLE, p=survey.weight / survey.weight.sum())
    values = {name: survey.cohort.values(name)[rows] for name in (*REQUIRED, *_TESTS.values())}
    values["fasting_glucose"] -= _HALF_THE_ASSAYS_GAP
    return stacked(
        [
            Cohort.of(**{name: values[name] for name in (*REQUIRED, *tests)})
            for tests in ((), ("fasting_glucose",), ("hba1c",))
        ]
    )


def resembling(survey: Sample, **means: float) -> Sample:
    """The survey's people, weighted so that their mean of each variable is the given one."""
    weight = survey.weight

    def tilted(values: Floats, mean: float) -> Floats:
        def weighted(tilt: float) -> Floats:
            return weight * np.exp(tilt * (values - mean))

        return weighted(brentq(lambda tilt: weighted(tilt) @ (values - mean), -1, 1))

    for _ in range(5):
        for name, mean in means.items():
            weight = tilted(survey.cohort.values(name), mean)
    return replace(survey, weight=weight)


def stacked(cohorts: list[Cohort]) -> Cohort:
    names = dict.fromkeys(name for cohort in cohorts for name in cohort.columns)
    return Cohort(sum(map(len, cohorts))).with_columns(
        Column.of(CATALOGUE[name], np.concatenate([cohort.values(name) for cohort in cohorts]))
        for name in names
    )
