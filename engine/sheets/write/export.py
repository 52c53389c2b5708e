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
        raise GlycastError("destination.folder", path=str(path), example=str(path / "results.xlsx"))
    if suffix not in (".csv", ".xlsx"):
        raise GlycastError("destination.unknown_kind", name=path.name)
    if suffix == ".xlsx" and rows > MOST_WORKBOOK_ROWS:
        instead = path.with_suffix(".csv").name
        raise GlycastError("destination.too_many_rows", limit=MOST_WORKBOOK_ROWS, rows=rows, name=instead)


def refuse_to_overwrite(output: Path, inputs: Iterable[Path | None]) -> None:
    for source in filter(None, inputs):
        # The file system decides, since links and letter case give one file many names.
        with suppress(OSError):
            if output.resolve().samefile(source):
                raise GlycastError("destination.is_input", path=str(output), name=source.name)
