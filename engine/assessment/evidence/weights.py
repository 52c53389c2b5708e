"""How much a result still counts: less with age, and less for the kidneys' results when they fail."""

from collections.abc import Callable, Sequence

import numpy as np

from engine.arrays import Floats
from engine.variables.catalogue import SCREENING_TESTS, in_group
from engine.variables.cohort import Cohort
from engine.variables.days import DAYS_A_YEAR
from engine.variables.derived import kidney_filtration

GLUCOSE_RESULTS = in_group("glucose")
DATES = ("visit_date", *(f"{name}_date" for name in GLUCOSE_RESULTS))
"""What the ages of results are read from."""
KIDNEY_RESULTS = ("creatinine", "urea")
FAILING_FROM, _FAILED_FROM = 60, 45
"""In eGFR. The models read a high creatinine as much muscle, which it no longer is."""
_KEPT_A_YEAR = 0.9
"""Two HbA1c results five years apart correlate at 0.59."""

Weights = Sequence[tuple[tuple[str, ...], Floats]]


def years_overdue(cohort: Cohort) -> Floats:
    """How much older than a year the newest screening test is. The figure is for people tested yearly."""
    return _beyond_a_year(cohort.values("visit_date") - _newest_test(cohort))


def kept_after(years: Floats) -> Floats:
    return np.asarray(_KEPT_A_YEAR**years)


def weights_of(cohort: Cohort) -> Weights:
    """The inputs that count for less than the whole in some rows. A result fades beside a newer one."""
    weights: list[tuple[tuple[str, ...], Floats]] = []
    if "visit_date" in cohort.columns:
        newest = _newest_test(cohort)
        newest = np.where(np.isnan(newest), cohort.values("visit_date"), newest)
        weights += [
            ((name,), kept_after(_beyond_a_year(newest - cohort.values(f"{name}_date"))))
            for name in GLUCOSE_RESULTS
            if name in cohort.columns
        ]
    if "creatinine" in cohort.columns:
        filtration = np.nan_to_num(kidney_filtration(cohort), nan=FAILING_FROM)
        weights.append((KIDNEY_RESULTS, np.interp(filtration, (_FAILED_FROM, FAILING_FROM), (0, 1))))
    return weights


def blended(output: Callable[[Cohort], Floats], cohort: Cohort, weights: Weights) -> Floats:
    """The weighted mean of the output with those inputs and without them, so that nothing jumps."""
    while weights and not (weights[0][1] < 1).any():
        weights = weights[1:]
    if not weights:
        return output(cohort)
    (names, weight), rest = weights[0], weights[1:]
    values, rows = blended(output, cohort, rest), weight < 1
    without = blended(output, cohort.take(rows).without(*names), [(each, kept[rows]) for each, kept in rest])
    values[rows] += (1 - weight[rows, None]) * (without - values[rows])
    return values


def _newest_test(cohort: Cohort) -> Floats:
    tests = (name for name in SCREENING_TESTS if name in cohort.columns)
    days = [np.where(cohort.known(name), cohort.values(f"{name}_date"), np.nan) for name in tests]
    return np.asarray(np.fmax.reduce([np.full(len(cohort), np.nan), *days]))


def _beyond_a_year(days: Floats) -> Floats:
    return np.maximum(np.nan_to_num(days) / DAYS_A_YEAR - 1, 0)
