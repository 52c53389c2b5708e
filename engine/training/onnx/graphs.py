"""Building blocks for ONNX graphs that take a model's `inputs`."""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from onnx import ModelProto, NodeProto, TensorProto, compose, helper, numpy_helper

OPSETS = {"": 18, "ai.onnx.ml": 3}
_IR_VERSION = 9


class GraphBuilder:
    """Methods take and give the names of tensors, which have one row a patient."""

    inputs = "inputs"

    def __init__(self, width: int) -> None:
        self._width = width
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._numbers = count()

    def constant(self, value: ArrayLike, dtype: DTypeLike = np.float32) -> str:
        name = self._name()
        self._constants.append(numpy_helper.from_array(np.asarray(value, dtype=dtype), name))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = self._name()
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def columns(self, source: str, positions: ArrayLike) -> str:
        return self.node("Gather", source, self.constant(positions, np.int64), axis=1)

    def filled(self, source: str, fill: ArrayLike) -> str:
        return self.node("Where", self.node("IsNaN", source), self.constant(fill), source)

    def unknown(self, source: str) -> str:
        """1 where a value is unknown, else 0."""
        return self.node("Cast", self.node("IsNaN", source), to=TensorProto.FLOAT)

    def linear(self, source: str, weights: ArrayLike, intercept: ArrayLike = 0.0) -> str:
        """`weights` has a row for each column of `source`, and is one column wide unless it has more."""
        matrix = np.asarray(weights)
        product = self.node("MatMul", source, self.constant(matrix.reshape(len(matrix), -1)))
        return self.node("Add", product, self.constant(intercept))

    def ramps(self, source: str, starts: ArrayLike, ends: ArrayLike) -> str:
        """How far each value has climbed from its start towards its end: the basis of a broken line."""
        above = self.node("Relu", self.node("Sub", source, self.constant(starts)))
        return self.node("Min", above, self.constant(np.subtract(ends, starts)))

    def embed(self, model: ModelProto, source: str) -> list[str]:
        """Feed `source` to another graph of one input, written for `OPSETS`, and name its outputs."""
        graph = compose.add_prefix(model, f"{self._name()}/").graph
        self._nodes.append(helper.make_node("Identity", [source], [graph.input[0].name]))
        self._nodes.extend(graph.node)
        self._constants.extend(graph.initializer)
        return [output.name for output in graph.output]

    def finish(self, outputs: Mapping[str, str]) -> ModelProto:
        """The graph, with each of `outputs` under its public name, such as `score`."""
        named = [helper.make_node("Identity", [tensor], [name]) for name, tensor in outputs.items()]
        graph = helper.make_graph(
            self._nodes + named,
            "glycast",
            [helper.make_tensor_value_info(self.inputs, TensorProto.FLOAT, ["rows", self._width])],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)

    def _name(self) -> str:
        return f"t{next(self._numbers)}"
