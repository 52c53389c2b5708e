"""How far a group's fasting glucose lies from that of reference people of the same age, sex and BMI."""

from functools import cache
from importlib.resources import files
from typing import Self

import msgspec
import numpy as np

from engine.arrays import Flags, Floats
from engine.training.evaluation.measures import Estimate, mean
from engine.variables.cohort import Cohort

REFERENCES_FILE = files("resources") / "laboratories.json"
_TRIM = 0.1


class GlucoseReference(msgspec.Struct, frozen=True):
    """The people without diabetes on whom a population's level rests."""

    below: float
    """Its cohort has no fasting glucose from here on, so a clinic's are left out too."""
    weights: tuple[float, ...]
    """Of `_terms`, in the fasting glucose that is typical."""
    errors: tuple[float, ...]
    """The percentiles 1 to 99 of a person's distance from that."""

    @classmethod
    def of(cls, cohort: Cohort, below: float) -> Self:
        """By least absolute error, through reweighted least squares."""
        cohort = cohort.take(comparable(cohort) & (cohort.values("fasting_glucose") < below))
        terms, glucose = _terms(cohort), cohort.values("fasting_glucose")
        root = np.ones(len(cohort))
        for _ in range(20):
            weights = np.linalg.lstsq(terms * root[:, None], glucose * root)[0]
            root = np.hypot(glucose - terms @ weights, 0.1) ** -0.5
        errors = np.percentile(glucose - terms @ weights, np.arange(1, 100))
        return cls(below, tuple(weights.round(4).tolist()), tuple(errors.round(3).tolist()))

    def expected(self, cohort: Cohort) -> Floats:
        return np.asarray(_terms(cohort) @ self.weights)

    def distances(self, cohort: Cohort) -> Floats:
        return cohort.values("fasting_glucose") - self.expected(cohort)

    def gap(self, cohort: Cohort) -> Estimate:
        """A trimmed mean, since a median of results with one decimal moves in steps."""
        distances = self.distances(cohort)
        low, high = np.quantile(distances, [_TRIM, 1 - _TRIM])
        usual = np.mean(self.errors[9:90])
        centre = distances[(distances >= low) & (distances <= high)].mean()
        return Estimate(float(centre - usual), mean(distances.clip(low, high)).influence / (1 - 2 * _TRIM))

    def share_above(self, cohort: Cohort, gap: float, glucose: float) -> float:
        """Among people like these, were they unselected and their laboratory `gap` high."""
        shares = np.arange(1, 100) / 100

        def above(limit: float) -> float:
            return float(1 - np.interp(limit - gap - self.expected(cohort), self.errors, shares, 0, 1).mean())

        return (above(glucose) - above(self.below)) / (1 - above(self.below))


@cache
def references() -> dict[str, GlucoseReference]:
    """By population, as `python -m build.laboratories` worked them out."""
    return msgspec.json.decode(REFERENCES_FILE.read_bytes(), type=dict[str, GlucoseReference])


def comparable(cohort: Cohort) -> Flags:
    return np.asarray(np.isfinite(cohort.matrix(("age", "sex", "bmi", "fasting_glucose"))).all(axis=1))


def _terms(cohort: Cohort) -> Floats:
    age, bmi = (cohort.values("age").clip(18, 85) - 45) / 10, (cohort.values("bmi").clip(16, 45) - 25) / 5
    male = cohort.values("sex")
    return np.column_stack([np.ones(len(cohort)), age, age**2, bmi, bmi**2, male, male * age])
