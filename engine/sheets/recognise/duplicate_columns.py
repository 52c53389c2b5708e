"""Several columns for one variable: joined where they agree, and a question where they do not."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from engine.arrays import Flags, Floats
from engine.sheets.headers import IGNORE, Meaning
from engine.sheets.read.sheet_table import SheetTable
from engine.sheets.recognise.doubts import Doubt, Resolution, first_values, quoted
from engine.text.messages import message
from engine.variables.cohort import Column, Fault
from engine.variables.wording import label_of

_TOLERANCE = 0.02
_DISAGREEING = 0.05
"""The share of rows that may disagree, and need review, before the columns as a whole are in doubt."""


def joined(columns: Sequence[Column], table: SheetTable) -> Column | Doubt:
    """One column from all that hold a variable."""
    variable = columns[0].variable
    if len(columns) == 1:
        return columns[0]
    meanings = {each.header: table.meanings.get(each.header, Meaning("")) for each in columns}
    listed = any(
        each.is_list or each.repeat or ("checked", "yes") in each.codes for each in meanings.values()
    )
    if variable.kind == "yes_no" and (listed or variable.group == "safety"):
        return _any_yes(columns)
    if any(each.repeat for each in meanings.values()):
        return reduce(_repeated, sorted(columns, key=lambda each: meanings[each.header].repeat))
    if variable.name == "contact_status":
        return reduce(
            lambda whole, other: whole.overlaid(whole.blank | (other.values > whole.values), other), columns
        )
    if variable.name == "ethnicity":
        # US systems ask about race and Hispanic origin apart, and the studies count the origin first.
        hispanic = variable.choices.index("hispanic")
        return reduce(
            lambda whole, other: whole.overlaid(whole.blank | (other.values == hispanic), other), columns
        )
    whole, *others = sorted(columns, key=_rank)
    for other in others:
        both = ~np.isnan(whole.values + other.values)
        clash = both & ~_agree(whole, other)
        if clash.sum() > _DISAGREEING * both.sum():
            return _which(columns, table)
        # A zero or a slip in one column is made good by a result in the other.
        whole = whole.overlaid(np.isnan(whole.values) & (whole.blank | ~np.isnan(other.values)), other)
        whole = whole.faulted(clash, Fault.CONFLICT)
    return whole


def _repeated(first: Column, later: Column) -> Column:
    """Of undated readings: the gravest glucose, the first pressure, else the last."""
    variable = first.variable
    if variable.group != "glucose" or not variable.bounds:
        return first.overlaid(first.blank if variable.name.endswith("_bp") else ~later.blank, later)

    def gravity(column: Column) -> Floats:
        low, high = variable.bounds or (0, 0)
        too_low = (column.values < low) & (variable.name != "hba1c")
        unread = np.where(column.blank, -np.inf, high - 1e-6)
        return np.where(
            np.isnan(column.values), unread, np.where(too_low, 1000 - column.values, column.values)
        )

    return first.overlaid(gravity(later) > gravity(first), later)


def _rank(column: Column) -> tuple[int, int]:
    """The column with the rounder numbers is the laboratory's own, and thresholds apply in its unit."""
    known = column.typed[~np.isnan(column.values)][:1000]
    places = next(
        (places for places in range(3) if np.allclose(known, known.round(places), rtol=0, atol=1e-9)), 3
    )
    return places > 2, int(column.units.max())


def _agree(one: Column, other: Column) -> Flags:
    gap = np.abs(one.values - other.values)
    if one.variable.kind != "number":
        return np.isclose(gap, 0)
    steps = np.array([unit.scale * 10.0**-unit.decimals for unit in one.variable.units])
    # Two readings in one unit agree only if they are the same, to the digits that it is written in.
    converted = (one.units != other.units) * _TOLERANCE * np.abs(one.values)
    agree: Flags = gap <= converted + (steps[one.units] + steps[other.units]) * np.where(converted, 0.5, 0.25)
    return agree


def _any_yes(columns: Sequence[Column]) -> Column:
    """Medicines are all of the preventive kind only if none is not, so there one no is enough."""
    whole, enough = columns[0], columns[0].variable.name != "preventive_medication"
    for other in columns[1:]:
        says_more = (other.values == enough) | (other.faults != Fault.NONE) | whole.blank
        whole = whole.overlaid(says_more & (whole.values != enough), other)
    return whole


def _which(columns: Sequence[Column], table: SheetTable) -> Doubt:
    headers, variable = tuple(column.header for column in columns), columns[0].variable
    choices = tuple(
        Resolution(
            message("resolution.use", header=kept, values=first_values(table.columns[kept], 3)),
            {each: IGNORE for each in headers if each != kept},
        )
        for kept in headers
    )
    question = message("doubt.duplicates", headers=quoted(headers), variable=label_of(variable))
    return Doubt(question, choices, headers, (variable.name,))
