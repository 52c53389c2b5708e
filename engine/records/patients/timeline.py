"""Some patients' visits in order, with their follow-ups: all else is worked out from these."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import NamedTuple, Self

import msgspec
import numpy as np

from engine.arrays import Flags, Floats, Integers, Texts
from engine.assessment.rules.dates import ResultDates
from engine.records.patients.follow_up import FollowUp
from engine.records.patients.packing import Packed, Terms
from engine.records.vault.database import Sql, transposed
from engine.variables.cohort import Cohort, Column, Rows
from engine.variables.days import day_number, months_after

AMONG = "IN (SELECT value FROM json_each(?))"
"""SQL for a list of any length, which `listed` spells."""


def listed(values: Collection[str] | Collection[int]) -> str:
    return msgspec.json.encode(sorted(values)).decode()


class DatedResult(NamedTuple):
    """One result in the diabetes range. It is the same result however many visits repeat it."""

    test: str
    day: int
    typed: float


@dataclass(frozen=True)
class Closing:
    outcome: FollowUp
    at: str
    who: str
    last_visit: int
    """The patient's newest visit at the time. A later one opens the follow-up again."""
    results: tuple[DatedResult, ...]
    """What stood at the time, if the outcome resolves it."""


@dataclass(frozen=True)
class VisitRows:
    """One row a visit, by patient and then by date."""

    entries: Cohort
    patient_ids: Texts
    days: Floats
    numbers: Integers
    """Each visit's number, which its corrections keep."""
    closings: Mapping[str, Sequence[Closing]]
    """By patient, the oldest first."""

    @classmethod
    def read(cls, sql: Sql, terms: Terms, patient_ids: Collection[str] | None = None) -> Self:
        """These patients or, given None, all."""
        whose, values = ("1", ()) if patient_ids is None else (f"patient_id {AMONG}", (listed(patient_ids),))
        rows = sql.execute(
            "SELECT patient_id, day, coalesce(original, number), readings, texts "
            f"FROM visits WHERE NOT replaced AND {whose}",
            values,
        ).fetchall()
        rows.sort()
        ids, days, numbers, readings, texts = transposed(rows, 5)
        closings: dict[str, list[Closing]] = {}
        for patient_id, outcome, at, who, last_visit, results in sql.execute(
            f"SELECT patient_id, outcome, at, who, last_visit, results FROM follow_ups WHERE {whose} "
            "ORDER BY number",
            values,
        ):
            resolved = msgspec.json.decode(results, type=tuple[DatedResult, ...])
            closings.setdefault(patient_id, []).append(
                Closing(FollowUp(outcome), at, who, last_visit, resolved)
            )
        return cls(
            terms.unpack(Packed(readings, texts)),
            np.array(ids, dtype=object),
            np.array(days, dtype=np.float64),
            np.array(numbers, dtype=np.int64),
            closings,
        )

    def __len__(self) -> int:
        return len(self.days)

    @cached_property
    def is_first(self) -> Flags:
        return np.concatenate([[True], self.patient_ids[1:] != self.patient_ids[:-1]])[: len(self)]

    @property
    def is_latest(self) -> Flags:
        return np.roll(self.is_first, -1)

    @cached_property
    def first_rows(self) -> Integers:
        """For each row, where its patient's rows begin."""
        return np.maximum.accumulate(np.where(self.is_first, np.arange(len(self)), 0))

    def last_row(self, rows: Flags) -> Integers:
        """For each row, its patient's last of `rows` so far, itself included; -1 if there is none."""
        last = np.maximum.accumulate(np.where(rows, np.arange(len(self)), -1))
        return np.where(last >= self.first_rows, last, -1)

    def so_far(self, counts: Integers) -> Integers:
        """Each patient's running total."""
        totals = np.cumsum(counts)
        running: Integers = totals - (totals - counts)[self.first_rows]
        return running

    def taken(self, name: str) -> Floats:
        """The day of each row's result for this test, NaN where it has none."""
        return ResultDates(self.entries, self.days).taken(name)

    def months_before(self, months: int) -> Floats:
        days, positions = self._distinct_days
        return months_after(days, -months)[positions]

    @cached_property
    def _distinct_days(self) -> tuple[Floats, Integers]:
        return np.unique(self.days, return_inverse=True)

    def take(self, rows: Rows) -> Self:
        return replace(
            self,
            entries=self.entries.take(rows),
            patient_ids=self.patient_ids[rows],
            days=self.days[rows],
            numbers=self.numbers[rows],
        )

    def joined(self, entries: Cohort, days: Floats, numbers: Integers) -> tuple[Self, Integers]:
        """With these visits in their places, and the rows that they are now in."""
        both = replace(
            self,
            entries=_stacked(self.entries, entries),
            patient_ids=np.concatenate([self.patient_ids, entries.text("patient_id")]),
            days=np.concatenate([self.days, days]),
            numbers=np.concatenate([self.numbers, numbers]),
        )
        keys = list(zip(both.patient_ids.tolist(), both.days.tolist(), both.numbers.tolist(), strict=True))
        order = np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.int64)
        return both.take(order), np.argsort(order)[len(self) :]


def visit_days(entries: Cohort, today: date) -> Floats:
    """A visit with no date, or one still to come, is placed on the day that it is stored."""
    return np.fmin(entries.values("visit_date"), day_number(today))


def _stacked(upper: Cohort, lower: Cohort) -> Cohort:
    def both(column: Column) -> Column:
        variable = column.variable
        parts = [each.column(variable) for each in halves]
        has_cells = any(part.cells is not None for part in parts)
        return Column(
            variable,
            np.concatenate([part.typed for part in parts]),
            np.concatenate([part.units for part in parts]),
            np.concatenate([part.faults for part in parts]),
            np.concatenate([each.text(variable.name) for each in halves]) if has_cells else None,
        )

    halves = (upper, lower)
    return Cohort(len(upper) + len(lower)).with_columns(
        map(both, {**upper.columns, **lower.columns}.values())
    )
