"""A cohort's rows as stored bytes, and back, with no Python for each value.

A row is its `readings`, eleven bytes for each filled number, answer or date, and its `texts`, a JSON object.
A reading names its variable and unit, or its choice, through the `terms` table, so that the catalogue can
grow or be reordered without changing what a stored row means.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from engine.arrays import Flags, Integers
from engine.records.vault.database import Sql
from engine.variables.catalogue import CATALOGUE, Variable
from engine.variables.cohort import Cohort, Column, Fault
from engine.variables.numbers import limit_sign

READING = np.dtype([("term", "<u2"), ("fault", "u1"), ("typed", "<f8")])
_NO_CHOICE = ("",)
"""The word of a choice that could not be read."""


class Packed(NamedTuple):
    readings: Sequence[bytes]
    texts: Sequence[bytes]


class Terms:
    """The stored vocabulary. Packing may add to it, and `save` keeps what was added."""

    def __init__(self, sql: Sql) -> None:
        rows = sql.execute("SELECT number, variable, word, definition FROM terms ORDER BY number").fetchall()
        self._numbers: dict[tuple[str, str], int] = {(name, word): number for number, name, word, _ in rows}
        self.own_variables: dict[str, Variable] = {
            name: msgspec.json.decode(definition, type=Variable)
            for _, name, _, definition in rows
            if definition and name not in CATALOGUE
        }
        self._added: list[tuple[int, str, str, bytes | None]] = []

    def save(self, sql: Sql) -> None:
        sql.executemany("INSERT INTO terms VALUES (?, ?, ?, ?)", self._added)
        self._added = []

    def pack(self, cohort: Cohort) -> Packed:
        """Equal entries give equal bytes, whatever the order of the columns. Derived values are left out."""
        columns = [cohort.columns[name] for name in sorted(cohort.columns)]
        numeric = [column for column in columns if column.variable.kind != "text"]
        grid = np.zeros((len(cohort), len(numeric)), dtype=READING)
        kept = np.zeros(grid.shape, dtype=bool)
        for position, column in enumerate(numeric):
            kept[:, position] = _entered(column)
            words, typed = _words(column.variable), column.typed
            which = column.units
            if column.variable.kind == "choice":
                which, typed = np.nan_to_num(typed, nan=len(words) - 1).astype(np.int64), typed * 0
            cells = grid[:, position]
            cells["term"] = np.array([self._number(column.variable, word) for word in words])[which]
            cells["fault"], cells["typed"] = column.faults, np.where(np.isnan(typed), np.nan, typed)
        content = grid[kept].tobytes()
        ends = np.concatenate([[0], kept.sum(axis=1).cumsum() * READING.itemsize]).tolist()

        texts: list[dict[str, str]] = [{} for _ in range(len(cohort))]
        for column in columns:
            if column.variable.kind == "text":
                self._number(column.variable, "")
            for row, text in _texts_worth_keeping(column):
                texts[row][column.variable.name] = text
        return Packed([content[a:b] for a, b in pairwise(ends)], list(map(msgspec.json.encode, texts)))

    def unpack(self, packed: Packed) -> Cohort:
        size = len(packed.readings)
        cells = np.frombuffer(b"".join(packed.readings), dtype=READING)
        lengths = np.fromiter(map(len, packed.readings), np.int64, size) // READING.itemsize
        rows = np.repeat(np.arange(size, dtype=np.int32), lengths)
        terms = np.ascontiguousarray(cells["term"])
        order = np.argsort(terms, kind="stable")
        starts = np.concatenate([[0], np.bincount(terms, minlength=len(self._numbers)).cumsum()]).tolist()

        variables = CATALOGUE | self.own_variables
        columns: dict[str, Column] = {}
        for (name, word), number in self._numbers.items():
            if starts[number] < starts[number + 1]:
                found = order[starts[number] : starts[number + 1]]
                column = columns[name] = columns.get(name) or Column.empty(variables[name], size)
                _fill(column, word, rows[found], cells["typed"][found], cells["fault"][found])

        texts = msgspec.json.decode(b"[" + b",".join(packed.texts) + b"]", type=list[dict[str, str]])
        for name in set[str]().union(*texts):
            said = np.array([each.get(name, "") for each in texts], dtype=object)
            columns[name] = replace(columns.get(name) or Column.empty(variables[name], size), cells=said)
        return Cohort(size, {name: columns[name] for name in variables if name in columns})

    def _number(self, variable: Variable, word: str) -> int:
        if (variable.name, word) not in self._numbers:
            number = self._numbers[variable.name, word] = len(self._numbers)
            own = variable.name not in CATALOGUE
            self._added.append((number, variable.name, word, msgspec.json.encode(variable) if own else None))
            if own:
                self.own_variables[variable.name] = variable
        return self._numbers[variable.name, word]


def filled(column: Column) -> Flags:
    """The rows that hold anything: a value, a fault or, for a name or an id, a text."""
    if column.variable.kind == "text" and column.cells is not None:
        return np.asarray(column.cells != "", dtype=bool)
    return ~column.blank


def _entered(column: Column) -> Flags:
    return ~column.blank if column.derived is None else ~column.blank & ~column.derived


def _words(variable: Variable) -> tuple[str, ...]:
    if variable.kind == "choice":
        return variable.choices + _NO_CHOICE
    return tuple(unit.symbol for unit in variable.units)


def _texts_worth_keeping(column: Column) -> Iterator[tuple[int, str]]:
    """Those that say more than the reading does: a name, a cell with a fault, a limit such as "<5"."""
    if column.cells is None:
        return
    cells = column.cells.tolist()
    if column.variable.kind == "text":
        yield from ((row, text) for row, text in enumerate(cells) if text)
        return
    rows = column.faults != Fault.NONE
    if bounds := {text for text in set(cells) if limit_sign(text, column.variable)}:
        rows = rows | np.fromiter(map(bounds.__contains__, cells), bool, len(cells))
    yield from ((row, cells[row]) for row in np.flatnonzero(rows & _entered(column)).tolist() if cells[row])


def _fill(column: Column, word: str, rows: Integers, typed: np.ndarray, faults: Integers) -> None:
    words = _words(column.variable)
    if word not in words:
        # A clinic's own variable was defined afresh, without this unit or choice.
        column.faults[rows] = Fault.UNREADABLE
        return
    column.faults[rows] = faults
    if column.variable.kind == "choice":
        column.typed[rows] = typed + words.index(word)
    else:
        column.typed[rows], column.units[rows] = typed, words.index(word)
