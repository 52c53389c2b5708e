"""Which column is which. Headers are matched one by one, and then read in each other's company."""

import re
from collections.abc import Collection
from dataclasses import replace

from engine.sheets.headers import Meaning, meaning_of, vocabulary
from engine.sheets.mapping import ColumnMapping
from engine.sheets.read.table import SheetTable, without_count
from engine.sheets.recognise.lab_export import by_visit, is_lab_export
from engine.sheets.recognise.paired_columns import with_paired_columns
from engine.text.messages import message
from engine.variables.catalogue import CATALOGUE
from engine.variables.cells import Cells, Numbers
from engine.variables.words import folded, key

DIABETES_OR_OUTCOME = "diabetes"
"""What a column headed just "diabetes" is still called after recognition, if it could be a later outcome."""


def recognised(table: SheetTable, mapping: ColumnMapping, reserved: Collection[str]) -> SheetTable:
    """The table with a row for each visit, and a meaning for each column that has one."""
    present = set(map(key, table.columns))
    published = {
        key(header): explicit
        for each in vocabulary().tables
        if present >= set(map(key, each.beside))
        for header, explicit in each.headers.items()
    }

    def recognise(header: str) -> Meaning | None:
        new = mapping.header_for(header)
        if new == header:
            new = published.get(key(header), without_count(header))
        return None if header in reserved else meaning_of(new)

    table = replace(table, meanings={each: meaning for each in table.columns if (meaning := recognise(each))})
    table = _without_loose_matches(_with_result_dates(table))
    if is_lab_export(table, recognise):
        table = _without_loose_matches(by_visit(table, recognise))
    whole = table.columns
    table = with_paired_columns(table)
    parts = [header for header in table.columns if header not in whole and header in mapping.columns]
    table = table.meaning({header: recognise(header) for header in parts})
    return _with_bare_diabetes(_with_birth_years(table), reserved)


def _with_result_dates(table: SheetTable) -> SheetTable:
    """Several columns headed just "date", each on the same side of a result, date those results."""
    headers = ["", *table.columns, ""]
    dates = [header for header in table.headed("visit_date") if table.meanings[header].loose]

    def result_beside(header: str, step: int) -> str:
        beside = headers[headers.index(header) + step]
        if step < 0 and table.meanings.get(beside) == Meaning("unit"):
            return result_beside(beside, step)
        return beside if table.is_measurement(beside) else ""

    sides = [step for step in (-1, 1) if all(result_beside(header, step) for header in dates)]
    if len(dates) < 2 or len(sides) != 1:
        return table
    names = {header: f"{table.meanings[result_beside(header, sides[0])].name}_date" for header in dates}
    known = (*CATALOGUE, "glucose_date")
    return table.meaning(
        {
            header: replace(table.meanings[header], name=name, loose=False) if name in known else None
            for header, name in names.items()
        }
    )


def _without_loose_matches(table: SheetTable) -> SheetTable:
    """Drop a loose match beside a firm one, and every id, name or telephone but the first."""
    for header in table.headed("name"):
        texts = table.columns[header].sample()
        if table.meanings[header].loose and texts and all(re.search(r"\d", text) for text in texts):
            table = table.meaning({header: Meaning("patient_id")})
    firm = {meaning.name for meaning in table.meanings.values() if not meaning.loose}
    table = table.meaning(dict.fromkeys(each for each in table.headed(*firm) if table.meanings[each].loose))
    for name in ("patient_id", "name", "phone"):
        table = table.meaning(dict.fromkeys(table.headed(name)[1:]))
    return table


def _with_birth_years(table: SheetTable) -> SheetTable:
    for header in table.headed("birth_date"):
        texts = table.columns[header].sample()
        if texts and all(re.fullmatch(r"(19|20)\d\d", text) for text in texts):
            table = table.meaning({header: Meaning("birth_year")})
    return table


def _with_bare_diabetes(table: SheetTable, reserved: Collection[str]) -> SheetTable:
    """In a clinic's list, "diabetes" says who has it. In a study's table, it says who went on to get it."""
    others = {
        each: " ".join(re.split(r"[\W_]+", folded(each))) for each in table.columns if each not in reserved
    }
    for header in table.headed(DIABETES_OR_OUTCOME):
        lengths = (
            table.columns[each] for each, words in others.items() if re.search(vocabulary().follow_up, words)
        )
        if any(map(_measured_in_everyone, lengths)):
            table = table.meaning({header: None}).noting(message("sheet_note.outcome", header=header))
        elif not any(re.search(vocabulary().follow_up_hint, each) for each in others.values()):
            table = table.meaning({header: replace(table.meanings[header], name="known_diabetes")})
    return table


def _measured_in_everyone(cells: Cells) -> bool:
    """Follow-up is, unlike the time of an appointment or the years since a diagnosis."""
    positive = Numbers.read(CATALOGUE["age"], cells).numbers > 0
    return bool(cells.counts[positive].sum() > 0.9 * len(cells))
