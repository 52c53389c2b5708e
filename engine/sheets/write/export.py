"""Write a table to a CSV file or a workbook: whole or not at all, and never over its own input."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from engine.errors import GlycastError
from engine.files import replacing
from engine.sheets.write.csv_file import write_csv
from engine.sheets.write.table import ExportTable

MOST_WORKBOOK_ROWS = 1_048_575
"""What a worksheet holds under its header."""


def export(table: ExportTable, path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """The name's ending chooses the format. An error raised by the table's parts leaves `path` as it was."""
    check_destination(path, table.size)
    refuse_to_overwrite(path, inputs)
    with replacing(path) as partial:
        if path.suffix.lower() == ".csv":
            write_csv(table, partial)
        else:
            from engine.sheets.write.workbook import write_xlsx

            write_xlsx(table, partial)


def check_destination(path: Path, rows: int = 0) -> None:
    """Refuse a file that could not be written, before any work goes into it."""
    suffix = path.suffix.lower()
    if path.is_dir():
        raise GlycastError(f"{path} is a folder. Name a file, such as {path / 'results.xlsx'}.")
    if suffix not in (".csv", ".xlsx"):
        raise GlycastError(f"{path.name} is not a kind of file that Glycast writes. End it in .csv or .xlsx.")
    if suffix == ".xlsx" and rows > MOST_WORKBOOK_ROWS:
        raise GlycastError(
            f"A workbook holds {MOST_WORKBOOK_ROWS:,} rows, and there are {rows:,}. "
            f"Write {path.with_suffix('.csv').name} instead."
        )


def refuse_to_overwrite(output: Path, inputs: Iterable[Path | None]) -> None:
    for source in filter(None, inputs):
        # The file system decides, since links and letter case give one file many names.
        with suppress(OSError):
            if output.resolve().samefile(source):
                raise GlycastError(
                    f"Writing {output} would overwrite {source.name}, which is an input. Choose another name."
                )
