"""TabNet and FT-Transformer as learners, small enough to train on one core. Only fitting one loads torch."""

from typing import Any

from engine.arrays import Floats
from engine.training.studies.shared.learners.learners import Learner, Scaled
from engine.training.studies.shared.learners.preparation import FittedLearner
from engine.training.studies.shared.learners.tuning import Range


def _tabnet(matrix: Floats, target: Floats, settings: dict[str, Any]) -> FittedLearner:
    from engine.training.studies.shared.learners.networks_torch import TabNet, trained

    return trained(TabNet, matrix, target, settings)


def _transformer(matrix: Floats, target: Floats, settings: dict[str, Any]) -> FittedLearner:
    from engine.training.studies.shared.learners.networks_torch import Transformer, trained

    return trained(Transformer, matrix, target, settings)


_DECAY = Range(1e-4, 0.5, log=True)

TABNET = Learner(
    "TabNet",
    Scaled(_tabnet),
    {
        "rounds": 400,
        "learning_rate": 0.03,
        "weight_decay": 0.05,
        "units": 12,
        "decision_steps": 2,
        "relaxation": 1.3,
        "sparsity": 1e-3,
    },
    {
        "learning_rate": Range(0.005, 0.1, log=True),
        "weight_decay": _DECAY,
        "units": Range(4, 24),
        "decision_steps": Range(2, 4),
        "relaxation": Range(1.0, 2.0),
        "sparsity": Range(1e-5, 1e-2, log=True),
    },
)
FT_TRANSFORMER = Learner(
    "FT-Transformer",
    Scaled(_transformer),
    {
        "rounds": 200,
        "learning_rate": 0.01,
        "weight_decay": 0.01,
        "blocks": 1,
        "units_per_head": 8,
        "attention_dropout": 0.0,
        "dropout": 0.1,
    },
    {
        "learning_rate": Range(0.002, 0.04, log=True),
        "weight_decay": _DECAY,
        "blocks": Range(1, 2),
        "units_per_head": Range(4, 12),
        "dropout": Range(0.0, 0.3),
    },
)
