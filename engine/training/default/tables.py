"""Tree SHAP (Lundberg et al. 2020), worked out once for every way that a shallow tree's decisions can go."""

from math import factorial
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.models.additive import TreeTables
from engine.training.onnx.trees import Tree, lightgbm_trees, rounded_down

MOST_LEAVES = 9


def tabulate(booster: Any) -> tuple[float, TreeTables]:
    """A `lightgbm.Booster`'s mean score on its training rows, and its tables. None gives empty tables."""
    trees = [] if booster is None else lightgbm_trees(booster)
    decisions = max((int((tree.left >= 0).sum()) for tree in trees), default=0)
    if decisions >= MOST_LEAVES:
        raise ValueError(f"a tree of more than {MOST_LEAVES} leaves cannot be tabulated")
    size = (len(trees), decisions)
    tables = TreeTables(
        split_inputs=np.zeros(size, dtype=np.int64),
        thresholds=np.full(size, -np.inf, dtype=np.float32),
        missing_left=np.zeros(size, dtype=bool),
        table_inputs=np.zeros(size, dtype=np.int64),
        tables=np.zeros((len(trees), 2**decisions, decisions), dtype=np.float32),
    )
    typical = 0.0
    for number, tree in enumerate(trees):
        branches = np.flatnonzero(tree.left >= 0)
        inputs = np.unique(tree.column[branches])
        tables.split_inputs[number, : len(branches)] = tree.column[branches]
        tables.thresholds[number, : len(branches)] = rounded_down(tree.threshold[branches])
        tables.missing_left[number, : len(branches)] = tree.blank_left[branches]
        tables.table_inputs[number, : len(inputs)] = inputs
        worth = _worth(tree, 0, branches.tolist(), inputs.tolist())
        tables.tables[number, : 2 ** len(branches), : len(inputs)] = worth @ _shapley_weights(len(inputs))
        typical += worth[0, 0]
    return typical, tables


def _worth(tree: Tree, node: int, branches: list[int], inputs: list[int]) -> Floats:
    """The mean output below `node`, by how the decisions go (rows) and which inputs are seen (columns)."""
    outcomes, seen = np.arange(2 ** len(branches))[:, None], np.arange(2 ** len(inputs))
    if tree.left[node] < 0:
        return np.full((len(outcomes), len(seen)), tree.value[node])
    assert tree.rows is not None
    left, right = (_worth(tree, child[node], branches, inputs) for child in (tree.left, tree.right))
    goes_left = np.where(
        seen >> inputs.index(tree.column[node]) & 1,
        outcomes >> branches.index(node) & 1,
        tree.rows[tree.left[node]] / tree.rows[node],
    )
    worth: Floats = goes_left * left + (1 - goes_left) * right
    return worth


def _shapley_weights(count: int) -> Floats:
    """How much the worth of each set of inputs (rows) adds to the Shapley value of each input (columns)."""
    member = np.arange(2**count)[:, None] >> np.arange(count) & 1
    others = member.sum(axis=1, keepdims=True) - member
    by_size = np.array([factorial(size) * factorial(count - size - 1) for size in range(count)])
    weights: Floats = (2 * member - 1) * by_size[others] / factorial(count)
    return weights
