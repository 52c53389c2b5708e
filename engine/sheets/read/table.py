"""The tables in a file: in the separator under which most headers are known, or on each of its sheets."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from engine.errors import GlycastError
from engine.progress import Progress, unwatched
from engine.sheets.headers import LONGEST_HEADER
from engine.sheets.mapping import ColumnMapping
from engine.sheets.read.collecting import collected, text_of
from engine.sheets.read.files import ExportFile, files_in, grids_in, name_of, pasted_grids, read_errors
from engine.sheets.read.grid import Grid, check_size
from engine.sheets.read.layout import ROWS_SEARCHED, HeaderLayout, find_layout
from engine.sheets.read.sheet_table import SheetTable
from engine.text.messages import Message, message

__all__ = ["SheetTable", "read_table", "read_tables"]


def read_table(source: Path | str, mapping: ColumnMapping, progress: Progress = unwatched) -> SheetTable:
    """The one table of a file, or of pasted text, that is likeliest to list the patients."""
    grids = (
        pasted_grids(source)
        if isinstance(source, str)
        else grids_in([ExportFile.of(source, mapping.encoding)])
    )
    table = next(_tables(source, grids, mapping, progress))
    if table.other_sheets and not mapping.sheet:
        return table.noting(message("sheet_note.one_sheet", sheet=table.sheet))
    return table


def read_tables(
    sources: Sequence[Path] | str, mapping: ColumnMapping, progress: Progress = unwatched
) -> list[SheetTable]:
    """Every table of some files or folders. Each workbook's likeliest list of patients comes first in it."""
    if isinstance(sources, str):
        return [read_table(sources, mapping, progress)]
    together: dict[object, list[ExportFile]] = {}
    for path in files_in(sources):
        file = ExportFile.of(path, mapping.encoding)
        together.setdefault(file.kind if file.kind in ("fhir", "hl7") else path, []).append(file)
    tables: list[SheetTable] = []
    empty = []
    for files in together.values():
        try:
            tables += _tables(files[0].path, grids_in(files), mapping, progress)
        except GlycastError as error:
            # An export often has a table with nothing in it.
            if error.words.key not in ("sheet_error.empty", "sheet_error.no_patients"):
                raise
            empty.append(error)
    if not tables:
        raise empty[0]
    notes = (message("sheet_note.empty", name=each.words.values["name"]) for each in empty)
    return [replace(tables[0], notes=(*tables[0].notes, *notes)), *tables[1:]]


def _tables(
    source: Path | str, grids: Iterator[Grid], mapping: ColumnMapping, progress: Progress
) -> Iterator[SheetTable]:
    name, path = name_of(source), source if isinstance(source, Path) else None
    with read_errors(source):
        found = list(_laid_out(name, grids, mapping))
        lists = [pair for pair in found if pair[0].sheet and pair[1].lines and _has_rows(*pair)]
        if mapping.sheet and any(grid.sheet for grid, _ in found):
            found = [(grid, layout) for grid, layout in found if grid.sheet == mapping.sheet]
            if not found:
                raise GlycastError("sheet_error.no_such_sheet", name=name, sheet=mapping.sheet)
        if not found:
            raise GlycastError("sheet_error.empty", name=name)
        best = max(found, key=lambda pair: _merit(*pair))
        others = [] if mapping.sheet else [pair for pair in lists if pair[0] is not best[0]]
        for grid, layout in (best, *others):
            try:
                table = collected(name, grid, layout, progress)
            except GlycastError as error:
                if grid is best[0] or error.words.key != "sheet_error.no_patients":
                    raise
                continue
            sheets = tuple(each.sheet for each, _ in lists if each is not grid)
            yield replace(table, path=path, other_sheets=sheets, hidden=grid.hidden)


def _laid_out(
    name: str | Message, grids: Iterator[Grid], mapping: ColumnMapping
) -> Iterator[tuple[Grid, HeaderLayout]]:
    """Under a wrong separator a line is one cell, too long to read, or a note's commas make too many."""
    failures: list[Exception] = []
    tops = []
    for grid in grids:
        try:
            rows = list(islice(grid.rows(), ROWS_SEARCHED))
            widths = sorted(map(len, rows)) or [0]
            check_size(name, 0, widths[-1])
            tops.append((grid, rows, widths[-1] > 1 or not grid.separator))
        except (csv.Error, GlycastError) as error:
            failures.append(error)
    divided = [top for top in tops if top[2]]
    if failures and not (divided and divided[0][0].separator):
        raise failures[0]
    for grid, rows, _ in divided or tops[:1]:
        texts = [[" ".join(text_of(cell)[: 2 * LONGEST_HEADER].split()) for cell in row] for row in rows]
        if layout := find_layout(texts, mapping.in_any_table()):
            yield grid, layout


def _has_rows(grid: Grid, layout: HeaderLayout) -> bool:
    return any(any(row) for row in islice(grid.rows(), layout.first_row, ROWS_SEARCHED * 2))


def _merit(grid: Grid, layout: HeaderLayout) -> tuple[bool, bool, int, int]:
    likely = layout.recognised >= 2 and (layout.regular if grid.separator else _has_rows(grid, layout))
    return likely, not grid.hidden, layout.recognised, len(layout.headers) if grid.separator else 0
