"""Fitting a scorer that stays calibrated whichever inputs are missing.

Each pattern of the key inputs gets curves of its own, since BMI must say more when waist is unknown. Every
row is also shown with lab panels and single answers dropped at random, to the curves and to the trees.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.training.default.curves import Segments, fit_curves
from engine.training.default.scorer import Scorer, ScorerTerm
from engine.training.likelihood import Loss
from engine.training.sample import Sample
from engine.variables.catalogue import CATALOGUE, REQUIRED

_ROWS_WANTED, _FEWEST_ROWS_WANTED = 80_000, 16_000
_MOST_COPIES = 4
_CURVES_KEEP = 0.7
_LEAF_PENALTY = 30.0
_TREES = {
    "num_leaves": 8,
    "learning_rate": 0.1,
    "min_data_in_leaf": 200,
    "feature_pre_filter": False,
    "feature_fraction": 0.7,
    # Random thresholds spread a rise over many small steps, where the best threshold would make a cliff.
    "extra_trees": True,
    "max_bin": 127,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


@dataclass(frozen=True)
class Objective:
    loss: Callable[[Integers], Loss]
    """The loss over these rows of the sample, which may repeat."""
    start: float
    scale: float = 1.0

    def offset_by(self, offset: Floats) -> "Objective":
        """With a known amount added to each row's score, which the fit then need not explain."""

        def loss(rows: Integers) -> Loss:
            plain, step = self.loss(rows), offset[rows]
            return lambda score: plain(score + step)

        return replace(self, loss=loss)


@dataclass(frozen=True)
class Copies:
    """Rows of a sample, some repeated, with inputs dropped at random. A row's copies share its weight."""

    rows: Integers
    matrix: Floats
    weight: Floats

    def take(self, kept: Flags) -> "Copies":
        return Copies(self.rows[kept], self.matrix[kept], self.weight[kept])


def with_inputs_dropped(sample: Sample, weight: Floats, seed: int, effort: float) -> Copies:
    rng = np.random.default_rng(seed)
    usual = np.clip(max(int(_ROWS_WANTED * effort), _FEWEST_ROWS_WANTED) // len(sample), 1, _MOST_COPIES)
    repeats = np.where(sample.is_case, _MOST_COPIES, usual)
    rows = np.repeat(np.arange(len(sample)), repeats * (weight > 0))
    matrix = sample.matrix()[rows]
    # Many records are whole, some have gaps, and some hold little but age, sex and BMI.
    panel_chance = rng.choice([0.0, 0.3, 0.9], len(rows), p=[0.45, 0.35, 0.2])
    groups = [sample.cohort.columns[name].variable.group for name in sample.predictors]
    panel_dropped = {group: rng.random(len(rows)) < panel_chance for group in dict.fromkeys(groups)}
    for column, (name, group) in enumerate(zip(sample.predictors, groups, strict=True)):
        if name not in REQUIRED:
            matrix[panel_dropped[group] | (rng.random(len(rows)) < panel_chance / 2), column] = np.nan
    return Copies(rows, matrix, (weight / repeats)[rows])


def fit_terms(sample: Sample, copies: Copies, keys: tuple[str, ...], objective: Objective) -> Scorer:
    inputs, whole = sample.predictors, sample.matrix()
    forms = [
        Segments.of(sample.cohort.columns[name].variable, values[~np.isnan(values)])
        for name, values in zip(inputs, whole.T, strict=True)
    ]
    terms = []
    for pattern in range(2 ** len(keys)):
        known = tuple(name for bit, name in enumerate(keys) if pattern >> bit & 1)
        unknown = tuple(name for name in keys if name not in known)
        restored = [inputs.index(name) for name in known]
        shown = copies.take(np.isnan(whole[:, restored]).sum(axis=1)[copies.rows] == 0)
        shown.matrix[:, restored] = whole[:, restored][shown.rows]
        used = [column for column, name in enumerate(inputs) if name not in unknown]
        intercept, curves = fit_curves(
            [forms[column] for column in used],
            [shown.matrix[:, column] for column in used],
            objective.loss(shown.rows),
            shown.weight,
            objective.start,
            objective.scale,
        )
        terms.append(ScorerTerm(intercept, curves, known, unknown))
    return Scorer(inputs, tuple(terms))


def with_trees(
    smooth: Scorer, sample: Sample, copies: Copies, objective: Objective, most: int, seed: int
) -> Scorer:
    """Boost on what the curves leave, for as many rounds as help a fifth of the people, who are set aside.

    Monotone trees can only steepen a curve. So the curves are first flattened a little, which lets the trees
    restore an input's effect where it holds and leave it weaker where other risks already dominate.
    """
    import lightgbm

    base = smooth.flattened(_CURVES_KEEP, float(np.average(smooth.raw(copies.matrix), weights=copies.weight)))
    settings = _TREES | {
        "metric": "None",
        "monotone_constraints": [
            CATALOGUE[name].direction if name in CATALOGUE else 0 for name in smooth.inputs
        ],
        "lambda_l2": _LEAF_PENALTY / objective.scale**2,
        "seed": seed,
    }

    def boost(learning: Copies, rounds: int, **stopping: Any) -> Any:
        start, loss = base.raw(learning.matrix), objective.loss(learning.rows)

        def derivatives(added: Floats, _: object) -> tuple[Floats, Floats]:
            losses = loss(start + added)
            return losses.gradient * learning.weight, losses.curvature * learning.weight

        rows = lightgbm.Dataset(learning.matrix, np.zeros(len(start)))
        return lightgbm.train(settings | {"objective": derivatives}, rows, rounds, **stopping)

    aside = (sample.fold_numbers(5, seed) == 0)[copies.rows]
    checking = copies.take(aside)
    checking_start, checking_loss = base.raw(checking.matrix), objective.loss(checking.rows)
    trial = boost(
        copies.take(~aside),
        most,
        valid_sets=[lightgbm.Dataset(checking.matrix, np.zeros(len(checking_start)))],
        feval=lambda added, _: ("loss", checking.weight @ checking_loss(checking_start + added).value, False),
        callbacks=[lightgbm.early_stopping(40, verbose=False)],
    )
    return replace(base, booster=boost(copies, trial.best_iteration))
