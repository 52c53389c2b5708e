"""Which column is which. Headers are matched one by one, and then read in each other's company."""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import date

from engine.sheets.headers import Meaning, meaning_of, vocabulary, within_group
from engine.sheets.mapping import ColumnMapping
from engine.sheets.read.sheet_table import SheetTable, without_count
from engine.sheets.shape.continued_rows import with_continued_rows
from engine.sheets.shape.entry_lists import with_entry_lists
from engine.sheets.shape.lab_export import by_visit, is_lab_export
from engine.sheets.shape.paired_columns import with_paired_columns
from engine.sheets.shape.repeated_columns import with_repeats
from engine.text.messages import message
from engine.variables.catalogue import CATALOGUE
from engine.variables.cells import Cells, Numbers
from engine.variables.dates import western_year
from engine.variables.words import folded, key

_PATH = re.compile(r"(\w+(?:[/.]\w+)*)[/.]([^\W\d]\w+)")

DIABETES_OR_OUTCOME = "diabetes"
"""What a column headed just "diabetes" is still called after recognition, if it could be a later outcome."""


def recognised(
    table: SheetTable, mapping: ColumnMapping, reserved: Collection[str], today: date
) -> SheetTable:
    """The table with a row for each visit, and a meaning for each column that has one."""
    present = set(map(key, table.columns))
    published = {
        key(header): explicit
        for each in vocabulary().tables
        if present >= set(map(key, each.beside))
        for header, explicit in each.headers.items()
    }
    # A form's export heads its columns "section/question". One such header alone is a ratio.
    paths = [header for header in table.columns if _PATH.fullmatch(header)]

    def recognise(header: str) -> Meaning | None:
        new = mapping.header_for(header)
        if new == header:
            new = published.get(key(header), without_count(header))
        if header in reserved:
            return None
        path = _PATH.fullmatch(new) if len(paths) >= 3 else None
        return meaning_of(new) or (within_group(re.sub("[/.]", " ", path[1]), path[2]) if path else None)

    table = replace(table, meanings={each: meaning for each in table.columns if (meaning := recognise(each))})
    as_read = table.columns
    table = _without_loose_matches(_with_result_dates(table))
    # A study's later results are its outcomes, and a row for each would count its patients twice.
    if not is_study(table, reserved):
        table = with_repeats(with_continued_rows(table), recognise, reserved, today)
    table = with_entry_lists(table, today)
    if not table.headed("diagnoses"):
        # With no diagnosis beside it, "Date of diagnosis" may well be that of diabetes.
        table = table.meaning(dict.fromkeys(table.headed("diagnoses_date")))
    if is_lab_export(table, recognise):
        table = _without_loose_matches(by_visit(table, recognise))
    table = with_paired_columns(table)
    parts = [header for header in table.columns if header not in as_read and header in mapping.columns]
    table = table.meaning({header: recognise(header) for header in parts})
    return _with_bare_diabetes(_with_birth_years(table), reserved)


def is_study(table: SheetTable, reserved: Collection[str]) -> bool:
    """Whether the table follows its patients to an outcome."""
    return bool(reserved) or _has_follow_up(table, reserved)


def id_column(table: SheetTable) -> str | None:
    """The first, unless that only numbers the table's own rows."""
    headers = table.headed("patient_id")
    firm = [header for header in headers if not table.meanings[header].loose]
    named = [header for header in firm if re.search("pat|person|subject|mrn", key(header))]
    return next(iter(named if named and key(firm[0]) == "id" else firm or headers), None)


def _with_result_dates(table: SheetTable) -> SheetTable:
    """Several columns headed just "date", each on the same side of a result, date those results."""
    headers = ["", *table.columns, ""]
    dates = [header for header in table.headed("visit_date") if table.meanings[header].loose]

    def result_beside(header: str, step: int) -> str:
        beside = headers[headers.index(header) + step]
        if step < 0 and table.meanings.get(beside) == Meaning("unit"):
            return result_beside(beside, step)
        return beside if beside in table.meanings and table.meanings[beside].can_be_dated else ""

    sides = [step for step in (-1, 1) if all(result_beside(header, step) for header in dates)]
    if len(dates) < 2 or len(sides) != 1:
        return table
    names = {header: f"{table.meanings[result_beside(header, sides[0])].name}_date" for header in dates}
    return table.meaning(
        {header: replace(table.meanings[header], name=name, loose=False) for header, name in names.items()}
    )


def _without_loose_matches(table: SheetTable) -> SheetTable:
    """Drop a loose match beside a firm one, and every id, name or other text but one."""
    for header in table.headed("name"):
        texts = table.columns[header].sample()
        if table.meanings[header].loose and texts and all(re.search(r"\d", text) for text in texts):
            table = table.meaning({header: Meaning("patient_id")})
    firm = {meaning.name for meaning in table.meanings.values() if not meaning.loose}
    table = table.meaning(
        dict.fromkeys(
            each
            for each in table.headed(*firm)
            if table.meanings[each].loose and not table.meanings[each].is_list
        )
    )
    table = table.meaning(
        dict.fromkeys(each for each in table.headed("patient_id") if each != id_column(table))
    )
    for name in (name for name, each in CATALOGUE.items() if each.kind == "text"):
        table = table.meaning(dict.fromkeys(table.headed(name)[1:]))
    return table


def _with_birth_years(table: SheetTable) -> SheetTable:
    for header in table.headed("birth_date"):
        texts = table.columns[header].sample()
        if texts and all(re.fullmatch(r"(19|20|24|25)\d\d", text) for text in texts):
            table = table.meaning({header: Meaning("birth_year")})
    for header in table.headed("birth_year"):
        years = table.columns[header].rewritten(
            lambda text: str(western_year(int(text))) if re.fullmatch(r"\d{4}", text) else text
        )
        table = table.with_column(header, years, table.meanings[header])
    return table


def _with_bare_diabetes(table: SheetTable, reserved: Collection[str]) -> SheetTable:
    """In a clinic's list, "diabetes" says who has it. In a study's table, it says who went on to get it."""
    for header in table.headed(DIABETES_OR_OUTCOME):
        if _has_follow_up(table, reserved):
            table = table.meaning({header: None}).noting(message("sheet_note.outcome", header=header))
        elif not _headed_like(table, vocabulary().follow_up_hint, reserved):
            table = table.meaning({header: replace(table.meanings[header], name="known_diabetes")})
    return table


def _headed_like(table: SheetTable, pattern: str, reserved: Collection[str]) -> list[str]:
    headers = (header for header in table.columns if header not in reserved)
    return [each for each in headers if re.search(pattern, " ".join(re.split(r"[\W_]+", folded(each))))]


def _has_follow_up(table: SheetTable, reserved: Collection[str]) -> bool:
    lengths = _headed_like(table, vocabulary().follow_up, reserved)
    return any(_measured_in_everyone(table.columns[header]) for header in lengths)


def _measured_in_everyone(cells: Cells) -> bool:
    """Follow-up is, unlike the time of an appointment or the years since a diagnosis."""
    positive = Numbers.read(CATALOGUE["age"], cells).numbers > 0
    return bool(cells.counts[positive].sum() > 0.9 * len(cells))
