"""Every patient in these tests is made up."""

from datetime import date
from pathlib import Path
from textwrap import dedent

import pytest
from openpyxl import Workbook

from engine.sheets.importing import interpret
from engine.sheets.mapping import ColumnMapping
from engine.sheets.read.table import read_table
from tests.paths import SHEETS


@pytest.fixture(scope="session")
def samples():
    return SHEETS


@pytest.fixture(scope="session")
def read():
    """Import a file, or text as if it were pasted, leaving any doubts open."""

    def read(source, renames=None, **options):
        mapping = ColumnMapping(renames or {})
        source = source if isinstance(source, Path) else dedent(source).lstrip("\n")
        return interpret(read_table(source, mapping), mapping, date(2027, 1, 2), **options)

    return read


@pytest.fixture(scope="session")
def said():
    """A variable's values as words and numbers in the catalogue's unit, with a fault's name in its place."""
    from engine.variables.cohort import Fault

    def said(imported, name):
        column = getattr(imported, "cohort", imported).columns[name]

        def one(row):
            if column.faults[row]:
                return Fault(column.faults[row]).name
            if column.variable.kind != "number":
                return column.said(row) if column.variable.kind == "text" else column.plain(row) or None
            return None if column.blank[row] else round(float(column.values[row]), 2)

        return [one(row) for row in range(len(column.typed))]

    return said


def workbook(path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path
