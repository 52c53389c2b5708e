"""The fitted forms of the learners. Each can be pickled, scores a matrix and gives the same as a graph."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from onnx import ModelProto, parser
from scipy.special import logit

from engine.arrays import Floats
from engine.training.onnx import trees
from engine.training.onnx.graphs import GraphBuilder

_LEAST_SHARE = 1e-3
"""A share of cases is kept this far from 0 and 1, so that its log-odds are finite."""


@runtime_checkable
class Explainable(Protocol):
    def contributions(self, matrix: Floats) -> Floats:
        """Exact SHAP values, one column an input."""


@dataclass(frozen=True)
class Linear:
    weights: Floats
    intercept: float

    def score(self, matrix: Floats) -> Floats:
        return matrix @ self.weights + self.intercept

    def graph(self) -> ModelProto:
        graph = GraphBuilder(len(self.weights))
        return graph.finish({"score": graph.linear(graph.inputs, self.weights, self.intercept)})


@dataclass(frozen=True)
class LightGBM:
    booster: Any

    def score(self, matrix: Floats) -> Floats:
        return np.asarray(self.booster.predict(matrix, raw_score=True))

    def contributions(self, matrix: Floats) -> Floats:
        return np.asarray(self.booster.predict(matrix, pred_contrib=True))[:, :-1]

    def graph(self) -> ModelProto:
        return trees.lightgbm_graph(self.booster)


@dataclass(frozen=True)
class XGBoost:
    booster: Any

    def score(self, matrix: Floats) -> Floats:
        return self._predict(matrix, output_margin=True)

    def contributions(self, matrix: Floats) -> Floats:
        return self._predict(matrix, pred_contribs=True)[:, :-1]

    def graph(self) -> ModelProto:
        return trees.xgboost_graph(self.booster)

    def _predict(self, matrix: Floats, **kind: bool) -> Floats:
        from xgboost import DMatrix

        return np.asarray(self.booster.predict(DMatrix(matrix), **kind), dtype=np.float64)


@dataclass(frozen=True)
class HistBoosting:
    boosting: Any

    def score(self, matrix: Floats) -> Floats:
        return np.asarray(self.boosting.decision_function(matrix))

    def graph(self) -> ModelProto:
        return trees.hist_boosting_graph(self.boosting)


@dataclass(frozen=True)
class CatBoost:
    boosting: Any

    def score(self, matrix: Floats) -> Floats:
        return np.asarray(self.boosting.predict(matrix, prediction_type="RawFormulaVal"))

    def contributions(self, matrix: Floats) -> Floats:
        from catboost import Pool

        return np.asarray(self.boosting.get_feature_importance(Pool(matrix), type="ShapValues"))[:, :-1]

    def graph(self) -> ModelProto:
        return trees.catboost_graph(self.boosting)


@dataclass(frozen=True)
class RandomForest:
    forest: Any

    def score(self, matrix: Floats) -> Floats:
        return _log_odds(self.forest.predict_proba(matrix)[:, 1])

    def contributions(self, matrix: Floats) -> Floats:
        """On the scale of probability, where a forest adds up."""
        import shap

        return np.asarray(shap.TreeExplainer(self.forest).shap_values(matrix, check_additivity=False))[..., 1]

    def graph(self) -> ModelProto:
        graph = GraphBuilder(self.forest.n_features_in_)
        (share,) = graph.embed(trees.forest_graph(self.forest), graph.inputs)
        return graph.finish({"score": _log_odds_node(graph, share)})


@dataclass(frozen=True)
class Neighbours:
    """The share of cases in the `count` nearest clusters, for scaled rows with no blanks.

    A cluster's weight falls to nothing at the distance of the next one out, so the answer never jumps.
    """

    centres: Floats
    shares: Floats
    count: int

    def score(self, matrix: Floats) -> Floats:
        nearness = matrix @ (2 * self.centres.T) - (self.centres**2).sum(axis=1)
        reach = np.sort(nearness, axis=1)[:, [-self._reaching]]
        weights = np.maximum(nearness - reach, 0) + _LEAST_SHARE
        return _log_odds(weights @ self.shares / weights.sum(axis=1))

    def graph(self) -> ModelProto:
        graph = GraphBuilder(self.centres.shape[1])
        nearness = graph.linear(graph.inputs, 2 * self.centres.T, -(self.centres**2).sum(axis=1))
        (nearest,) = graph.embed(_largest(self._reaching), nearness)
        beyond = graph.node("Sub", nearness, graph.columns(nearest, [-1]))
        weights = graph.node("Add", graph.node("Relu", beyond), graph.constant(_LEAST_SHARE))
        cases, total = (graph.linear(weights, each) for each in (self.shares, np.ones_like(self.shares)))
        return graph.finish({"score": _log_odds_node(graph, graph.node("Div", cases, total))})

    @property
    def _reaching(self) -> int:
        return min(self.count + 1, len(self.centres))


def _largest(count: int) -> ModelProto:
    """Each row's `count` largest values, in falling order."""
    return parser.parse_model(
        f"""<ir_version: 9, opset_import: ["": 18]>
        largest (float[rows, columns] values) => (float[rows, {count}] top) <int64[1] count = {{{count}}}> {{
            top, positions = TopK(values, count)
        }}"""
    )


def _log_odds(share: Floats) -> Floats:
    return np.asarray(logit(np.clip(share, _LEAST_SHARE, 1 - _LEAST_SHARE)))


def _log_odds_node(graph: GraphBuilder, share: str) -> str:
    share = graph.node("Clip", share, graph.constant(_LEAST_SHARE), graph.constant(1 - _LEAST_SHARE))
    return graph.node("Log", graph.node("Div", share, graph.node("Sub", graph.constant(1), share)))
