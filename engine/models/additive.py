"""Exact contributions for a score that is a sum of one-input curves and shallow trees."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Flags, Floats, Integers

_BATCH = 2048


@dataclass(frozen=True)
class TreeTables:
    """SHAP values depend only on which way a tree's few decisions go, so each outcome is tabulated."""

    split_inputs: Integers
    """Trees by decisions, as are the next two. An unused decision always goes right."""
    thresholds: Floats
    missing_left: Flags
    table_inputs: Integers
    """Trees by slots: the input whose contribution each slot holds."""
    tables: Floats
    """Trees by outcomes by slots. Bit i of an outcome is set when decision i goes left."""

    def add_contributions(self, matrix: Floats, total: Floats) -> None:
        if not self.tables.size:
            return
        trees, outcomes, _ = self.tables.shape
        first_row = np.arange(trees)[:, None] * outcomes
        for start in range(0, len(matrix), _BATCH):
            columns = np.ascontiguousarray(matrix[start : start + _BATCH].T)
            outcome = np.zeros((trees, columns.shape[1]), dtype=np.uint8)
            for bit in range(self.split_inputs.shape[1]):
                value = columns[self.split_inputs[:, bit]]
                left = (value <= self.thresholds[:, bit, None]) | (
                    np.isnan(value) & self.missing_left[:, bit, None]
                )
                outcome += left.view(np.uint8) * np.uint8(1 << bit)
            summed = np.zeros((columns.shape[1], self._rows.shape[1]), dtype=np.float32)
            for rows in outcome + first_row:
                summed += self._rows.take(rows, axis=0)
            total[start : start + _BATCH, : summed.shape[1]] += summed

    @cached_property
    def _rows(self) -> Floats:
        """The tables with a column for every input, so that a tree costs one look-up and one addition."""
        placed = self.table_inputs[:, :, None] == np.arange(self.table_inputs.max() + 1)
        rows: Floats = self.tables @ placed.astype(np.float32)
        return rows.reshape(-1, placed.shape[2])


@dataclass(frozen=True)
class ScorePart:
    """A term of the score, which counts for patients with some inputs known and others unknown."""

    needs_known: Integers
    needs_unknown: Integers
    typical: Floats
    """Its mean among the people studied."""
    curve_inputs: Integers
    knots: Floats
    """Curves by knots. A curve is straight between its knots and level beyond them."""
    heights: Floats
    missing_heights: Floats
    trees: TreeTables

    def applies(self, matrix: Floats) -> Flags:
        return applies(matrix, self.needs_known, self.needs_unknown)

    def contributions(self, matrix: Floats) -> Floats:
        values = np.zeros(matrix.shape)
        for position, knots, heights, missing in zip(
            self.curve_inputs, self.knots, self.heights, self.missing_heights, strict=True
        ):
            column = matrix[:, position]
            values[:, position] += np.where(np.isnan(column), missing, np.interp(column, knots, heights))
        self.trees.add_contributions(matrix, values)
        return values


@dataclass(frozen=True)
class Additive:
    parts: tuple[ScorePart, ...]

    def contributions(self, matrix: Floats) -> tuple[Floats, Floats]:
        typical, values = np.zeros(len(matrix)), np.zeros(matrix.shape)
        for part in self.parts:
            rows = part.applies(matrix)
            if rows.any():
                typical[rows] += part.typical
                values[rows] += part.contributions(matrix[rows])
        return typical, values

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            f"{number}.{field.name}": getattr(holder, field.name)
            for number, part in enumerate(self.parts)
            for holder in (part, part.trees)
            for field in fields(holder)
            if field.name != "trees"
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        def stored(kind: type[Any], number: int) -> dict[str, Any]:
            return {
                each.name: arrays[f"{number}.{each.name}"] for each in fields(kind) if each.name != "trees"
            }

        count = sum(name.endswith(".typical") for name in arrays)
        return cls(
            tuple(
                ScorePart(**stored(ScorePart, n), trees=TreeTables(**stored(TreeTables, n)))
                for n in range(count)
            )
        )


def applies(matrix: Floats, needs_known: Integers, needs_unknown: Integers) -> Flags:
    unknown = np.isnan(matrix)
    failed = unknown[:, needs_known].sum(axis=1) + (~unknown[:, needs_unknown]).sum(axis=1)
    rows: Flags = failed == 0
    return rows
