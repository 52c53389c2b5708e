"""Reading a sheet into a cohort, beside the time that the field's readers take just to load its cells."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from python_calamine import CalamineWorkbook

from build.benchmarks.sheets import write_sheet
from build.benchmarks.timing import Timing, timed
from engine.sheets.importing import import_file

SIZES = (1_000, 100_000, 1_000_000)
_MOST_WORKBOOK_ROWS = 100_000


def timings(rows: int) -> Iterator[Timing]:
    with TemporaryDirectory() as folder:
        # The first import also reads the vocabulary of headers.
        import_file(write_sheet(Path(folder) / "first.csv", 10))
        text = write_sheet(Path(folder) / "made_up.csv", rows)
        yield Timing(
            "Import a CSV file of 25 columns",
            rows,
            timed(lambda: import_file(text)),
            rival="pandas.read_csv as text, the cells alone",
            rival_seconds=timed(lambda: pd.read_csv(text, dtype=str, keep_default_na=False)),
        )
        if rows <= _MOST_WORKBOOK_ROWS:
            workbook = write_sheet(Path(folder) / "made_up.xlsx", rows)
            yield Timing(
                "Import a workbook of 25 columns",
                rows,
                timed(lambda: import_file(workbook)),
                rival="calamine, the cells alone",
                rival_seconds=timed(lambda: _cells(workbook)),
            )


def _cells(path: Path) -> object:
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
