"""Different ways across a threshold, found by dice-ml among the same actions and limits as suggestions."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Flags, Floats
from engine.assessment.plans.actions import ACTIONS, PlanScorer
from engine.assessment.plans.suggestions import MOST_PLANS, effort_of, overlaps
from engine.progress import Progress, unwatched

if TYPE_CHECKING:
    import pandas as pd

SECONDS = 5.0
_PROPOSALS = 24
_TICKS = np.array([action.tick for action in ACTIONS.values()])
_HALF_IN_100 = 0.005


class _OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class _Search:
    """dice-ml sees only how many ticks each allowed action moves, so nothing else can change."""

    patient: PlanScorer
    threshold: float
    under: bool
    deadline: float
    progress: Progress

    @property
    def tick(self) -> Floats:
        return _TICKS if self.under else -_TICKS

    @property
    def most_ticks(self) -> Floats:
        limit = self.patient.limits[1 if self.under else 0][0]
        return np.where(
            [bool(action.steps) for action in ACTIONS.values()], np.floor(limit / self.tick + 1e-9), 0
        )

    def crosses(self, ticks: Floats) -> Flags:
        self.progress()
        figures = self.patient.take(np.zeros(len(ticks), dtype=np.intp)).figures(ticks * self.tick)
        # A figure counts as under 15 in 100 only when it also reads as under 15.
        across = figures < self.threshold - _HALF_IN_100 if self.under else figures >= self.threshold
        return across & ~overlaps(ticks)

    def predict_proba(self, rows: "pd.DataFrame") -> Floats:
        if time.monotonic() > self.deadline:
            raise _OutOfTime
        crossed = self.crosses(_ticks_of(rows))
        return np.column_stack([~crossed, crossed]).astype(np.float64)


def counterfactuals(
    patient: PlanScorer,
    threshold: float,
    *,
    under: bool,
    seconds: float = SECONDS,
    progress: Progress = unwatched,
) -> Floats:
    """Up to three plans, a row of amounts each, that bring one patient under a risk or tip them over it.

    There are none if the patient is already there, or if none is found in time.
    """
    import dice_ml  # noqa: F401  Loading it takes seconds, which must not count against the search.

    search = _Search(patient, threshold, under, time.monotonic() + seconds, progress)
    nothing = np.zeros((1, len(ACTIONS)))
    if not search.most_ticks.any() or search.crosses(nothing)[0]:
        return nothing[:0]
    try:
        proposed = _proposals(search)
    except _OutOfTime:
        return nothing[:0]
    # dice-ml is known to leave its permitted ranges, so nothing that it says is taken on trust.
    proposed = proposed[((proposed >= 0) & (proposed <= search.most_ticks)).all(axis=1)]
    found = _trimmed(search, proposed[search.crosses(proposed)]) if len(proposed) else proposed
    found = found[np.argsort(effort_of(found * search.tick), kind="stable")]
    _, firsts = np.unique(found > 0, axis=0, return_index=True)
    plans: Floats = found[np.sort(firsts)][:MOST_PLANS] * search.tick + 0.0
    return plans


def _proposals(search: _Search) -> Floats:
    import dice_ml
    import pandas as pd
    from raiutils.exceptions import UserConfigValidationException

    ranges = {name: [0, int(most)] for name, most in zip(ACTIONS, search.most_ticks, strict=True) if most}
    explainer = dice_ml.Dice(
        dice_ml.Data(features=ranges, outcome_name="crosses"), dice_ml.Model(model=search, backend="sklearn")
    )
    try:
        (examples,) = explainer.generate_counterfactuals(
            pd.DataFrame(dict.fromkeys(ranges, (0.0,))),
            _PROPOSALS,
            desired_class=1,
            posthoc_sparsity_param=None,
            random_seed=0,
        ).cf_examples_list
    except UserConfigValidationException:  # It is how dice-ml says that it found none.
        return np.zeros((0, len(ACTIONS)))
    found = examples.final_cfs_df
    return np.zeros((0, len(ACTIONS))) if found is None else _ticks_of(found)


def _ticks_of(rows: "pd.DataFrame") -> Floats:
    return rows.reindex(columns=list(ACTIONS), fill_value=0).to_numpy(dtype=np.float64).round()


def _trimmed(search: _Search, found: Floats) -> Floats:
    """Each plan with every action cut back to the least that still crosses."""
    for position in np.flatnonzero(found.any(axis=0)):
        lesser = np.arange(found[:, position].max() + 1)
        trials = np.repeat(found[:, None], len(lesser), axis=1)
        trials[:, :, position] = np.minimum(lesser, found[:, position, None])
        crossing = search.crosses(trials.reshape(-1, len(ACTIONS))).reshape(len(found), -1)
        found = trials[np.arange(len(found)), crossing.argmax(axis=1)]
    return found
