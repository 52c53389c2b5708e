"""The tables of one export: which of them hold patients, and those laid one under another."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import PurePath

import numpy as np

from engine.sheets.headers import Meaning, meaning_of
from engine.sheets.interpretation import DIABETES_UNSAID, Imported, ImportedTable
from engine.sheets.linking import Link
from engine.sheets.mapping import ColumnMapping
from engine.sheets.occasions import occasion_in
from engine.sheets.read.table import SheetTable
from engine.sheets.recognise.doubts import Doubt, quoted
from engine.sheets.recognise.resemblance import resembled_by
from engine.sheets.shape.lab_export import is_lab_export
from engine.text.languages import say
from engine.text.messages import Message, message
from engine.variables.catalogue import in_group
from engine.variables.cells import Cells
from engine.variables.cohort import Cohort
from engine.variables.words import folded

_REGISTER = re.compile(
    r"^(?!.*\b(not?|non|pre|but|excl\w*|except|without|risk|screen\w*)\b)"
    r".*(with (type \w+ )?diabet|\bdiabet\w* (mellitus )?(regist|patients)|糖尿病患者(名单|一覧))"
)


def with_own_title(link: Link, dated: bool, today: date) -> SheetTable:
    """A table's title may say as much as a column would, as "Diabetes register" and "2025" do.

    `dated`: the export's tables are told apart by a year or a month in their titles.
    """
    table, title = link.table, _title(link.table)

    def throughout(text: str) -> Cells:
        return Cells.of([text]).take(np.zeros(len(table), dtype=np.int32))

    meanings = (meaning_of(link.mapping.header_for(header)) for header in table.columns)
    if (
        dated
        and (day := _day_in(title))
        and not any(each and each.name in ("visit_date", "test_date") for each in meanings)
    ):
        table = table.with_column("visit_date", throughout(min(day, today.isoformat())), None)
        table = table.noting(message("sheet_note.middle"))
    beside_list = link.shares_ids and not link.lists_people and resembled_by(title) == "diabetes"
    if beside_list and meaning_of(title) == Meaning("known_diabetes"):
        return table.with_column(title, throughout("yes"), None)
    said = (each for each in (title, *table.heading) if _REGISTER.search(folded(each).replace("_", " ")))
    if register := title if beside_list else next(said, ""):
        return table.with_column(say(message("sheet.listed_in", table=register)), throughout("yes"), None)
    return table


def are_dated(tables: Sequence[SheetTable]) -> bool:
    return len({_day_in(_title(table)) for table in tables} - {""}) > 1


def _title(table: SheetTable) -> str:
    return table.sheet if table.other_sheets else PurePath(table.name).stem


def _day_in(title: str) -> str:
    found = occasion_in(title)
    return found[1].day if found else ""


def _holds(imported: Imported) -> set[str]:
    return {*imported.cohort.columns, *imported.cohort.unsettled}


def is_legend(table: SheetTable, tables: Sequence[SheetTable]) -> bool:
    """Whether a table explains another's columns, a row for each, as Glycast's own workbooks do."""
    listed = [{header, *cells.distinct[:2000].tolist()} for header, cells in list(table.columns.items())[:3]]
    return any(
        len(texts & other.columns.keys()) > max(len(other.columns), len(table), 4) / 2
        for other in tables
        for texts in listed
        if other is not table
    )


def is_about_others(imported: Imported, link: Link) -> bool:
    """Whether a table has results or diagnoses, and nothing to tie them to the patients."""
    names = {meaning.name for meaning in imported.table.meanings.values()}
    deciding = names & {*in_group("safety", "glucose"), "glucose", "diagnoses", "medicines"} or is_lab_export(
        imported.table, meaning_of
    )
    ids = (imported.table.meanings[header] for header in imported.table.headed("patient_id"))
    identified = any(each.confirmed or not link.has_people for each in ids)
    return bool(deciding) and not identified and not names & {"national_id", "age", "birth_date"}


def adds_to_export(imported: Imported, link: Link, is_extra_sheet: bool) -> bool:
    """Exports also hold lists of staff, keys to their codes and summaries."""
    held, table = _holds(imported), imported.table
    if link.shares_ids:
        return bool(held - {"patient_id", "visit_date", "test_date"})
    identified = any(not table.meanings[each].loose for each in table.headed("patient_id"))
    clinical = bool(held - set(in_group("person", "test_dates")) or held & {"age", "birth_date"})
    return clinical and not table.hidden and (identified or not is_extra_sheet)


def stacked(parts: Sequence[ImportedTable], mapping: ColumnMapping) -> Imported:
    used = [part.imported for part in parts if part.used]
    notes: list[Message] = []
    if absent := mapping.in_any_table().absent_from(
        header for part in parts for table in (part.as_read, part.imported.table) for header in table.columns
    ):
        notes.append(message("sheet_note.absent", headers=quoted(absent)))
    if unread := [
        part.as_read
        for part in parts
        if not part.used and (len(part.imported.table.meanings) > 2 or not part.as_read.sheet)
    ]:
        notes.append(
            message("sheet_note.not_read", tables=quoted(table.sheet or table.name for table in unread))
        )
    if len(used) == 1:
        return replace(used[0], notes=(*notes, *used[0].notes), parts=tuple(parts))
    cohort = replace(
        used[0].cohort,
        size=sum(len(each.cohort) for each in used),
        columns=Cohort.stacked([each.cohort for each in used]).columns,
        source=", ".join(dict.fromkeys(each.cohort.source for each in used)),
        source_rows=np.concatenate([each.table.rows for each in used]),
        may_hold_diabetes=all(each.cohort.may_hold_diabetes for each in used),
        unsettled=frozenset().union(*(each.cohort.unsettled for each in used)),
    )
    notes.insert(0, message("sheet_note.joined", tables=quoted(each.table.title for each in used)))
    notes += (
        message("sheet.in_table", table=each.table.title, said=note)
        for each in used
        for note in each.notes
        if note != DIABETES_UNSAID
    )
    # Monthly files have the same headers, and raise the same question once.
    asked: dict[str, tuple[Doubt, list[str]]] = {}
    for each in used:
        for doubt in each.doubts:
            same = repr((list(each.table.columns), doubt.question.key, doubt.choices, doubt.harmless))
            asked.setdefault(same, (doubt, []))[1].append(each.table.title)
    return Imported(
        cohort,
        SheetTable.stacked([each.table for each in used]),
        {header: reading for each in used for header, reading in each.readings.items()},
        tuple(doubt.in_tables(titles) for doubt, titles in asked.values()),
        (*notes, *[DIABETES_UNSAID] * cohort.may_hold_diabetes),
        used[0].decimal_mark,
        tuple(parts),
    )
