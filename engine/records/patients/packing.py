"""A cohort's rows as stored bytes, and back, with no Python for each value.

A row is its `readings`, 13 bytes for each filled number, answer or date, and its `texts`, a JSON object.
A reading names its variable and unit, or its choice, by a term's code, which is the same on every
workstation. So the catalogue can grow or be reordered without changing what a stored row means.
"""

import hashlib
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np

from engine.arrays import Flags, Integers
from engine.records.vault.database import Sql
from engine.variables.catalogue import CATALOGUE, Variable
from engine.variables.cohort import Cohort, Column, Fault
from engine.variables.numbers import limit_sign

READING = np.dtype([("term", "<u4"), ("fault", "u1"), ("typed", "<f8")])
_NO_CHOICE = ("",)
"""The word of a choice that could not be read."""
_DAY = "@day"
"""The word of a reading that gives the day of that variable's value."""

Whole = TypeVar("Whole", bytes, tuple[str, ...])


class Packed(NamedTuple):
    readings: Sequence[bytes]
    texts: Sequence[bytes]


class StoredTerm(msgspec.Struct, frozen=True):
    variable: str
    word: str
    definition: Variable | None = None
    """For a clinic's own variable."""


class Terms:
    """The stored vocabulary. Packing may add to it, and `save` keeps what was added."""

    def __init__(self, terms: Mapping[int, StoredTerm], reading: np.dtype = READING) -> None:
        self._terms, self._reading, self._kept = dict(terms), reading, len(terms)
        self.own_variables = {
            each.variable: each.definition
            for each in terms.values()
            if each.definition and each.variable not in CATALOGUE
        }

    @classmethod
    def read(cls, sql: Sql) -> "Terms":
        rows = sql.execute("SELECT code, content FROM terms ORDER BY place, code").fetchall()
        return cls({code: msgspec.json.decode(content, type=StoredTerm) for code, content in rows})

    @property
    def variables(self) -> dict[str, Variable]:
        return CATALOGUE | self.own_variables

    def save(self, sql: Sql) -> None:
        rows = [(code, place, term) for place, (code, term) in enumerate(self._terms.items())]
        sql.executemany(
            "INSERT INTO terms VALUES (?, ?, ?)",
            [(code, place, msgspec.json.encode(term)) for code, place, term in rows[self._kept :]],
        )
        self._kept = len(rows)

    def pack(self, cohort: Cohort) -> Packed:
        """Equal entries give equal bytes, whatever the order of the columns. Derived values are left out."""
        columns = [cohort.columns[name] for name in sorted(cohort.columns)]
        parts = [part for column in columns for part in self._readings(column)]
        grid, kept = np.zeros((len(cohort), len(parts)), READING), np.zeros((len(cohort), len(parts)), bool)
        for position, (rows, codes, faults, typed) in enumerate(parts):
            cells, kept[:, position] = grid[:, position], rows
            cells["term"], cells["fault"], cells["typed"] = (
                codes,
                faults,
                np.where(np.isnan(typed), np.nan, typed),
            )
        readings = cut(grid.compress(kept.ravel()).tobytes(), kept.sum(axis=1) * READING.itemsize)

        texts: list[dict[str, str]] = [{} for _ in range(len(cohort))]
        for column in columns:
            if column.cells is not None:
                said, name = (
                    np.flatnonzero(texts_worth_keeping(column) | column.implied),
                    column.variable.name,
                )
                for row, text in zip(said.tolist(), column.cells[said].tolist(), strict=True):
                    texts[row][name] = text
        return Packed(readings, list(map(msgspec.json.encode, texts)))

    def unpack(self, packed: Packed) -> Cohort:
        size = len(packed.readings)
        cells = np.frombuffer(b"".join(packed.readings), dtype=self._reading)
        lengths = np.fromiter(map(len, packed.readings), np.int64, size) // self._reading.itemsize
        rows = np.repeat(np.arange(size, dtype=np.int32), lengths)
        codes = np.array(sorted(self._terms), dtype=np.uint32)
        places = np.searchsorted(codes, cells["term"]).astype(np.uint16)
        order, counts = np.argsort(places, kind="stable"), np.bincount(places, minlength=len(codes))

        variables = self.variables
        columns: dict[str, Column] = {}
        for code, found in zip(codes.tolist(), np.split(order, counts.cumsum()), strict=False):
            if len(found):
                term = self._terms[code]
                column = columns.get(term.variable) or Column.empty(variables[term.variable], size)
                columns[term.variable] = _filled(column, term.word, rows[found], cells.take(found))

        texts = msgspec.json.decode(b"[" + b",".join(packed.texts) + b"]", type=list[dict[str, str]])
        for name in set[str]().union(*texts):
            said = np.array([each.get(name, "") for each in texts], dtype=object)
            columns[name] = replace(columns.get(name) or Column.empty(variables[name], size), cells=said)
        return Cohort(size, {name: columns[name] for name in variables if name in columns})

    def _readings(self, column: Column) -> list[tuple[Flags, Integers | int, Integers | int, np.ndarray]]:
        variable, typed, which = column.variable, column.typed, column.units
        words = _words(variable)
        codes = np.array([self._code(variable, word) for word in words])
        if variable.kind == "text":
            faulty = column.faults != Fault.NONE
            return [(faulty, codes[which], column.faults, typed)] if faulty.any() else []
        if variable.kind == "choice":
            which, typed = np.nan_to_num(typed, nan=len(words) - 1).astype(np.int64), typed * 0
        values = (column.entered, codes[which], column.faults, typed)
        if column.days is None:
            return [values]
        return [values, (column.entered & ~np.isnan(column.days), self._code(variable, _DAY), 0, column.days)]

    def _code(self, variable: Variable, word: str) -> int:
        code = zlib.crc32(f"{variable.name}\0{word}".encode())
        if code not in self._terms:
            is_own = variable.name not in CATALOGUE
            self._terms[code] = StoredTerm(variable.name, word, variable if is_own else None)
            if is_own:
                self.own_variables[variable.name] = variable
        assert (self._terms[code].variable, self._terms[code].word) == (variable.name, word)
        return code


def fingerprint(content: bytes) -> int:
    """By which a row is known again when a later sheet brings it."""
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), signed=True)


def cut(whole: Whole, lengths: Integers) -> list[Whole]:
    return [whole[start:end] for start, end in pairwise([0, *lengths.cumsum().tolist()])]


def texts_worth_keeping(column: Column) -> Flags:
    """Those that say more than the reading does: a name, a cell with a fault, a limit such as "<5"."""
    assert column.cells is not None
    variable, rows = column.variable, column.faults != Fault.NONE
    if variable.kind == "text":
        return column.entered
    if variable.kind == "number":
        cells = column.cells.tolist()
        if bounds := {text for text in set(cells) if limit_sign(text, variable)}:
            rows = rows | np.fromiter(map(bounds.__contains__, cells), bool, len(cells))
    rows &= column.entered
    rows[rows] = column.cells[rows] != ""
    return np.asarray(rows)


def _words(variable: Variable) -> tuple[str, ...]:
    if variable.kind == "choice":
        return variable.choices + _NO_CHOICE
    return tuple(unit.symbol for unit in variable.units)


def _filled(column: Column, word: str, rows: Integers, readings: np.ndarray) -> Column:
    words = _words(column.variable)
    if word == _DAY:
        days = np.full(len(column.typed), np.nan)
        days[rows] = readings["typed"]
        return replace(column, days=days)
    if word not in words:
        # A clinic's own variable was defined afresh, without this unit or choice.
        column.faults[rows] = Fault.UNREADABLE
    elif column.variable.kind == "choice":
        column.faults[rows], column.typed[rows] = readings["fault"], readings["typed"] + words.index(word)
    else:
        column.faults[rows], column.typed[rows] = readings["fault"], readings["typed"]
        column.units[rows] = words.index(word)
    return column
