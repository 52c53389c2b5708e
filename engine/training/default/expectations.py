"""What medicine already knows of each input, which a fit is not allowed to contradict."""

from dataclasses import dataclass

RISES_WITH = frozenset(
    {
        *("bmi", "waist", "fasting_glucose", "hba1c", "ogtt_glucose", "random_glucose"),
        *("triglycerides", "alt", "ggt", "fatty_liver", "systolic_bp", "hypertension", "bp_medication"),
        *("family_history", "gestational_diabetes", "high_cholesterol", "heart_disease", "stroke"),
        *("smoking", "ever_smoked", "general_health", "difficulty_walking"),
    }
)
FALLS_WITH = frozenset({"hdl", "active", "daily_fruit", "daily_vegetables"})


@dataclass(frozen=True)
class MajorInput:
    """An input whose curve must hold beyond the values that a cohort happens to have."""

    knots: tuple[float, ...]
    usual_spread: float
    """About one standard deviation of its logarithm. Slopes are per this much."""
    least_slope: float | None = None


MAJOR_INPUTS = {
    "age": MajorInput((18, 25, 30, 35, 40, 45, 50, 55, 60, 67, 75, 85), 0.3),
    "bmi": MajorInput((15, 19, 21, 23, 25, 27, 30, 34, 40, 50, 70), 0.17, 0.06),
    "waist": MajorInput((60, 72, 80, 88, 96, 104, 115, 130, 160), 0.15, 0.0),
    "fasting_glucose": MajorInput((3.5, 4.3, 4.6, 4.9, 5.2, 5.5, 5.8, 6.1, 6.4, 6.7, 7.0), 0.1, 0.05),
    "hba1c": MajorInput((4.4, 5.0, 5.3, 5.5, 5.7, 5.9, 6.2, 6.5), 0.06, 0.05),
}


def direction(name: str) -> int:
    return (name in RISES_WITH) - (name in FALLS_WITH)
