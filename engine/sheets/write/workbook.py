"""A table as a formatted workbook with a legend.

XlsxWriter lays out everything but the rows. Given those too, it would either hold every cell in memory or
spool them, patients' names included, to the system's temporary folder. So they are streamed into its sheet.
"""

import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any

import xlsxwriter

from engine.arrays import Floats
from engine.sheets.write.table import (
    ExportTable,
    Kind,
    Values,
    amounts,
    probabilities,
    spell_numbers,
    spell_texts,
)
from engine.text.languages import say
from engine.text.messages import Message, message
from engine.variables.days import SPREADSHEET_EPOCH

_SHEET = "xl/worksheets/sheet1.xml"
_NUMBER_FORMATS: Mapping[Kind, str] = {
    "text": "@",
    "probability": "0.00000",
    "number": "General",
    "date": "yyyy-mm-dd",
}
_HEADER_STYLE = {"bold": True, "font_color": "#FFFFFF", "bg_color": "#0F5C63", "valign": "vcenter"}
_NARROWEST = 12
_FILTER_BUTTON = 4
_LONGEST_TEXT = 32_767
_BLANK = "<c/>"
# What XML cannot hold, and the text that Excel would mistake for its spelling of such a character.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_xlsx(table: ExportTable, path: Path) -> None:
    layout, styles = _layout(table)
    with (
        zipfile.ZipFile(layout) as laid_out,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as workbook,
    ):
        for name in laid_out.namelist():
            if name != _SHEET:
                workbook.writestr(name, laid_out.read(name))
        xml = laid_out.read(_SHEET)
        # Older readers do not know zip64, so it is kept for sheets that might pass 2 GB unpacked.
        with workbook.open(_SHEET, "w", force_zip64=table.size * len(table.headings) > 10_000_000) as sheet:
            sheet.write(xml[: xml.index(b"</row>")] + b"</row>")
            sheet.writelines(_rows(table, styles))
            sheet.write(xml[xml.index(b"</sheetData>") :])


def _layout(table: ExportTable) -> tuple[BytesIO, dict[Kind, int]]:
    """The workbook without its rows, and the number of the style for each kind of cell."""
    buffer = BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
        formats = {kind: workbook.add_format({"num_format": code}) for kind, code in _NUMBER_FORMATS.items()}
        header = workbook.add_format(_HEADER_STYLE)
        sheet = workbook.add_worksheet(table.title)
        sheet.set_row(0, 22)
        for position, heading in enumerate(table.headings):
            width = max(heading.width, len(heading.title) + _FILTER_BUTTON, _NARROWEST)
            sheet.set_column(position, position, width, formats[heading.kind])
            sheet.write_string(0, position, heading.title, header)
            for word, colour in heading.tints.items():
                tint = workbook.add_format({"bg_color": colour})
                rule = {"type": "cell", "criteria": "==", "value": f'"{word}"', "format": tint}
                sheet.conditional_format(1, position, max(table.size, 1), position, rule)
        if table.size:
            # This cell is dropped later. It makes the sheet declare its true extent, which readers rely on.
            sheet.write_blank(table.size, 0, None, formats["text"])
        sheet.autofilter(0, 0, table.size, len(table.headings) - 1)
        sheet.freeze_panes(1, 1)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        sheet.set_landscape()
        sheet.repeat_rows(0)
        _add_legend(workbook, table, header)
    return buffer, {kind: each.xf_index or 0 for kind, each in formats.items()}


def _add_legend(workbook: Any, table: ExportTable, header: Any) -> None:
    meanings = [(heading.title, heading.meaning) for heading in table.headings if heading.meaning]
    if not (meanings or table.about):
        return
    legend = workbook.add_worksheet(say(message("workbook.legend")))
    legend.hide_gridlines(2)
    legend.set_column(0, 0, 30, workbook.add_format({"bold": True, "valign": "top"}))
    legend.set_column(1, 1, 110, workbook.add_format({"text_wrap": True, "valign": "top"}))
    legend.fit_to_pages(1, 0)
    row = 0
    about, column, meaning = (say(Message(f"workbook.{key}")) for key in ("about", "column", "meaning"))
    for titles, lines in (((about, ""), table.about), ((column, meaning), meanings)):
        if lines:
            legend.write_row(row, 0, titles, header)
            for offset, (label, text) in enumerate(lines, start=1):
                legend.write_string(row + offset, 0, label)
                legend.write_string(row + offset, 1, text)
            row += len(lines) + 2


def _rows(table: ExportTable, styles: Mapping[Kind, int]) -> Iterator[bytes]:
    first = 2
    for part in table.parts:
        columns = [
            _cells(heading.kind, values, styles[heading.kind])
            for heading, values in zip(table.headings, part, strict=True)
        ]
        rows = map("".join, zip(*columns, strict=True))
        yield "".join(map('<row r="%d">%s</row>'.__mod__, enumerate(rows, first))).encode()
        first += len(part[0])


def _cells(kind: Kind, values: Values, style: int) -> list[str]:
    if kind == "text":
        return spell_texts(values, lambda text: _text(text, style))
    spell = {"probability": probabilities, "number": amounts, "date": _dates}[kind]
    cell = f'<c s="{style}"><v>%s</v></c>'
    return spell_numbers(values, lambda numbers: map(cell.__mod__, spell(numbers)), _BLANK)


def _text(text: str, style: int) -> str:
    if not text:
        return _BLANK
    held = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", escape(text[:_LONGEST_TEXT], quote=False))
    space = "" if text == text.strip() else ' xml:space="preserve"'
    return f'<c s="{style}" t="inlineStr"><is><t{space}>{held}</t></is></c>'


def _dates(days: Floats) -> Iterable[str]:
    return amounts(days - SPREADSHEET_EPOCH)
