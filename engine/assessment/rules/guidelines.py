"""The limits and the table of next steps, read from `resources/guidelines.toml`."""

from importlib.resources import files

import msgspec
import numpy as np

from engine.arrays import Flags, Floats
from engine.assessment.codes import Status, Step
from engine.variables.cohort import Cohort
from engine.variables.numbers import limit_sign

Limit = dict[str, float]
"""By unit. The catalogue's own unit is always there, and is converted for any that is not."""

# A spreadsheet's arithmetic, or single precision, leaves 5.6 as 5.5999999.
_SLACK = 1e-6


class Guideline(msgspec.Struct, frozen=True):
    dated: str
    prediabetes: dict[str, Limit]


class GlucoseLimits(msgspec.Struct, frozen=True):
    tests: tuple[str, ...]
    urgent_from: Limit
    urgent_under: Limit
    random_needs_test_from: Limit


class Screening(msgspec.Struct, frozen=True):
    everyone_from: int
    overweight_from: float
    overweight_asian_from: float
    risk_answers: tuple[str, ...]
    risk_ethnicities: tuple[str, ...]
    risk_from: dict[str, Limit]
    risk_under: dict[str, Limit]
    undiagnosed_risk_from: float


class Metformin(msgspec.Struct, frozen=True):
    ages: tuple[int, int]
    reaching: dict[str, Limit]


class FewStudied(msgspec.Struct, frozen=True):
    above: dict[str, Limit]
    reaching: dict[str, Limit]
    least_factor: float


class StepRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    when: tuple[str, ...]
    step: Step
    status: Status = Status.ASSESSED
    counted_from: str = ""
    months: int = 0
    once_due: Step | None = None


class Guidance(msgspec.Struct, frozen=True):
    adult_from: int
    current_for_months: int
    always_high_from: dict[str, Limit]
    guidelines: dict[str, Guideline]
    diabetes: dict[str, Limit]
    glucose: GlucoseLimits
    anemia_under: dict[str, Limit]
    screening: Screening
    metformin: Metformin
    few_studied: FewStudied
    steps: tuple[StepRule, ...]


GUIDANCE = msgspec.toml.decode((files("resources") / "guidelines.toml").read_bytes(), type=Guidance)


def reaches(cohort: Cohort, name: str, limit: Limit) -> Flags:
    """Like the next two, False where there is no result."""
    return _excess(cohort, name, limit) >= -_SLACK


def is_above(cohort: Cohort, name: str, limit: Limit) -> Flags:
    return _excess(cohort, name, limit) > _SLACK


def is_under(cohort: Cohort, name: str, limit: Limit) -> Flags:
    return _excess(cohort, name, limit) < -_SLACK


def _excess(cohort: Cohort, name: str, limit: Limit) -> Floats:
    """How far each result is above the limit, in the unit that it was entered in."""
    column = cohort.columns.get(name)
    if column is None:
        return np.full(len(cohort), np.nan)
    units = column.variable.units
    by_unit = np.array([limit.get(unit.symbol, unit.from_held(limit[units[0].symbol])) for unit in units])
    excess = np.where(column.faults, np.nan, column.typed - by_unit[column.units])
    # "<3" is held as a hair under 3, which the slack would take for 3 itself.
    if column.cells is not None:
        close = np.flatnonzero((excess < 0) & (excess >= -_SLACK))
        excess[[row for row in close if limit_sign(column.cells[row], column.variable)]] = -np.inf
    return excess
