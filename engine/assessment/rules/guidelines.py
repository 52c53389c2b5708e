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
    refer_from_bmi: float
    no_exercise_from: Limits


class GlucoseLimits(_Rules, frozen=True):
    tests: tuple[str, ...]
    urgent_from: Limit
    urgent_under: Limit
    urgent_hba1c_above: Limit
    random_needs_test_from: Limit


class Screening(_Rules, frozen=True):
    everyone_from: int
    overweight_from: float
    overweight_asian_from: float
    hba1c_misleads_with: tuple[str, ...]
    hba1c_misleads_under_egfr: float
    always_after: tuple[str, ...]
    yearly_after: tuple[str, ...]
    risk_answers: tuple[str, ...]
    risk_ethnicities: tuple[str, ...]
    risk_from: Limits
    risk_under: Limits
    undiagnosed_risk_from: float


class Metformin(_Rules, frozen=True):
    ages: tuple[int, int]
    bmi_from: float
    filtration_from: float
    reaching: Limits


class Profile(_Rules, frozen=True):
    age_under: int
    bmi_under: float
    marked: bool = False
    or_no_bmi: bool = False


class Type1(_Rules, frozen=True):
    profiles: tuple[Profile, ...]
    marked_from: Limits


class Alert(_Rules, frozen=True):
    key: str
    when: tuple[str, ...] = ()
    reaching: Limits = {}
    under: Limits = {}
    today: bool = False
    no_exercise: bool = False

    @property
    def variable(self) -> str:
        return next(iter(self.reaching | self.under))


class StepRule(_Rules, frozen=True):
    when: tuple[str, ...]
    step: Step
    status: Status = Status.ASSESSED
    counted_from: Milestone | None = None
    months: int = 0
    once_due: Step | None = None
    every_months: int = 0
    """How often the test is needed, for the words of a step that is due at once."""
    keeps_recall: bool = False


class Guideline(_Rules, frozen=True):
    key: str
    """Its file's name, by which settings and options choose it."""
    dated: str
    prediabetes: Limits
    diabetes: Limits
    confirmation: Confirmation
    glucose: GlucoseLimits
    type_1: Type1
    gestational: Limits
    alerts: tuple[Alert, ...]
    anemia_under: dict[str, Limit]
    screening: Screening
    prevention: Prevention
    metformin: Metformin
    steps: tuple[StepRule, ...]
    based_on: str = ""

    @property
    def limits(self) -> list[tuple[str, Limit]]:
        """Every limit, with the variable that it is for."""
        screening, glucose = self.screening, self.glucose
        tables = (
            *(alert.reaching | alert.under for alert in self.alerts),
            *(self.prediabetes, self.diabetes, self.gestational, screening.risk_from, screening.risk_under),
            *(self.metformin.reaching, self.type_1.marked_from, self.prevention.no_exercise_from),
        )
        return [
            *(each for table in tables for each in table.items()),
            ("hba1c", glucose.urgent_hba1c_above),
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
        screening, confirmation = self.screening, self.confirmation
        answers = (
            screening.hba1c_misleads_with
            + screening.always_after
            + screening.yearly_after
            + screening.risk_answers
        )
        return {*answers, *confirmation.counted, *confirmation.one_of, *(name for name, _ in self.limits)}
