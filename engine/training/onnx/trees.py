"""Each library's trees as one ONNX tree ensemble, which takes the same branches on every row.

The stock converters round thresholds to the nearest single-precision number, which sends a few rounded lab
values down the other branch; they misroute a forest's missing values; and DART has none.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from onnx import ModelProto, helper

from engine.arrays import Flags, Floats, Integers
from engine.training.onnx.graphs import GraphBuilder

_LEAF = -1


@dataclass(frozen=True)
class Tree:
    """One entry a node, the root first. A value goes left if it is at most the threshold."""

    column: Integers
    threshold: Floats
    left: Integers
    """-1 for a leaf."""
    right: Integers
    blank_left: Flags
    value: Floats
    rows: Floats | None = None
    """How many training rows reached each node, where explanations need it."""

    def scaled(self, factor: float) -> "Tree":
        return replace(self, value=self.value * factor)

    def value_of_blanks(self) -> float:
        node = 0
        while self.left[node] != _LEAF:
            node = (self.left if self.blank_left[node] else self.right)[node]
        return float(self.value[node])


def trees_graph(trees: Sequence[Tree], width: int, base: float = 0.0) -> ModelProto:
    """`score`, one column, is `base` plus the sum of the trees over the `width` columns of `inputs`."""

    def joined(field: str) -> Any:
        return np.concatenate([getattr(tree, field) for tree in trees])

    tree_ids = np.repeat(np.arange(len(trees)), [len(tree.left) for tree in trees])
    node_ids = np.concatenate([np.arange(len(tree.left)) for tree in trees])
    leaf = joined("left") == _LEAF

    def of_branches(values: Any) -> Any:
        return np.where(leaf, 0, values).tolist()

    graph = GraphBuilder(width)
    score = graph.node(
        "TreeEnsembleRegressor",
        graph.inputs,
        domain="ai.onnx.ml",
        n_targets=1,
        base_values=[float(base)],
        nodes_treeids=tree_ids.tolist(),
        nodes_nodeids=node_ids.tolist(),
        nodes_modes=np.where(leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_featureids=of_branches(joined("column").astype(int)),
        nodes_values=of_branches(rounded_down(joined("threshold"))),
        nodes_truenodeids=of_branches(joined("left").astype(int)),
        nodes_falsenodeids=of_branches(joined("right").astype(int)),
        nodes_missing_value_tracks_true=of_branches(joined("blank_left").astype(int)),
        target_treeids=tree_ids[leaf].tolist(),
        target_nodeids=node_ids[leaf].tolist(),
        target_ids=[0] * int(leaf.sum()),
        target_weights=joined("value")[leaf].astype(float).tolist(),
    )
    return graph.finish({"score": score})


def lightgbm_graph(booster: Any) -> ModelProto:
    """The raw score of a `lightgbm.Booster`."""
    return trees_graph(lightgbm_trees(booster), booster.num_feature())


def lightgbm_trees(booster: Any) -> list[Tree]:
    return [_lightgbm_tree(each["tree_structure"]) for each in booster.dump_model()["tree_info"]]


def xgboost_graph(booster: Any) -> ModelProto:
    """The margin of an `xgboost.Booster`, plain or DART, under any objective."""
    from xgboost import DMatrix

    saved = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    trees = [_xgboost_tree(each) for each in saved.get("gbtree", saved)["model"]["trees"]]
    if "weight_drop" in saved:
        trees = [tree.scaled(weight) for tree, weight in zip(trees, saved["weight_drop"], strict=True)]
    blanks = np.full((1, booster.num_features()), np.nan)
    margin = booster.predict(DMatrix(blanks), output_margin=True, validate_features=False)
    return _matching(trees, blanks.shape[1], margin[0])


def hist_boosting_graph(boosting: Any) -> ModelProto:
    """The decision function of a `HistGradientBoostingClassifier`, whose trees have no public view."""
    trees = [
        Tree(
            nodes["feature_idx"],
            nodes["num_threshold"],
            np.where(nodes["is_leaf"], _LEAF, nodes["left"].astype(int)),
            nodes["right"],
            nodes["missing_go_to_left"].astype(bool),
            nodes["value"],
        )
        for nodes in (predictor.nodes for (predictor,) in boosting._predictors)
    ]
    blanks = np.full((1, boosting.n_features_in_), np.nan)
    return _matching(trees, blanks.shape[1], boosting.decision_function(blanks)[0])


def catboost_graph(boosting: Any) -> ModelProto:
    """The raw score of a `CatBoostClassifier` with its usual symmetric trees and blanks counted lowest."""
    from catboost.utils import convert_to_onnx_object

    stock = convert_to_onnx_object(boosting).graph.node[0]
    nodes = {each.name: np.array(helper.get_attribute_value(each)) for each in stock.attribute}
    leaf = nodes["nodes_modes"] == b"LEAF"
    values = np.zeros(len(leaf))
    values[leaf] = nodes["class_weights"][nodes["class_ids"] == 1]
    # The stock graph asks whether a value is above the threshold, so its false branch is our left.
    left = np.where(leaf, _LEAF, nodes["nodes_falsenodeids"])
    fields = (
        nodes["nodes_featureids"],
        nodes["nodes_values"],
        left,
        nodes["nodes_truenodeids"],
        ~leaf,
        values,
    )
    starts = np.flatnonzero(nodes["nodes_nodeids"] == 0)[1:]
    trees = [Tree(*parts) for parts in zip(*(np.split(field, starts) for field in fields), strict=True)]
    blanks = np.full((1, len(boosting.feature_names_)), np.nan)
    return _matching(trees, blanks.shape[1], boosting.predict(blanks, prediction_type="RawFormulaVal")[0])


def sklearn_tree(estimator: Any, values: Floats | None = None) -> Tree:
    """A fitted scikit-learn or scikit-survival tree, giving `values` (one a node) or else its last output."""
    tree = estimator.tree_
    return Tree(
        tree.feature,
        tree.threshold,
        tree.children_left,
        tree.children_right,
        tree.missing_go_to_left.astype(bool),
        tree.value[:, 0, -1] if values is None else values,
    )


def forest_graph(forest: Any) -> ModelProto:
    """A random forest's mean: the probability of a case, or the amount."""
    trees = [sklearn_tree(each).scaled(1 / len(forest.estimators_)) for each in forest.estimators_]
    return trees_graph(trees, forest.n_features_in_)


def _matching(trees: Sequence[Tree], width: int, score_of_blanks: float) -> ModelProto:
    """A library keeps its base score on a scale that depends on the objective, so measure it instead."""
    return trees_graph(trees, width, score_of_blanks - sum(tree.value_of_blanks() for tree in trees))


def rounded_down(thresholds: Floats) -> Floats:
    """A single-precision value is at most a threshold exactly when it is at most this."""
    largest = np.finfo(np.float32).max
    nearest = np.clip(thresholds, -largest, largest).astype(np.float32)
    with np.errstate(over="ignore"):
        return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


def _xgboost_tree(saved: dict[str, Any]) -> Tree:
    # XGBoost goes left strictly below its threshold, and keeps a leaf's value in the threshold's place.
    conditions = np.array(saved["split_conditions"], dtype=np.float32)
    return Tree(
        np.array(saved["split_indices"]),
        np.nextafter(conditions, np.float32(-np.inf)),
        np.array(saved["left_children"]),
        np.array(saved["right_children"]),
        np.array(saved["default_left"], dtype=bool),
        conditions,
    )


def _lightgbm_tree(root: dict[str, Any]) -> Tree:
    nodes = list(_descendants(root))
    position = {id(node): number for number, node in enumerate(nodes)}

    def entry(node: dict[str, Any]) -> tuple[int, float, int, int, bool, float, int]:
        if "leaf_value" in node:
            return 0, 0.0, _LEAF, _LEAF, False, node["leaf_value"], node.get("leaf_count", 0)
        # In a column that had no blanks in training, LightGBM reads a blank as zero.
        blank_left = node["threshold"] >= 0 if node["missing_type"] == "None" else node["default_left"]
        left, right = position[id(node["left_child"])], position[id(node["right_child"])]
        return node["split_feature"], node["threshold"], left, right, blank_left, 0.0, node["internal_count"]

    return Tree(*(np.array(field) for field in zip(*map(entry, nodes), strict=True)))


def _descendants(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield node
    if "leaf_value" not in node:
        yield from _descendants(node["left_child"])
        yield from _descendants(node["right_child"])
