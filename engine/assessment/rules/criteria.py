"""Who meets one of the guidelines' criteria, by their entries alone."""

from collections.abc import Iterable

import numpy as np

from engine.arrays import Flags, Floats
from engine.assessment.rules.guidelines import Alert, Guideline, Limits
from engine.assessment.rules.limits import is_under, reaches
from engine.variables.catalogue import CATALOGUE
from engine.variables.cohort import Cohort


def diabetes_range_by_test(cohort: Cohort, guideline: Guideline) -> dict[str, Flags]:
    return {name: reaches(cohort, name, limit) for name, limit in guideline.diabetes.items()}


def prediabetes_range_by_test(cohort: Cohort, guideline: Guideline) -> dict[str, Flags]:
    return {
        name: reaches(cohort, name, limit) & is_under(cohort, name, guideline.diabetes[name])
        for name, limit in guideline.prediabetes.items()
    }


def has_prediabetes(cohort: Cohort, guideline: Guideline) -> Flags:
    """Whether any result is in the guideline's prediabetes range."""
    return any_of(prediabetes_range_by_test(cohort, guideline).values())


def overweight_from(cohort: Cohort, guideline: Guideline) -> Floats:
    limits = guideline.screening
    return np.where(
        answered(cohort, "ethnicity", "asian"), limits.overweight_asian_from, limits.overweight_from
    )


def is_overweight(cohort: Cohort, guideline: Guideline) -> Flags:
    return cohort.values("bmi") >= overweight_from(cohort, guideline)


def answered(cohort: Cohort, name: str, *choices: str) -> Flags:
    values = cohort.column(CATALOGUE[name]).broad_values
    return any_of(values == CATALOGUE[name].choices.index(choice) for choice in choices)


def reaches_any(cohort: Cohort, limits: Limits) -> Flags:
    return any_of(reaches(cohort, name, limit) for name, limit in limits.items())


def meets(cohort: Cohort, alert: Alert) -> Flags:
    over = (reaches(cohort, *each) for each in alert.reaching.items())
    return any_of([*over, *(is_under(cohort, *each) for each in alert.under.items())])


def any_of(flags: Iterable[Flags]) -> Flags:
    rows: Flags = np.logical_or.reduce(list(flags))
    return rows
