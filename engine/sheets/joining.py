"""The tables of one export: which of them hold patients, and those laid one under another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.sheets.headers import meaning_of
from engine.sheets.interpretation import DIABETES_UNSAID, Imported, ImportedTable
from engine.sheets.linking import Link
from engine.sheets.mapping import ColumnMapping
from engine.sheets.read.table import SheetTable
from engine.sheets.recognise.doubts import Doubt, quoted
from engine.sheets.shape.lab_export import is_lab_export
from engine.text.messages import Message, message
from engine.variables.catalogue import in_group
from engine.variables.cohort import Cohort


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


def _place_of(table: SheetTable) -> str:
    return f"{table.name} ({table.sheet})" if table.other_sheets else table.name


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
        if not part.used
        and (part.imported.table.meanings or not part.as_read.sheet)
        and not is_legend(part.as_read, [each.as_read for each in parts])
    ]:
        notes.append(
            message("sheet_note.not_read", tables=quoted(table.sheet or table.name for table in unread))
        )
    paths = tuple(dict.fromkeys(part.as_read.path for part in parts if part.as_read.path))
    if len(used) == 1:
        cohort = replace(used[0].cohort, other_paths=paths)
        return replace(used[0], cohort=cohort, notes=(*notes, *used[0].notes), parts=tuple(parts))
    cohort = replace(
        used[0].cohort,
        size=sum(len(each.cohort) for each in used),
        columns=Cohort.stacked([each.cohort for each in used]).columns,
        source=", ".join(dict.fromkeys(each.cohort.source for each in used)),
        source_rows=np.concatenate([each.table.rows for each in used]),
        source_tables=np.repeat(
            np.array([_place_of(each.table) for each in used], dtype=object),
            [len(each.table) for each in used],
        ),
        other_paths=paths,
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
