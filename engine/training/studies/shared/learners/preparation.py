"""What is done to a patient's inputs before a learner sees them.

A preparation exists only as a graph, in training too. Two versions would differ in the last digit, and a tree
that follows would now and then take another branch.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from onnx import ModelProto

from engine.arrays import Floats, Integers
from engine.models.graph import Graph
from engine.training.onnx.graphs import GraphBuilder

_FURTHEST = 5.0
"""In standard deviations. A network's answers beyond what it has seen are arbitrary."""
_RARE = 0.01
_GRID = 1024.0
"""Steps to a deviation. Scaled values are rounded, as processors differ in a logarithm's last digit."""


class FittedLearner(Protocol):
    """A score is log-odds or an amount."""

    def score(self, matrix: Floats) -> Floats: ...

    def graph(self) -> ModelProto:
        """From `inputs` to the same `score`, and maybe to `attention`."""


@dataclass(frozen=True)
class Preparation:
    model: ModelProto
    """From `inputs` to `prepared`."""
    sources: Integers
    """The input that each prepared column stands for, or -1 for none."""

    @property
    def width(self) -> int:
        return int(self.model.graph.input[0].type.tensor_type.shape.dim[1].dim_value)

    def apply(self, matrix: Floats) -> Floats:
        return Graph(self.model.SerializeToString()).run("prepared", matrix).astype(np.float32)

    def then(self, following: "Preparation") -> "Preparation":
        graph = GraphBuilder(self.width)
        (prepared,) = graph.embed(following.model, *graph.embed(self.model, graph.inputs))
        sources = np.where(following.sources < 0, -1, self.sources[following.sources])
        return Preparation(graph.finish({"prepared": prepared}), sources)


@dataclass(frozen=True)
class Prepared:
    """A fitted learner behind its preparation."""

    preparation: Preparation
    fitted: FittedLearner

    def score(self, matrix: Floats) -> Floats:
        return self.fitted.score(self.preparation.apply(matrix))

    def graph(self) -> ModelProto:
        graph, inner = GraphBuilder(self.preparation.width), self.fitted.graph()
        tensors = graph.embed(inner, *graph.embed(self.preparation.model, graph.inputs))
        outputs = {output.name: tensor for output, tensor in zip(inner.graph.output, tensors, strict=True)}
        if "attention" in outputs:
            owners = self.preparation.sources[:, None] == np.arange(self.preparation.width)
            outputs["attention"] = graph.linear(outputs["attention"], owners)
        return graph.finish(outputs)


def scaling(matrix: Floats) -> Preparation:
    """Standardise each column, as its logarithm if it is positive and skewed. A blank becomes 0, the mean.

    So a blank answer lies between no and yes, and is never taken for either.
    """
    known = [column[~np.isnan(column)] for column in matrix.T.astype(np.float64)]
    logged = np.array([_is_skewed(values) for values in known])
    straight = [np.log(values) if log else values for values, log in zip(known, logged, strict=True)]
    means = [values.mean() if len(values) else 0.0 for values in straight]
    steps = [_GRID / values.std() if len(values) and np.ptp(values) else 0.0 for values in straight]

    graph = GraphBuilder(matrix.shape[1])
    logarithms = graph.node("Log", graph.node("Max", graph.inputs, graph.constant(1e-9)))
    values = graph.node("Where", graph.constant(logged, bool), logarithms, graph.inputs)
    values = graph.node("Mul", graph.node("Sub", values, graph.constant(means)), graph.constant(steps))
    values = graph.node("Div", graph.node("Round", values), graph.constant(_GRID))
    values = graph.node("Clip", values, graph.constant(-_FURTHEST), graph.constant(_FURTHEST))
    values = graph.node("Where", graph.node("IsNaN", graph.inputs), graph.constant(0), values)
    return Preparation(graph.finish({"prepared": values}), np.arange(matrix.shape[1]))


def clamping(matrix: Floats) -> Preparation:
    """Hold each column within its usual range, where the few values beyond it are mostly mistakes.

    Trees would otherwise learn from a survey's slips that a BMI of 80 is safer than one of 50.
    """
    graph = GraphBuilder(matrix.shape[1])
    low, high = map(graph.constant, np.nanquantile(matrix, [_RARE, 1 - _RARE], axis=0))
    raised = graph.node("Where", graph.node("Less", graph.inputs, low), low, graph.inputs)
    held = graph.node("Where", graph.node("Greater", raised, high), high, raised)
    return Preparation(graph.finish({"prepared": held}), np.arange(matrix.shape[1]))


def _is_skewed(values: Floats) -> bool:
    if not len(values) or values.min() <= 0:
        return False
    return bool(np.mean((values - values.mean()) ** 3) > values.std() ** 3)
