"""Bayesian tuning with Optuna's tree-structured Parzen estimator."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import optuna

from engine.text.messages import Message
from engine.training.run import Run

Settings = Mapping[str, Any]

# Optuna's own ten would spend half of a 20-trial search on chance.
_RANDOM_TRIALS = 6


@dataclass(frozen=True)
class Range:
    """Where to look for one setting: among whole numbers, if both ends are whole."""

    low: float
    high: float
    log: bool = False

    def suggest(self, trial: Any, name: str) -> Any:
        whole = isinstance(self.low, int) and isinstance(self.high, int)
        return (trial.suggest_int if whole else trial.suggest_float)(name, self.low, self.high, log=self.log)


Space = Mapping[str, Range]


def tune(
    loss: Callable[[Settings], float],
    space: Space,
    trials: int,
    run: Run,
    doing: Message | None = None,
    first: Settings | None = None,
) -> Settings:
    """The settings with the lowest `loss`, trying `first` before any other. Progress runs from 0 to 1."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=run.seed)
    study = optuna.create_study(sampler=sampler)
    if first:
        study.enqueue_trial({name: value for name, value in first.items() if name in space})
    for number in range(trials):
        run.progress(number / trials, doing)
        trial = study.ask()
        study.tell(trial, loss({name: each.suggest(trial, name) for name, each in space.items()}))
    return dict(study.best_params)
