"""Opening a workbook, a text file or pasted rows, within limits."""

import csv
import fnmatch
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain
from pathlib import Path
from typing import TextIO

from engine.errors import GlycastError
from engine.text.messages import Message, message

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".csv", ".tsv", ".tab", ".txt")

MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000
MAX_BYTES = 1_200_000_000
"""For a text file, and for a workbook once unpacked."""

_SEPARATORS = "\t,;|"
EAST_ASIAN = ("gb18030", "cp950", "cp932", "euc_kr", "cp949")
"""Encodings in which a few names, with no header in the same script, read as well in one as in another."""
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252", *EAST_ASIAN]
"""With ASCII among them, charset_normalizer would stop at an East Asian match, and never try Windows-1252."""
_ZIP, _COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Grid:
    """One way of seeing a file as rows: a sheet of a workbook, or text with one encoding and separator."""

    rows: Callable[[], Iterator[Sequence[object]]]
    sheet: str = ""
    separator: str = ""
    encoding: str = ""
    hidden: bool = False


def name_of(source: Path | str) -> str | Message:
    return source.name if isinstance(source, Path) else message("sheet.pasted")


def files_in(paths: Sequence[Path]) -> list[Path]:
    """The files themselves and, for a folder, those directly in it whose names say that they hold tables."""
    found: dict[Path, Path] = {}
    for path in paths:
        files = [path]
        if path.is_dir():
            # Spreadsheet programs and file managers leave hidden files of their own beside a workbook.
            shown = (each for each in sorted(path.iterdir()) if not each.name.startswith((".", "~$")))
            files = [each for each in shown if each.suffix.lower() in SUFFIXES and each.is_file()]
        if not files:
            raise GlycastError("sheet_error.empty_folder", name=path.name)
        found |= {each.resolve(): each for each in files}
    return list(found.values())


def check_size(name: str | Message, rows: int, columns: int) -> None:
    for size, limit, key in (
        (rows, MAX_ROWS, "sheet_error.too_many_rows"),
        (columns, MAX_COLUMNS, "sheet_error.too_many_columns"),
        (rows * columns, MAX_CELLS, "sheet_error.too_many_cells"),
    ):
        if size > limit:
            raise GlycastError(key, name=name, limit=limit)


@contextmanager
def grids_of(source: Path | str) -> Iterator[Iterator[Grid]]:
    """The grids in a file or in pasted text. Whatever goes wrong in reading them becomes a plain message."""
    name = name_of(source)
    try:
        if isinstance(source, str):
            yield _text_grids(partial(io.StringIO, source, newline=""))
            return
        if source.is_dir():
            raise GlycastError("sheet_error.folder", name=name)
        with source.open("rb") as file:
            start = file.read(4)
        _check_bytes(name, source.stat().st_size)
        # Systems often export text under the name ".xls", so the contents decide.
        yield _workbook_grids(source, start) if start in (_ZIP, _COMPOUND_FILE) else _file_grids(source)
    except FileNotFoundError as error:
        raise GlycastError("sheet_error.missing", path=str(source)) from error
    except OSError as error:
        raise GlycastError("sheet_error.unopened", name=name, cause=str(error.strerror or error)) from error
    except csv.Error as error:
        raise GlycastError("sheet_error.unclosed_quote", name=name, cause=str(error)) from error


def _check_bytes(name: str | Message, size: int) -> None:
    if size > MAX_BYTES:
        raise GlycastError("sheet_error.too_large", name=name, limit=MAX_BYTES / 1e9)


def _file_grids(path: Path) -> Iterator[Grid]:
    from charset_normalizer import from_bytes

    content = path.read_bytes()
    check_size(path.name, content.count(b"\n") - 1, 0)
    # A table is mostly digits and separators, which the default threshold takes for a wrong decoding.
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    if not matches:
        raise GlycastError("sheet_error.encoding", name=path.name)
    # Bytes are seldom valid UTF-8 by chance, while nearly any can be read as CP949's rare syllables.
    ranked = sorted(
        matches, key=lambda match: (match.encoding != "utf_8", match.could_be_from_charset == ["cp949"])
    )
    encodings = [match.encoding for match in ranked]
    return chain.from_iterable(
        _text_grids(partial(path.open, encoding=each, newline=""), each) for each in encodings
    )


def _text_grids(opened: Callable[[], TextIO], encoding: str = "") -> Iterator[Grid]:
    def rows(separator: str) -> Iterator[Sequence[object]]:
        with opened() as text:
            lines = chain([text.readline().removeprefix("\ufeff")], text)
            yield from csv.reader(lines, delimiter=separator, skipinitialspace=True)

    return (
        Grid(partial(rows, separator), separator=separator, encoding=encoding) for separator in _SEPARATORS
    )


def _check_archive(path: Path) -> None:
    """Look at a workbook's sizes before it is unpacked, since a sheet is loaded whole, blanks and all."""
    with zipfile.ZipFile(path) as archive:
        _check_bytes(path.name, sum(part.file_size for part in archive.infolist()))
        for part in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
            with archive.open(part) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
            columns = reduce(lambda sum_, letter: sum_ * 26 + letter - 64, corner[1], 0) if corner else 0
            if corner and columns * int(corner[2]) > MAX_CELLS:
                cell = (corner[1] + corner[2]).decode()
                raise GlycastError("sheet_error.too_far", name=path.name, cell=cell, limit=MAX_CELLS)


def _workbook_grids(path: Path, start: bytes) -> Iterator[Grid]:
    from python_calamine import (
        CalamineError,
        CalamineSheet,
        CalamineWorkbook,
        PasswordError,
        SheetTypeEnum,
        SheetVisibleEnum,
    )

    def rows(sheet: CalamineSheet) -> Iterator[Sequence[object]]:
        check_size(path.name, sheet.height, sheet.width)
        return sheet.iter_rows(preserve_errors=True) if sheet.height else iter(())

    try:
        if start == _ZIP:
            _check_archive(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for about in workbook.sheets_metadata:
                if about.typ == SheetTypeEnum.WorkSheet:
                    sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                    yield Grid(
                        partial(rows, sheet), about.name, hidden=about.visible != SheetVisibleEnum.Visible
                    )
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        # Excel wraps an encrypted xlsx in the container of an xls.
        if isinstance(error, PasswordError) or (start == _COMPOUND_FILE and path.suffix.lower() == ".xlsx"):
            raise GlycastError("sheet_error.password", name=path.name) from error
        raise GlycastError("sheet_error.damaged", name=path.name) from error
