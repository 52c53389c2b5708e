"""The curves of the strongest inputs, which must hold beyond the values that a cohort happens to have."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MajorInput:
    knots: tuple[float, ...]
    usual_spread: float
    """About one standard deviation of its logarithm. Slopes are per this much."""
    least_slope: float | None = None


MAJOR_INPUTS = {
    "age": MajorInput((18, 25, 30, 35, 40, 45, 50, 55, 60, 67, 75, 85), 0.3),
    "bmi": MajorInput((15, 19, 21, 23, 25, 27, 30, 34, 40, 50, 70), 0.17, 0.06),
    "waist": MajorInput((60, 72, 80, 88, 96, 104, 115, 130, 160), 0.15, 0.0),
    "fasting_glucose": MajorInput((3.5, 4.3, 4.6, 4.9, 5.2, 5.5, 5.8, 6.1, 6.4, 6.7, 7.0), 0.1, 0.05),
    "random_glucose": MajorInput((3.5, 4.5, 5.0, 5.5, 6.1, 7.0, 8.0, 9.4, 11.1), 0.18, 0.05),
    "hba1c": MajorInput((4.4, 5.0, 5.3, 5.5, 5.7, 5.9, 6.2, 6.5), 0.06, 0.05),
}
