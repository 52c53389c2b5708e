"""Fitting a scorer that stays calibrated whichever inputs are missing.

Each pattern of the key inputs gets curves of its own, since BMI must say more when waist is unknown. Every
row is also shown with lab panels and single answers dropped at random, to the curves and to the trees.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.assessment.rules import REQUIRED
from engine.training.additive.curves import Segments, fit_curves
from engine.training.additive.expectations import direction
from engine.training.additive.scorer import Scorer, Term
from engine.training.likelihood import Loss
from engine.training.sample import Sample

_ROWS_WANTED = 80_000
_MOST_COPIES = 4
_TREES = {
    "num_leaves": 8,
    "learning_rate": 0.06,
    "min_data_in_leaf": 200,
    "lambda_l2": 30.0,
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


@dataclass(frozen=True)
class Copies:
    """Rows of a sample, some repeated, with inputs dropped at random. A person's weights add up to their own."""

    rows: Integers
    matrix: Floats
    weight: Floats

    def take(self, kept: Flags) -> "Copies":
        return Copies(self.rows[kept], self.matrix[kept], self.weight[kept])


def with_inputs_dropped(sample: Sample, weight: Floats, seed: int) -> Copies:
    rng = np.random.default_rng(seed)
    repeats = np.where(sample.is_case, _MOST_COPIES, np.clip(_ROWS_WANTED // len(sample), 1, _MOST_COPIES))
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
        shown = copies.take(~np.isnan(whole[:, restored]).any(axis=1)[copies.rows])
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
        terms.append(Term(intercept, curves, known, unknown))
    return Scorer(inputs, tuple(terms))


def with_trees(
    scorer: Scorer, sample: Sample, copies: Copies, objective: Objective, most: int, seed: int
) -> Scorer:
    """Boost on what the curves leave, for as long as that helps a fifth of the people, who are set aside."""
    import lightgbm

    aside = (sample.fold_numbers(5, seed) == 0)[copies.rows]
    learning, checking = copies.take(~aside), copies.take(aside)
    learning_base, checking_base = scorer.raw(learning.matrix), scorer.raw(checking.matrix)
    learning_loss, checking_loss = objective.loss(learning.rows), objective.loss(checking.rows)

    def derivatives(added: Floats, _: object) -> tuple[Floats, Floats]:
        losses = learning_loss(learning_base + added)
        return losses.gradient * learning.weight, losses.curvature * learning.weight

    def checked(added: Floats, _: object = None) -> tuple[str, float, bool]:
        return "loss", float(checking.weight @ checking_loss(checking_base + added).value), False

    settings = _TREES | {
        "objective": derivatives,
        "metric": "None",
        "monotone_constraints": [direction(name) for name in scorer.inputs],
        "lambda_l2": _TREES["lambda_l2"] / objective.scale**2,  # type: ignore[operator]
        "feature_pre_filter": False,
        "seed": seed,
    }
    booster = lightgbm.train(
        settings,
        lightgbm.Dataset(learning.matrix, np.zeros(len(learning_base))),
        most,
        valid_sets=[lightgbm.Dataset(checking.matrix, np.zeros(len(checking_base)))],
        feval=checked,
        callbacks=[lightgbm.early_stopping(30, verbose=False)],
    )
    helps = booster.best_score["valid_0"]["loss"] < checked(np.zeros(len(checking_base)))[1]
    return replace(scorer, booster=booster) if helps else scorer
