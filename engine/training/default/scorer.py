"""A fitted sum of curves and trees, and its two exported forms: a graph, and arrays for explanations."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.models.additive import Additive, ScorePart, applies
from engine.training.default.curves import InputCurve
from engine.training.default.tables import tabulate
from engine.training.onnx.graphs import GraphBuilder
from engine.training.onnx.trees import lightgbm_graph


@dataclass(frozen=True)
class ScorerTerm:
    """Curves that count for the patients with all of `known` and none of `unknown`."""

    intercept: float
    curves: tuple[InputCurve, ...]
    known: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()

    def times(self, factor: float) -> Self:
        curves = tuple(curve.times(factor) for curve in self.curves)
        return replace(self, intercept=self.intercept * factor, curves=curves)


@dataclass(frozen=True)
class Scorer:
    inputs: tuple[str, ...]
    terms: tuple[ScorerTerm, ...]
    booster: Any = None
    """A `lightgbm.Booster` over the first of `inputs`, or None."""

    def raw(self, matrix: Floats) -> Floats:
        score = np.zeros(len(matrix))
        for term in self.terms:
            rows = self._rows(term, matrix)
            score[rows] += term.intercept + sum(
                curve.at(matrix[rows, self.inputs.index(curve.name)]) for curve in term.curves
            )
        if self.booster is not None:
            score += self.booster.predict(matrix[:, : self.booster.num_feature()], raw_score=True)
        return score

    def extended(self, *terms: ScorerTerm) -> Self:
        added = dict.fromkeys(curve.name for term in terms for curve in term.curves)
        inputs = self.inputs + tuple(name for name in added if name not in self.inputs)
        return replace(self, inputs=inputs, terms=self.terms + terms)

    def flattened(self, keep: float, towards: float) -> Self:
        """With only the share `keep` of each score's distance from `towards`. The terms must be exclusive."""
        terms = (term.times(keep) for term in self.terms)
        return replace(
            self,
            terms=tuple(replace(term, intercept=term.intercept + (1 - keep) * towards) for term in terms),
        )

    def add_to(self, graph: GraphBuilder, source: str) -> str:
        """Write the score into a graph where `source` holds `inputs`, and name its one column."""
        curves = [curve for term in self.terms for curve in term.curves]
        ramps = list(dict.fromkeys(ramp for curve in curves for ramp in _ramps(curve)))
        row_of = {ramp: row for row, ramp in enumerate(ramps)}
        slopes = np.zeros((len(ramps), len(self.terms)))
        steps = np.zeros((len(self.inputs), len(self.terms)))
        levels = np.array([term.intercept for term in self.terms])
        for column, term in enumerate(self.terms):
            for curve in term.curves:
                rows = [row_of[ramp] for ramp in _ramps(curve)]
                slopes[rows, column] += np.diff(curve.heights) / np.diff(curve.knots)
                steps[self.inputs.index(curve.name), column] += curve.missing - curve.heights[0]
                levels[column] += curve.heights[0]

        names, starts, ends = zip(*ramps, strict=True)
        # An unknown value is moved below every knot, where it climbs no ramp and takes its step instead.
        values = graph.columns(graph.filled(source, -1e30), self._positions(names))
        climbed = graph.ramps(values, starts, ends)
        unknown = graph.unknown(source)
        each_term = graph.node("Add", graph.linear(climbed, slopes, levels), graph.linear(unknown, steps))
        score = graph.linear(graph.node("Mul", each_term, self._gates(graph, unknown)), np.ones(len(levels)))
        if self.booster is None:
            return score
        tree_inputs = graph.columns(source, np.arange(self.booster.num_feature()))
        return graph.node("Add", score, graph.embed(lightgbm_graph(self.booster), tree_inputs)[0])

    def additive(self, studied: Floats) -> Additive:
        """Each curve is centred on the people studied, so that a contribution is a difference from them."""
        parts = [self._part(term, studied) for term in self.terms]
        if self.booster is not None:
            typical, trees = tabulate(self.booster)
            parts.append(replace(self._part(ScorerTerm(typical, ()), studied), trees=trees))
        return Additive(tuple(parts))

    def _part(self, term: ScorerTerm, studied: Floats) -> ScorePart:
        columns = self._positions([curve.name for curve in term.curves])
        means = np.zeros(len(columns))
        for place, (curve, column) in enumerate(zip(term.curves, columns, strict=True)):
            known = studied[~np.isnan(studied[:, column]), column]
            means[place] = curve.at(known).mean() if len(known) else curve.missing
        most = max((len(curve.knots) for curve in term.curves), default=0)

        def padded(rows: list[Floats]) -> Floats:
            return np.array([np.pad(row, (0, most - len(row)), mode="edge") for row in rows])

        return ScorePart(
            needs_known=self._positions(term.known),
            needs_unknown=self._positions(term.unknown),
            typical=np.array(term.intercept + means.sum()),
            curve_inputs=columns,
            knots=padded([curve.knots for curve in term.curves]),
            heights=padded([curve.heights - mean for curve, mean in zip(term.curves, means, strict=True)]),
            missing_heights=np.array([curve.missing for curve in term.curves]) - means,
            trees=tabulate(None)[1],
        )

    def _gates(self, graph: GraphBuilder, unknown: str) -> str:
        """1 for each term that counts: one minus the number of its conditions that fail, or else 0."""
        weights = np.zeros((len(self.inputs), len(self.terms)))
        for column, term in enumerate(self.terms):
            weights[self._positions(term.known), column] = -1
            weights[self._positions(term.unknown), column] = 1
        return graph.node(
            "Relu", graph.linear(unknown, weights, [1 - len(term.unknown) for term in self.terms])
        )

    def _rows(self, term: ScorerTerm, matrix: Floats) -> Flags:
        return applies(matrix, self._positions(term.known), self._positions(term.unknown))

    def _positions(self, names: tuple[str, ...] | list[str]) -> Integers:
        return np.array([self.inputs.index(name) for name in names], dtype=np.int64)


def _ramps(curve: InputCurve) -> list[tuple[str, float, float]]:
    return [(curve.name, start, end) for start, end in zip(curve.knots, curve.knots[1:], strict=False)]
