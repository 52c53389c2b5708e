"""Diagnoses and medicines outside a column of their own: among a long table's tests, or in free text."""

import re
from dataclasses import replace
from datetime import date
from pathlib import PurePath

from engine.sheets.headers import Meaning, meaning_of
from engine.sheets.read.sheet_table import SheetTable
from engine.sheets.shape.entry_states import LIST_KINDS, with_entry_states
from engine.sheets.shape.lab_export import with_lab_comments
from engine.sheets.terms.findings import findings_in
from engine.variables.catalogue import CATALOGUE
from engine.variables.cells import Cells
from engine.variables.words import answer_in, folded, is_blank, is_no

_TELLING = frozenset((*CATALOGUE, "preventive", "treating", "uncertain"))
_A_TEST = re.compile(
    r"level|serum|plasma|urine|\btest|antibod|antigen|ratio|fasting|panel|score|a1c|assay|\bab\b|^(insulin|hiv)\w?$"
)


def with_entry_lists(table: SheetTable, today: date) -> SheetTable:
    table = with_lab_comments(table)
    for header in table.headed("clinical_notes"):
        table = _with_lists(table, header, table.columns[header])
    table = _with_coded_tests(table)
    names, values = table.headed("test_name", "test_code"), table.headed("test_value")
    subject = meaning_of(table.sheet or PurePath(table.name).stem)
    if subject and subject.is_list and not values:
        if table.headed("patient_id") and not table.headed("age", "birth_date", subject.name, "test_name"):
            names += table.headed("name")
        table = table.meaning({each: Meaning(subject.name, wording=each) for each in names})
    elif names and not names[0].endswith(": test"):
        table = _among_tests(table, (table.headed("test_name") or names)[0], values[:1])
    return with_entry_states(table, today)


def _with_coded_tests(table: SheetTable) -> SheetTable:
    """Beside a column of results, a column of clinical codes may name the tests as well as the diagnoses."""
    for header in table.headed("diagnoses") if table.headed("test_value") else ():
        cells, meaning = table.columns[header], table.meanings[header]
        tests = (meaning_of(text) for text in cells.distinct[:2000].tolist() if len(text) < 20)
        if any(each and each.variable and each.variable.kind == "number" for each in tests):
            if table.headed("test_name"):
                return table.meaning({header: replace(meaning, loose=True)})
            return table.with_column(f"{header}: test", cells, Meaning("test_code"))
    return table


def _with_lists(table: SheetTable, header: str, cells: Cells) -> SheetTable:
    """They are loose: what they name is a yes, and what they leave out is not a no."""
    for kind in LIST_KINDS:
        table = table.with_column(f"{header}: {kind}", cells, Meaning(kind, loose=True, wording=header))
    return table


def _among_tests(table: SheetTable, header: str, values: list[str]) -> SheetTable:
    """A diagnosis is listed like a test with no result, and a prescription with its quantity."""

    def entry(name: str, value: str) -> str:
        meaning = meaning_of(name)
        measured = meaning is not None and meaning.variable is not None and meaning.variable.kind == "number"
        if measured or _A_TEST.search(folded(name)):
            return ""
        unanswered = not value or (meaning is None and answer_in(value, CATALOGUE["stroke"]) == "yes")
        kinds = (
            LIST_KINDS
            if unanswered
            else ("medicines",)
            if re.search(r"\d ?(mg|unit|ml)", folded(name))
            else ()
        )
        return name if any(findings_in(name, kind) & _TELLING for kind in kinds) else ""

    def said(value: str) -> str:
        """Any number is as good as another here, which keeps the pairs few."""
        return "" if is_blank(value) and not is_no(value) else "0" if value[:1].isdigit() else value

    names = table.columns[header]
    results = table.columns[values[0]].rewritten(said) if values else Cells.blank(len(table))
    if (entries := names.joined(results, entry)).filled.any():
        table = _with_lists(table, header, entries)
        for each in values:
            table = table.with_column(each, table.columns[each].where(~entries.filled), table.meanings[each])
    habit = CATALOGUE["smoking"]
    smoking = names.joined(
        results,
        lambda name, value: (
            name
            if not value
            and "smok" in folded(name)
            and answer_in(name, habit) in habit.choices
            and not meaning_of(name)
            else ""
        ),
    )
    return (
        table.with_column(f"{header}: smoking", smoking, Meaning(habit.name))
        if smoking.filled.any()
        else table
    )
