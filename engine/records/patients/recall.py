"""What a visit takes over from earlier ones. Only blanks are filled, and only with what can still be true."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.assessment.rules.criteria import any_of
from engine.assessment.rules.guideline_files import reference_guideline
from engine.assessment.rules.history import History
from engine.assessment.rules.triage import Triage
from engine.records.patients.packing import Packed, Terms, filled
from engine.records.patients.results import TESTS, RangeResults
from engine.records.patients.timeline import VisitRows
from engine.variables.catalogue import ADULT_FROM, CATALOGUE, SCREENING_TESTS, in_group
from engine.variables.cohort import Cohort, Column, Fault, Rows
from engine.variables.days import day_of, whole_years

LASTING = frozenset(
    name
    for name, each in CATALOGUE.items()
    if math.isinf(each.lasts_months)
    and each.kind != "number"
    and name != "visit_date"
    and each.group != "test_dates"
) | {"height"}
_DANGEROUS_GLUCOSE_MONTHS = 1

_TOGETHER = [(each.recorded_with, name) for name, each in CATALOGUE.items() if each.recorded_with]
"""Half of one visit's pair must not meet half of another's."""
STORED = ("readings", "texts", "recalled_readings", "recalled_texts", "unresolved", "dismissed", "confirmed")
"""The columns that hold a `Recalled`, in the tables of visits and of patients."""
DATES = ("visit_date", *in_group("test_dates"))


@dataclass(frozen=True)
class Recalled:
    """Visits as they are assessed."""

    own: Cohort
    earlier: Cohort
    """Blank wherever nothing is taken over."""
    past: History

    @classmethod
    def of(cls, timeline: VisitRows) -> Self:
        results = RangeResults.of(timeline)
        tests, history = _tests(timeline, results)
        undated = np.where(timeline.entries.column(CATALOGUE["visit_date"]).blank, timeline.days, np.nan)
        columns = (*_answers(timeline), *tests, _age(timeline), Column.of(CATALOGUE["visit_date"], undated))
        earlier = Cohort(len(timeline)).with_columns(each for each in columns if filled(each).any())
        return cls(timeline.entries, earlier, history)

    @property
    def cohort(self) -> Cohort:
        return self.own.with_columns(
            self.own.column(column.variable).overlaid(filled(column), column)
            for column in self.earlier.columns.values()
        )

    @property
    def history(self) -> History:
        return self.past

    def take(self, rows: Rows) -> Self:
        return type(self)(self.own.take(rows), self.earlier.take(rows), self.past.take(rows))

    def stored(self, terms: Terms) -> dict[str, Sequence[object]]:
        """The values for each of `STORED`."""
        past = (self.past.unresolved, self.past.dismissed, self.past.confirmed)
        values = (*terms.pack(self.own), *terms.pack(self.earlier), *(each.tolist() for each in past))
        return dict(zip(STORED, values, strict=True))

    @classmethod
    def of_stored(cls, terms: Terms, columns: Sequence[Sequence[Any]]) -> Self:
        readings, texts, recalled_readings, recalled_texts, unresolved, dismissed, confirmed = columns
        return cls(
            terms.unpack(Packed(readings, texts)),
            terms.unpack(Packed(recalled_readings, recalled_texts)),
            History(np.array(unresolved, np.int64), np.array(dismissed, bool), np.array(confirmed, bool)),
        )


def _answers(timeline: VisitRows) -> Iterator[Column]:
    columns = timeline.entries.columns
    groups = dict.fromkeys(
        next((pair for pair in _TOGETHER if name in pair), (name,))
        for name in columns
        if name not in (*TESTS, *DATES, "age")
    )
    for names in groups:
        present = [columns[name] for name in names if name in columns]
        blank = ~any_of(map(filled, present))
        if not blank.any():
            continue
        source = timeline.last_row(_worth_recalling(timeline, present))
        rows = blank & (source >= 0)
        if names[0] not in LASTING and rows.any():
            since = timeline.taken(names[0]) if present[0].variable.is_lab else timeline.days
            rows &= _within(int(min(12, present[0].variable.lasts_months)), since[source], timeline)
        if rows.any():
            yield from (_moved(column, source, rows) for column in present)


def _worth_recalling(timeline: VisitRows, columns: list[Column]) -> Flags:
    given, variable = any_of(map(filled, columns)), columns[0].variable
    if variable.group == "safety":
        # An unreadable "known diabetes" keeps the patient under review until someone answers it.
        return given
    if variable.name == "height":
        born = timeline.entries.values("birth_date")
        age = np.fmin(timeline.entries.values("age"), whole_years(born, timeline.days))
        given = given & ~(age < ADULT_FROM)
    return given & ~any_of(column.faults != Fault.NONE for column in columns)


def _age(timeline: VisitRows) -> Column:
    """For a patient whose date of birth is unknown."""
    entries = timeline.entries
    source = timeline.last_row(entries.known("age"))
    unborn = timeline.last_row(entries.known("birth_date")) < 0
    rows = entries.column(CATALOGUE["age"]).blank & unborn & (source >= 0)
    since = np.where(rows, timeline.days[source], np.nan)
    return Column.of(CATALOGUE["age"], entries.values("age")[source] + whole_years(since, timeline.days))


def _tests(timeline: VisitRows, results: RangeResults) -> tuple[list[Column], History]:
    """Each test's last result, with its date, and the diabetes-range results that these leave out."""
    entries, here = timeline.entries, np.arange(len(timeline))
    tests = [test for test in TESTS if test in entries.columns]
    taken = {test: timeline.taken(test) for test in tests}
    sources = {test: timeline.last_row(entries.known(test)) for test in tests}
    days = {test: np.where(sources[test] >= 0, taken[test][sources[test]], np.nan) for test in tests}
    screened = [days[test] for test in tests if test in SCREENING_TESTS]
    last_screened = np.fmax.reduce([np.full(len(here), -math.inf), *screened])
    triage = Triage(entries, reference_guideline(), day_of(0), History.none(len(here)))

    wanted: dict[str, Flags] = {}
    for test, source in sources.items():
        # An old result still sets the next test's date, unless a newer test has taken over.
        newest = days[test] >= last_screened
        current = _within(12, days[test], timeline)
        kept = results.standing[test][source] | newest | (current & ~results.dismissed[test][source])
        if test in triage.very_high:
            dangerous = (triage.very_high[test] | triage.very_low[test])[source]
            urgent = _within(_DANGEROUS_GLUCOSE_MONTHS, days[test], timeline) & ~results.confirmed
            kept &= ~dangerous | urgent | results.dismissed[test][source]
        wanted[test] = entries.columns[test].blank & (source >= 0) & kept

    def count(flags: dict[str, Flags]) -> Integers:
        shown = (flags[test] | (wanted[test] & flags[test][sources[test]]) for test in tests)
        total: Integers = np.sum([np.zeros(len(here), dtype=bool), *shown], axis=0)
        return total

    # The rules set aside all of a visit's diabetes-range results or none, so the two kinds are never mixed.
    mixed = (count(results.standing) > 0) & (count(results.dismissed) > 0)
    for test, source in sources.items():
        wanted[test] &= ~(mixed & (results.standing[test] | results.dismissed[test])[source])
    standing = count(results.standing)
    history = History(
        unresolved=np.maximum(results.standing_so_far - standing, 0),
        dismissed=(count(results.dismissed) > 0) & (standing == 0),
        confirmed=results.confirmed,
    )
    columns = [_moved(entries.columns[test], sources[test], wanted[test]) for test in tests]
    dates = [
        Column.of(CATALOGUE[f"{test}_date"], np.where(wanted[test], days[test], np.nan)) for test in tests
    ]
    return [*columns, *dates], history


def _within(months: int, since: Floats, timeline: VisitRows) -> Flags:
    return since >= timeline.months_before(months)


def _moved(column: Column, source: Integers, rows: Flags) -> Column:
    """The column's entries at `source`, for `rows` only."""
    moved = column.take(source)
    return replace(
        moved,
        typed=np.where(rows, moved.typed, np.nan),
        faults=moved.faults * rows,
        cells=None if moved.cells is None else np.where(rows, moved.cells, ""),
    )
