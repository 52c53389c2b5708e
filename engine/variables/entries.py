"""From what staff type to a cohort, and back."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.variables.catalogue import CATALOGUE, Variable
from engine.variables.cells import Cells, read_column
from engine.variables.cohort import Cohort, Column, Fault
from engine.variables.numbers import limit_sign
from engine.variables.visit import Entry, Visit

_NOTHING = Entry("")


def cohort_of(visits: Sequence[Visit], extra: Sequence[Variable] = ()) -> Cohort:
    """One row for each visit. Entries outside the catalogue and `extra` are passed over."""
    variables = CATALOGUE | {variable.name: variable for variable in extra}
    entered = {name for visit in visits for name in visit}
    return Cohort(len(visits)).with_columns(
        _column(variable, [visit.get(name, _NOTHING) for visit in visits])
        for name, variable in variables.items()
        if name in entered
    )


def _column(variable: Variable, entries: Sequence[Entry]) -> Column:
    cells = Cells.of(entry.text for entry in entries)
    symbols = np.array([entry.unit for entry in entries], dtype=object)
    first, *others = dict.fromkeys(symbols)
    column = read_column(variable, cells, variable.unit(first))
    for symbol in others:
        column = column.overlaid(symbols == symbol, read_column(variable, cells, variable.unit(symbol)))
    return replace(column, cells=cells.texts())


def visit_of(cohort: Cohort, row: int) -> Visit:
    """One patient's entries, as the form shows them. Derived values are left to be derived again."""
    entries = {name: _entry(column, row) for name, column in cohort.columns.items()}
    return {name: entry for name, entry in entries.items() if entry.text}


def _entry(column: Column, row: int) -> Entry:
    if column.derived is not None and column.derived[row]:
        return _NOTHING
    said, plain = column.said(row), column.plain(row)
    symbol = column.variable.units[column.units[row]].symbol
    if column.variable.kind == "text" or column.faults[row] in (Fault.UNREADABLE, Fault.BOUND):
        return Entry(said, symbol)
    if column.faults[row] == Fault.CONFLICT and not plain:
        return Entry(said, symbol)
    return Entry(plain and limit_sign(said, column.variable) + plain, symbol)


def as_corrected(entries: Cohort, stored: Cohort) -> Cohort:
    """What the form cannot show stays: a value's own day, and that a "no" was only implied."""
    before, after = visit_of(stored, 0), visit_of(entries, 0)
    dates = (name for name, each in CATALOGUE.items() if each.kind == "date" and name != "birth_date")
    redated = any(before.get(name) != after.get(name) for name in dates)
    columns = []
    for name in entries.columns.keys() & stored.columns.keys():
        old = stored.columns[name]
        untouched = before.get(name) == after.get(name) and old.entered[0] and old.faults[0] == Fault.NONE
        columns.append(
            replace(old if untouched else entries.columns[name], days=None if redated else old.days)
        )
    return entries.with_columns(columns)


def with_visit(cohort: Cohort, row: int, visit: Visit) -> Cohort:
    """The cohort with one patient's entries replaced."""
    typed = cohort_of([visit], [column.variable for column in cohort.columns.values()])
    typed = as_corrected(typed, cohort.take([row]))
    here = np.arange(len(cohort)) == row
    variables = [column.variable for column in {**typed.columns, **cohort.columns}.values()]
    return cohort.with_columns(cohort.column(each).overlaid(here, typed.column(each)) for each in variables)
