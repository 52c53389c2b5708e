"""Rows that continue the patient above them, as in a grouped report."""

from dataclasses import replace

import numpy as np

from engine.arrays import Flags
from engine.sheets.read.sheet_table import SheetTable
from engine.text.messages import message
from engine.variables.catalogue import in_group

PERSONAL = (
    *(name for name in in_group("person") if name != "visit_date"),
    "first_name",
    "last_name",
    "birth_year",
)


def with_continued_rows(table: SheetTable) -> SheetTable:
    """A row that says nothing of who it is about either extends the lists above it, or is another visit."""
    personal = table.headed(*PERSONAL, "age_and_sex")
    described = _filled(table, personal)
    if not table.headed("patient_id", "name", "last_name") or described.all() or not described[0]:
        return table
    lists = table.headed("diagnoses", "medicines")
    others = [header for header in table.meanings if header not in lists]
    dates = [header for header in others if table.meanings[header].name.endswith("_date")]
    identified = bool(table.headed("patient_id") or (table.headed("name") and table.headed("birth_date")))
    above = np.maximum.accumulate(np.where(described, np.arange(len(table)), 0))
    # One result with no patient may be a slip, and is given to nobody.
    grouped = described.mean() <= 0.5 and (described[1:] & described[:-1]).sum() * 2 <= described.sum()
    grouped |= len(personal) > 1 and len(np.unique(above[~described])) > max(1, described.sum() / 4)
    extending = ~described & ~_filled(
        table, others if identified else [each for each in others if each not in dates]
    )
    visiting = ~described & ~extending & (grouped | (_filled(table, [*lists, *dates]) & (len(personal) > 1)))
    if not (extending | visiting).any():
        return table
    columns = dict(table.columns)
    for header in personal:
        columns[header] = columns[header].take(np.where(visiting, above, np.arange(len(table))))
    for header in table.headed("visit_date", "test_date"):
        dated = np.where(~visiting | columns[header].filled, np.arange(len(table)), 0)
        columns[header] = columns[header].take(np.maximum.accumulate(dated))
    kept = np.cumsum(~extending) - 1
    # Columns that are not yet recognised may be lists too, about which there will be a question.
    joined = {
        header: columns[header].gathered(kept, "; ")
        for header in columns
        if header not in others and columns[header].filled[extending].any()
    }
    table = replace(table, columns=columns).take(~extending)
    return replace(table, columns={**table.columns, **joined}).noting(message("sheet_note.continued"))


def _filled(table: SheetTable, headers: list[str]) -> Flags:
    """The rows with anything under any of these headers."""
    filled = np.zeros(len(table), dtype=bool)
    for header in headers:
        filled |= table.columns[header].filled
    return filled
