"""Rows of cells, as every kind of file gives them, and the limits on their size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from engine.errors import GlycastError
from engine.text.messages import Message

MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000
MAX_BYTES = 1_200_000_000
"""For a text file, and for a workbook once unpacked."""


@dataclass(frozen=True)
class Grid:
    """One way of seeing a file as rows: a sheet of a workbook, or text with one separator."""

    rows: Callable[[], Iterator[Sequence[object]]]
    sheet: str = ""
    separator: str = ""
    encoding: str = ""
    hidden: bool = False
    merged_down: Sequence[tuple[int, int, int]] = ()
    """The column, first row and last row of each cell that spans several rows."""


def check_size(name: str | Message, rows: int, columns: int) -> None:
    for size, limit, key in (
        (rows, MAX_ROWS, "sheet_error.too_many_rows"),
        (columns, MAX_COLUMNS, "sheet_error.too_many_columns"),
        (rows * columns, MAX_CELLS, "sheet_error.too_many_cells"),
    ):
        if size > limit:
            raise GlycastError(key, name=name, limit=limit)


def check_bytes(name: str | Message, size: int) -> None:
    if size > MAX_BYTES:
        raise GlycastError("sheet_error.too_large", name=name, limit=MAX_BYTES / 1e9)
