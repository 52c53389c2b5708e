"""A guideline's rules, as a file in `resources/guidelines` gives them. `ada.toml` explains each."""

from typing import Literal

import msgspec

from engine.assessment.codes import Status, Step
from engine.assessment.rules.limits import Limit

Limits = dict[str, Limit]
"""By variable."""
Milestone = Literal[
    "visit", "last_test", "last_result", "random_glucose", "diabetes_range_result", "screening_age"
]
"""A day that the next test can be counted from."""


class _Rules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt rule is refused, where it would otherwise be passed over."""


class Confirmation(_Rules, frozen=True):
    results: int
    counted: tuple[str, ...]
    one_of: tuple[str, ...]


class Prevention(_Rules, frozen=True):
    first_plan: dict[str, float]


class GlucoseLimits(_Rules, frozen=True):
    tests: tuple[str, ...]
    urgent_from: Limit
    urgent_under: Limit
    random_needs_test_from: Limit


class Screening(_Rules, frozen=True):
    everyone_from: int
    overweight_from: float
    overweight_asian_from: float
    risk_answers: tuple[str, ...]
    risk_ethnicities: tuple[str, ...]
    risk_from: Limits
    risk_under: Limits
    undiagnosed_risk_from: float


class Metformin(_Rules, frozen=True):
    ages: tuple[int, int]
    reaching: Limits


class FewStudied(_Rules, frozen=True):
    above: Limits
    reaching: Limits
    least_factor: float


class StepRule(_Rules, frozen=True):
    when: tuple[str, ...]
    step: Step
    status: Status = Status.ASSESSED
    counted_from: Milestone | None = None
    months: int = 0
    once_due: Step | None = None


class Guideline(_Rules, frozen=True):
    key: str
    """Its file's name, by which settings and options choose it."""
    dated: str
    always_high_from: Limits
    prediabetes: Limits
    diabetes: Limits
    confirmation: Confirmation
    glucose: GlucoseLimits
    anemia_under: dict[str, Limit]
    screening: Screening
    prevention: Prevention
    metformin: Metformin
    few_studied: FewStudied
    steps: tuple[StepRule, ...]
    based_on: str = ""

    @property
    def limits(self) -> list[tuple[str, Limit]]:
        """Every limit, with the variable that it is for."""
        screening, glucose = self.screening, self.glucose
        tables = (self.prediabetes, self.diabetes, screening.risk_from, screening.risk_under)
        return [
            *(each for table in (*tables, self.metformin.reaching) for each in table.items()),
            *(("hemoglobin", limit) for limit in self.anemia_under.values()),
            *(
                (test, limit)
                for test in glucose.tests
                for limit in (glucose.urgent_from, glucose.urgent_under)
            ),
        ]

    @property
    def variables(self) -> set[str]:
        """All that its rules name."""
        named = (*self.screening.risk_answers, *self.confirmation.counted, *self.confirmation.one_of)
        return {*named, *(name for name, _ in self.limits)}
