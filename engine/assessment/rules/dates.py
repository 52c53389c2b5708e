"""When results were taken, and when a patient comes of an age. Dates are day numbers, NaN where unknown."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.variables.cohort import Cohort
from engine.variables.days import months_after


@dataclass(frozen=True)
class ResultDates:
    cohort: Cohort
    undated: Floats
    """The day that stands for a result with no date of its own."""

    def taken(self, name: str) -> Floats:
        """NaN where there is no such result."""
        if name not in self.cohort.columns:
            return np.full(len(self.cohort), np.nan)
        return np.where(self.cohort.known(name), self.stated(name), np.nan)

    def stated(self, name: str) -> Floats:
        """The day of each entry in a column, faulty or not."""
        cohort, column, day = self.cohort, self.cohort.columns[name], self.undated
        for dates in (*["test_date"] * column.variable.is_lab, f"{name}_date"):
            day = first_known(cohort.values(dates), day) if dates in cohort.columns else day
        return day if column.days is None else first_known(column.days, day)

    def latest(self, counted: Mapping[str, ArrayLike]) -> Floats:
        """The day of the last of these results, each in the rows where it counts."""
        latest: Floats = np.fmax.reduce(
            [np.where(rows, self.taken(name), np.nan) for name, rows in counted.items()]
        )
        return latest


def day_of_turning(age: int, cohort: Cohort, visit_day: Floats) -> Floats:
    """The birthday or, without a date of birth, the latest day that it can be."""
    by_age = months_after(
        np.where(cohort.known("age"), visit_day, np.nan), 12 * np.nan_to_num(age - cohort.values("age"))
    )
    return first_known(months_after(cohort.values("birth_date"), 12 * age), by_age)


def first_known(first: Floats, second: ArrayLike) -> Floats:
    return np.where(np.isnan(first), second, first)
