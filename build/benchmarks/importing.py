"""Reading a sheet into a cohort, beside the time that the field's readers take just to load its cells."""

import csv
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import xlsxwriter
from python_calamine import CalamineWorkbook

from build.benchmarks.timing import Timing, timed
from build.made_up import made_up_cohort
from engine.sheets.importing import import_file

MOST_WORKBOOK_ROWS = 50_000


def timings(rows: int) -> Iterator[Timing]:
    with TemporaryDirectory() as folder:
        text = Path(folder) / "made_up.csv"
        with text.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(_sheet(rows))
        yield Timing(
            "Import a CSV file of 25 columns",
            rows,
            timed(lambda: import_file(text)),
            rival="pandas.read_csv as text, the cells alone",
            rival_seconds=timed(lambda: pd.read_csv(text, dtype=str, keep_default_na=False)),
        )
        workbook, size = Path(folder) / "made_up.xlsx", min(rows, MOST_WORKBOOK_ROWS)
        with xlsxwriter.Workbook(workbook, {"constant_memory": True}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(_sheet(size)):
                sheet.write_row(number, 0, row)
        yield Timing(
            "Import a workbook of 25 columns",
            size,
            timed(lambda: import_file(workbook)),
            rival="calamine, the cells alone",
            rival_seconds=timed(lambda: _cells(workbook)),
        )


def _cells(path: Path) -> object:
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()


def _sheet(rows: int) -> Iterator[list[object]]:
    columns = list(made_up_cohort(rows, seed=3).columns.values())
    yield ["patient_id", "name", "visit_date", "Room", *(column.variable.header for column in columns)]
    for row, values in enumerate(np.column_stack([column.typed for column in columns])):
        cells = (
            ""
            if value != value
            else column.variable.show(value)
            if column.variable.answers
            else round(value, 2)
            for column, value in zip(columns, values.tolist(), strict=True)
        )
        yield [
            f"{row:07}",
            f"Made-up Patient {row}",
            f"{row % 28 + 1:02}/{row % 12 + 1:02}/2026",
            "B2",
            *cells,
        ]
