"""Contributions for a model that is not a sum of curves and trees, estimated by shap."""

import numpy as np

from engine.arrays import Floats
from engine.models.graph import Graph

_PERMUTATIONS = 10


def sampled_contributions(graph: Graph, centres: Floats, matrix: Floats) -> tuple[Floats, Floats]:
    """The typical score and each input's contribution, against cluster centres. They add up exactly."""
    import shap

    explainer = shap.PermutationExplainer(
        lambda rows: graph.run("score", rows)[:, 0], shap.maskers.Independent(centres), seed=0
    )
    explained = explainer(matrix, max_evals=_PERMUTATIONS * (2 * matrix.shape[1] + 1), silent=True)
    return np.asarray(explained.base_values), np.asarray(explained.values)
