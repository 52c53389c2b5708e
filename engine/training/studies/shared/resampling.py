"""Changing the rows that a learner sees. A score learned on them must be calibrated on untouched ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.training.sample import Sample

_NEIGHBOURS = 5
_NOISE = 1 / 20
"""The most that a perturbed value moves, as a share of its column's mean."""
_PERTURBED_COLUMNS = 5


def case_control(sample: Sample, most_cases: int, others_per_case: float, seed: int) -> Sample:
    """Up to `most_cases` cases with so many non-cases for each, drawn at random, one row a person."""
    order = np.random.default_rng(seed).permutation(len(sample))
    order = order[np.argsort(~sample.is_case[order], kind="stable")]
    order = order[np.sort(np.unique(sample.person[order], return_index=True)[1])]
    cases = order[sample.is_case[order]][:most_cases]
    others = order[~sample.is_case[order]][: round(others_per_case * len(cases))]
    return sample.take(np.sort(np.concatenate([cases, others])))


def is_quantity(sample: Sample, names: Sequence[str]) -> Flags:
    """False for a yes or no, and for a choice."""
    return np.array([sample.cohort.columns[name].variable.kind == "number" for name in names], dtype=bool)


@dataclass(frozen=True)
class Smote:
    """Makes up cases between real ones until the classes match (Chawla and others, 2002).

    It takes scaled rows with no blanks. Answers are copied and never interpolated: a learner would soon
    find that half a yes marks a case.
    """

    quantities: Flags

    def __call__(self, matrix: Floats, target: Floats, seed: int) -> tuple[Floats, Floats]:
        from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC

        settings = {"k_neighbors": min(_NEIGHBOURS, int(target.sum()) - 1), "random_state": seed}
        if self.quantities.all():
            smote = SMOTE(**settings)
        elif self.quantities.any():
            smote = SMOTENC(np.flatnonzero(~self.quantities).tolist(), **settings)
        else:
            smote = SMOTEN(**settings)
        rows, outcomes = smote.fit_resample(matrix, target)
        return rows.astype(np.float32), outcomes


def perturbed(matrix: Floats, columns: Integers, seed: int) -> Floats:
    """A copy in which a few of each row's `columns` have moved about as far as a repeated test would."""
    random = np.random.default_rng(seed)
    values = matrix[:, columns]
    chosen = random.random(values.shape).argsort(axis=1) < _PERTURBED_COLUMNS
    means = np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)
    moved = matrix.copy()
    moved[:, columns] += chosen * random.uniform(-_NOISE, _NOISE, values.shape) * means
    return moved
