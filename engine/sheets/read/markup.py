"""Tables in HTML or XML, which many systems export under the name of a workbook."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from html.parser import HTMLParser
from xml.etree import ElementTree

from engine.errors import GlycastError
from engine.sheets.read.grid import MAX_COLUMNS, Grid, check_size
from engine.text.messages import Message

_SPREADSHEET = "{urn:schemas-microsoft-com:office:spreadsheet}"
_OTHER_XML = {"{urn:hl7-org:v3}": "cda", "{http://hl7.org/fhir}": "fhir_xml"}


@dataclass
class _Spans:
    """The rows of a table in which a cell may span several rows or columns, and stands in the first."""

    rows: list[list[str]] = field(default_factory=list)
    merged_down: list[tuple[int, int, int]] = field(default_factory=list)
    _taken_until: dict[int, int] = field(default_factory=dict)

    def add(self, text: str, across: int, down: int, column: int = 0) -> int:
        """Put a cell in the last row, at `column` or the first free place after it, and give that place."""
        row, number = self.rows[-1], len(self.rows) - 1
        while len(row) < min(column, MAX_COLUMNS) or self._taken_until.get(len(row), -1) >= number:
            row.append("")
        place = len(row)
        row += [text, *[""] * (min(across, MAX_COLUMNS) - 1)]
        if down > 1:
            self.merged_down.append((place, number, number + down - 1))
            self._taken_until |= dict.fromkeys(range(place, len(row)), number + down - 1)
        return place

    def grid(self, sheet: str, encoding: str) -> Grid:
        return Grid(partial(iter, self.rows), sheet, encoding=encoding, merged_down=self.merged_down)


def _count(text: str | None) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 9 else 0


class _HtmlTables(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tables: list[_Spans] = []
        self._open: list[_Spans] = []
        self._place: int | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "table":
            self._open.append(_Spans())
            self.tables.append(self._open[-1])
        if tag in ("table", "tr", "script", "style"):
            self._place = None
        if self._open and (tag == "tr" or (tag in ("td", "th") and not self._open[-1].rows)):
            self._open[-1].rows.append([])
        if self._open and tag in ("td", "th"):
            spans = dict(attrs)
            self._place = self._open[-1].add("", _count(spans.get("colspan")), _count(spans.get("rowspan")))
        elif tag in ("br", "p", "div", "li"):
            self._write("\n")

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th", "tr", "table"):
            self._place = None
        if tag == "table" and self._open:
            self._open.pop()

    def handle_data(self, data: str) -> None:
        self._write(re.sub(r"\s+", " ", data))

    def _write(self, text: str) -> None:
        if self._place is not None:
            self._open[-1].rows[-1][self._place] += text


def html_grids(name: str, text: str, encoding: str) -> Iterator[Grid]:
    parser = _HtmlTables()
    parser.feed(text)
    if not parser.tables:
        raise GlycastError("sheet_error.other_format", name=name, format=Message("format.page"))
    return (table.grid(f"Table {number}", encoding) for number, table in enumerate(parser.tables, 1))


def xml_grids(name: str, text: str, encoding: str) -> Iterator[Grid]:
    """Excel's XML of 2003, or a database's dump with an element for each row."""
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise GlycastError("sheet_error.damaged", name=name) from error
    sheets = {each.get(f"{_SPREADSHEET}Name", ""): each for each in root.iter(f"{_SPREADSHEET}Worksheet")}
    kind = next((kind for space, kind in _OTHER_XML.items() if root.tag.startswith(space)), "")
    tables = {title: _worksheet(name, sheet) for title, sheet in sheets.items()} or _records(root)
    if kind or not tables:
        raise GlycastError("sheet_error.other_format", name=name, format=Message(f"format.{kind or 'xml'}"))
    return (table.grid(title, encoding) for title, table in tables.items())


def _worksheet(name: str, sheet: ElementTree.Element) -> _Spans:
    table = _Spans()
    for row in sheet.iter(f"{_SPREADSHEET}Row"):
        number = max(_count(row.get(f"{_SPREADSHEET}Index")), len(table.rows) + 1)
        check_size(name, number, 0)
        table.rows += [[] for _ in range(number - len(table.rows))]
        for cell in row.findall(f"{_SPREADSHEET}Cell"):
            index, across, down = (
                _count(cell.get(_SPREADSHEET + each)) for each in ("Index", "MergeAcross", "MergeDown")
            )
            data = cell.find(f"{_SPREADSHEET}Data")
            text = cell.get(f"{_SPREADSHEET}Formula", "") if data is None else "".join(data.itertext())
            table.add(text.removesuffix("T00:00:00.000"), across + 1, down + 1, index - 1)
    return table


def _records(root: ElementTree.Element) -> dict[str, _Spans]:
    def plain(tag: str) -> str:
        return re.sub(r"_x([0-9A-F]{4})_", lambda code: chr(int(code[1], 16)), tag.rpartition("}")[2])

    flat = [each for each in root.iter() if len(each) + len(each.attrib) > 1 and not any(map(len, each))]
    tables = {}
    for tag in Counter(each.tag for each in flat if "XMLSchema}" not in each.tag):
        records = [
            {**each.attrib, **{child.tag: child.text or "" for child in each}}
            for each in flat
            if each.tag == tag
        ]
        fields = dict.fromkeys(name for record in records for name in record)
        rows = ([record.get(name, "") for name in fields] for record in records)
        tables[plain(tag)] = _Spans([list(map(plain, fields)), *rows])
    return tables
