"""Judging a model's predictions against a sample's outcomes."""

from engine.training.evaluation.outcomes import (
    loss,
    loss_difference,
    losses,
    observed_over_expected,
    outcomes_of,
)
from engine.training.evaluation.predictions import Predictions, predict
from engine.training.evaluation.standard import by_group, by_year, cell, evaluate, summary

__all__ = [
    "Predictions",
    "by_group",
    "by_year",
    "cell",
    "evaluate",
    "loss",
    "loss_difference",
    "losses",
    "observed_over_expected",
    "outcomes_of",
    "predict",
    "summary",
]
