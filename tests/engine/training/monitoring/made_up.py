"""Made-up check-up populations whose fasting glucose follows the Chinese reference."""

from datetime import date

import numpy as np

from engine.training.monitoring.glucose import references
from engine.variables.cohort import Cohort
from engine.variables.days import day_number

TODAY = date(2027, 1, 2)


def check_ups(size, gap=0.0, **more):
    rng, reference = np.random.default_rng(0), references()["china"]
    basics = {
        "age": rng.integers(25, 70, size),
        "sex": rng.integers(2, size=size),
        "bmi": rng.normal(24, 3, size).round(1),
    }
    errors = np.interp(rng.uniform(0, 100, size), np.arange(1, 100), reference.errors)
    glucose = (reference.expected(Cohort.of(**basics)) + errors + gap).round(1)
    return Cohort.of(**basics, fasting_glucose=glucose, **more)


def with_a_new_analyser(shift):
    """Three years of first visits, of which the last year's read this much higher."""
    days_ago = np.linspace(1095, 0, 1500).round()
    return check_ups(1500, shift * (days_ago < 365), visit_date=day_number(TODAY) - days_ago)
