"""A column of text, and the values that it holds. The form and every sheet are read by this one code."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Flags, Floats, Integers, Texts
from engine.variables.catalogue import Unit, Variable
from engine.variables.cohort import Column, Fault, Rows
from engine.variables.dates import read_date, without_time
from engine.variables.days import day_number
from engine.variables.numbers import read_quantity
from engine.variables.words import answer_in, is_blank, is_failed_sample, key

Strings = NDArray[Any]
"""Of numpy's own string type, which takes a quarter of the memory of Python's."""
NO_UNIT = -1
_EARLIEST = day_number(date(1900, 1, 2))
"""Databases write 1 January 1900, or earlier, for a date that they do not have."""
_YEARS_AHEAD = timedelta(days=3650)


def strings(texts: Iterable[str]) -> Strings:
    return np.array(list(texts), dtype=np.dtypes.StringDType())


@dataclass(frozen=True, eq=False)
class Cells:
    """A column of text, held so that a text which recurs is stored and read once."""

    distinct: Strings
    codes: Integers
    """Each row's position in `distinct`."""

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        positions: dict[str, int] = {}
        codes = [positions.setdefault(text.strip(), len(positions)) for text in texts]
        return cls(strings(positions), np.array(codes, dtype=np.int32))

    @classmethod
    def blank(cls, size: int) -> Self:
        return cls(strings([""]), np.zeros(size, dtype=np.int32))

    @classmethod
    def stacked(cls, parts: Sequence["Cells"]) -> Self:
        """The columns, one under another."""
        texts = cls.of(text for part in parts for text in part.distinct.tolist())
        starts = np.cumsum([0, *(len(part.distinct) for part in parts)])
        codes = [texts.codes[start + part.codes] for start, part in zip(starts, parts, strict=False)]
        return cls(texts.distinct, np.concatenate(codes))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> str:
        return str(self.distinct[self.codes[row]])

    @cached_property
    def counts(self) -> Integers:
        """How many rows hold each text."""
        return np.bincount(self.codes, minlength=len(self.distinct))

    @property
    def filled(self) -> Flags:
        filled: Flags = (self.distinct != "")[self.codes]
        return filled

    def texts(self) -> Texts:
        texts: Texts = self.distinct.astype(object)[self.codes]
        return texts

    def sample(self) -> list[str]:
        """The first few different texts that say anything."""
        return self._sample

    @cached_property
    def _sample(self) -> list[str]:
        return [text for text in self.distinct[:200].tolist() if not is_blank(text)]

    def take(self, rows: Rows) -> Self:
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.distinct)) > 0
        if used.all():
            return type(self)(self.distinct, codes)
        return type(self)(self.distinct[used], (np.cumsum(used, dtype=np.int32) - 1)[codes])

    def rewritten(self, rewrite: Callable[[str], str]) -> Self:
        texts = self.of(map(rewrite, self.distinct.tolist()))
        return type(self)(texts.distinct, texts.codes[self.codes])

    def where(self, rows: Flags) -> Self:
        """Blank in every other row."""
        texts = self.stacked([self, self.blank(1)])
        return texts.take(np.where(rows, np.arange(len(self)), len(self)))

    def gathered(self, groups: Integers, gap: str) -> Self:
        """For each group of rows, counted from 0, its different texts one after another."""
        texts: list[dict[str, None]] = [{} for _ in range(int(groups.max()) + 1)]
        for group, text in zip(groups[self.filled].tolist(), self.texts()[self.filled], strict=True):
            texts[group][text] = None
        return self.of(map(gap.join, texts))

    def joined(self, other: "Cells", join: Callable[[str, str], str]) -> Self:
        """Each row's text made from its texts in two columns."""
        width = len(other.distinct)
        pairs, codes = np.unique(self.codes.astype(np.int64) * width + other.codes, return_inverse=True)
        texts = self.of(
            map(join, self.distinct[pairs // width].tolist(), other.distinct[pairs % width].tolist())
        )
        return type(self)(texts.distinct, texts.codes[codes])


@dataclass(frozen=True, eq=False)
class Numbers:
    """The numbers in a column whose unit may be yet unknown. Each array runs over the distinct texts."""

    variable: Variable
    cells: Cells
    numbers: Floats
    units: Integers
    """The unit that each cell names itself, or NO_UNIT."""
    sides: Integers
    faults: Integers

    @classmethod
    def read(cls, variable: Variable, cells: Cells, unit: Unit | None = None, mark: str = ".") -> Self:
        texts = cells.distinct
        plain = np.strings.isdecimal(np.strings.replace(texts, mark, "", 1)) & (
            np.strings.str_len(texts) < 40
        )
        numbers = np.full(len(texts), np.nan)
        pointed = texts[plain] if mark == "." else np.strings.replace(texts[plain], mark, ".")
        numbers[plain] = pointed.astype(np.float64)
        units = np.full(len(texts), NO_UNIT, dtype=np.int8)
        sides, faults = np.zeros_like(units), np.zeros_like(units)
        for position in np.flatnonzero(~plain & (texts != "")):
            quantity = read_quantity(texts[position], variable, unit, mark)
            numbers[position], own, sides[position], faults[position] = quantity
            units[position] = variable.units.index(own) if own else NO_UNIT
        return cls(variable, cells, numbers, units, sides, faults)

    @property
    def bare(self) -> Flags:
        """The texts that hold a number without a unit."""
        bare: Flags = ~np.isnan(self.numbers) & (self.units == NO_UNIT)
        return bare

    def in_unit(self, unit: Unit) -> Column:
        """The column, with `unit` for each cell that names none."""
        variable = self.variable
        units = np.where(self.units == NO_UNIT, np.int8(variable.units.index(unit)), self.units)
        column = Column.of(variable, self.numbers, units)
        low, high = variable.bounds or variable.usual or (-math.inf, math.inf)
        open_ended = ((self.sides < 0) & (column.values > low)) | ((self.sides > 0) & (column.values < high))
        faults = np.where(open_ended, np.int8(Fault.BOUND), column.faults | self.faults)
        # "<3" is under 3, and so under a threshold of 3.
        typed = np.where(self.sides < 0, self.numbers * (1 - 1e-13), self.numbers)
        column = replace(column, typed=typed, faults=faults).take(self.cells.codes)
        unread = self.cells.distinct[np.isnan(self.numbers)].tolist() if variable.group == "glucose" else []
        says_more = faults.any() or self.sides.any() or any(map(is_failed_sample, unread))
        return replace(column, cells=self.cells.texts()) if says_more else column


def column_from(variable: Variable, cells: Cells, numbers: Sequence[float | None] | Floats) -> Column:
    """A column from the number of each distinct text: NaN for a blank, None for an unreadable one."""
    faults = np.array([number is None for number in numbers], dtype=np.int8) * np.int8(Fault.UNREADABLE)
    column = replace(Column.of(variable, np.array(numbers, dtype=np.float64)), faults=faults).take(
        cells.codes
    )
    # A "no" keeps its words, which tell a denial from a list that does not name the thing.
    return replace(column, cells=cells.texts()) if faults.any() or variable.kind == "yes_no" else column


def read_answers(variable: Variable, cells: Cells) -> Column:
    texts = cells.distinct.tolist()
    answers = [answer_in(text, variable) for text in texts]
    if variable.name == "sex" and "h" in (letters := [key(text) for text in texts]) and "f" not in letters:
        # Beside H for "hombre", M is "mujer".
        answers = ["female" if letter == "m" else each for letter, each in zip(letters, answers, strict=True)]
    if variable.name == "sex" and {key(text) for text in texts if not is_blank(text)} <= {
        "l",
        "p",
        "lk",
        "pr",
    }:
        # Indonesian: "laki-laki" and "perempuan".
        answers = [{"l": "male", "p": "female"}.get(key(text)[:1]) for text in texts]
    numbers = {answer: float(position) for position, answer in enumerate(variable.answers)}
    numbers["unknown"] = math.nan
    if variable.name == "smoking":
        # "No" means never only in a column with a word for those who stopped, and none for never.
        never = "former" in answers and "never" not in answers
        numbers |= {"yes": numbers["current"], "no": numbers["never"] if never else math.nan}
    # These two have more answers than can be listed, and an unlisted one holds no patient back.
    open_ended = variable.name in ("ethnicity", "contact_status")
    return column_from(
        variable,
        cells,
        [
            numbers.get(answer or "", math.nan if open_ended or is_blank(text) else None)
            for text, answer in zip(texts, answers, strict=True)
        ],
    )


@dataclass(frozen=True, eq=False)
class Dates:
    """The dates in a column whose order of day and month may be yet unknown, for each distinct text."""

    variable: Variable
    cells: Cells
    day_first: Floats
    month_first: Floats

    @classmethod
    def read(cls, variable: Variable, cells: Cells, today: date) -> Self:
        # Time stamps are nearly all different, but their days are few.
        dates = Cells.of(map(without_time, cells.distinct.tolist()))
        # Nobody is born after today, but a visit may be booked, and a mistyped year should look like one.
        latest = today if variable.name == "birth_date" else today + _YEARS_AHEAD
        days = np.array([read_date(text, latest) for text in dates.distinct.tolist()]).reshape(-1, 2)
        return cls(variable, cells, days[dates.codes, 0], days[dates.codes, 1])

    @property
    def ambiguous(self) -> Flags:
        ambiguous: Flags = np.abs(self.day_first - self.month_first) > 0
        return ambiguous

    def in_order(self, day_first: bool | None) -> Column:
        """The column. Given no order, a date that could be either is unreadable."""
        if day_first is None:
            days = np.where(self.ambiguous, np.nan, np.fmin(self.day_first, self.month_first))
        else:
            days = self.day_first if day_first else self.month_first
        numbers = [
            None if math.isnan(day) and not is_blank(text) and text != "0" else day
            for day, text in zip(days.tolist(), self.cells.distinct.tolist(), strict=True)
        ]
        column = column_from(self.variable, self.cells, numbers)
        return column.faulted(column.typed < _EARLIEST, Fault.IMPOSSIBLE)


def read_texts(variable: Variable, cells: Cells) -> Column:
    column = Column.empty(variable, len(cells))
    if variable.name in ("patient_id", "national_id", "phone") and (lost := rounded(cells)).any():
        cells = cells.where(~lost)
        column = column.faulted(lost & (variable.name == "patient_id"), Fault.UNREADABLE)
    return replace(column, cells=cells.texts())


def rounded(cells: Cells) -> Flags:
    """The rows whose long number a spreadsheet has cut to one like 3.20123E+17, which many patients share."""
    lost = np.strings.find(cells.distinct, "+") > 1
    lost[lost] = [
        bool(re.fullmatch(r"\d([.,]\d+)?[eE]\+\d\d+", text)) for text in cells.distinct[lost].tolist()
    ]
    rows: Flags = lost[cells.codes]
    return rows


def read_column(variable: Variable, cells: Cells, unit: Unit | None = None, mark: str = ".") -> Column:
    """Read a column about which nothing has to be inferred."""
    if variable.kind == "number":
        unit = unit or variable.unit()
        return Numbers.read(variable, cells, unit, mark).in_unit(unit)
    if variable.kind == "date":
        return Dates.read(variable, cells, date.today()).in_order(None)
    return read_texts(variable, cells) if variable.kind == "text" else read_answers(variable, cells)
