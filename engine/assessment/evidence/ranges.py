"""When one figure would claim too much, and the range that is shown instead."""

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.assessment.rules.criteria import any_of, few_studied
from engine.assessment.rules.guidelines import Guideline
from engine.models.model import Model
from engine.variables.cohort import Cohort


def hazard_of(risk: Floats) -> Floats:
    """The cumulative hazard. Kept off zero and infinity, so that ratios of it are always defined."""
    return -np.log1p(-np.clip(risk, 1e-12, 1 - 1e-12))


def with_hazard_ratio(risk: Floats, ratio: ArrayLike) -> Floats:
    return np.where(risk == 0, 0, -np.expm1(-hazard_of(risk) * np.asarray(ratio)))


def shown_range(
    model: Model, cohort: Cohort, guideline: Guideline, years: ArrayLike
) -> tuple[Floats, Floats]:
    """The lowest and highest curve, NaN where one figure will do."""
    thin = any_of(few_studied(cohort, guideline).values())
    is_other = model.is_shown_as_range
    shape = (len(cohort), np.size(years))
    low, high = model.population_range(cohort, years) if is_other else np.full((2, *shape), np.nan)
    if thin.any():
        patients = cohort.take(thin)
        curve = model.curve(patients, years)
        interval = model.curve_interval(patients, years)
        # Refits of one constrained model agree with each other even where no one was studied.
        spread = 1.0 if interval is None else hazard_of(interval[1]) / hazard_of(curve)
        factor = np.maximum(spread, guideline.few_studied.least_factor)
        low[thin] = with_hazard_ratio(low[thin] if is_other else curve, 1 / factor)
        high[thin] = with_hazard_ratio(high[thin] if is_other else curve, factor)
    return low, high
