"""What stands beside a diagnosis or a medicine may say that it is a relative's, an allergy, or over."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np

from engine.arrays import Flags, Floats
from engine.sheets.headers import IGNORE, Meaning, qualifies
from engine.sheets.read.sheet_table import SheetTable
from engine.sheets.terms.findings import findings_in, items_in
from engine.sheets.terms.terminology import terminology
from engine.text.messages import message
from engine.variables.catalogue import CATALOGUE
from engine.variables.cells import Cells, Dates
from engine.variables.days import day_number
from engine.variables.words import answer_in, folded, is_blank, is_no, is_withdrawn

_SETTLING = re.compile(
    r"resolved|inactive|past|stopped|discontinued|completed|ended|suspected|provisional|unconfirmed|ruled out"
)
LIST_KINDS = ("diagnoses", "medicines")
_RENEWED_WITHIN = 90
"""In days. A prescription that has run out may be renewed for as long again as it ran, up to this."""
_FEW_KINDS = 30
_WHOSE = ("patient_id", "national_id", "name", "first_name", "last_name")


def with_entry_states(table: SheetTable, today: date) -> SheetTable:
    return _with_ends(_with_states(_without_allergies(_with_relatives(table))), today)


def _lists_people(table: SheetTable) -> bool:
    return bool(table.headed("age", "birth_date"))


def _beside(table: SheetTable, kind: str) -> list[str]:
    return [each for each in table.columns if each not in table.meanings and qualifies(kind, each)]


def _rows(cells: Cells, holds: Callable[[str], bool]) -> Flags:
    rows: Flags = np.array([holds(text) for text in cells.distinct.tolist()], dtype=bool)[cells.codes]
    return rows


def _of_kind(table: SheetTable, kind: str) -> Flags:
    """The entries that a column such as "Type" or "Category" puts under this kind."""
    rows = np.zeros(len(table), dtype=bool)
    for header, cells in table.columns.items():
        is_kind = re.search("type|categ|kind|section|class|status|tipo|kategor", folded(header))
        is_free = header not in table.meanings or header in table.headed("contact_status")
        if is_free and len(cells.distinct) < _FEW_KINDS and (is_kind or not _lists_people(table)):
            rows |= _rows(cells, lambda text: qualifies(kind, text))
    return rows


def _only_whose(table: SheetTable, *kept: str) -> SheetTable:
    needed = {*table.headed(*_WHOSE), *kept}
    return table.meaning({each: Meaning(IGNORE) for each in table.columns if each not in needed})


def _changed(table: SheetTable, header: str, rows: Flags, change: Callable[[str], str]) -> SheetTable:
    marks = Cells.of(["", "x"]).take(rows.astype(np.int32))
    cells = table.columns[header].joined(marks, lambda text, mark: change(text) if mark and text else text)
    return table.with_column(header, cells, table.meanings[header])


def _with_relatives(table: SheetTable) -> SheetTable:
    relatives, titled = _beside(table, "relative")[:1], qualifies("family", table.subject)
    if _lists_people(table) and not (titled and relatives):
        relatives, titled = [], False  # There, a relative is the next of kin.
    if (
        relatives
        and not titled
        and "relation" in folded(relatives[0])
        and _are_dependants(table.columns[relatives[0]])
    ):
        relatives = []
    lists = table.headed("diagnoses")
    if not lists and not titled:
        return table
    who = table.columns[relatives[0]] if relatives else Cells.blank(len(table))
    theirs = (_rows(who, _is_relative) | titled | _of_kind(table, "family")) & ~_rows(
        who, lambda text: qualifies("oneself", text)
    )
    if not theirs.any():
        return table
    close, added = theirs & ~_rows(who, _is_distant), []
    for header in lists:
        told = table.columns[header].where(close).rewritten(_yes_if_diabetes)
        added.append(f"{header}: family history")
        table = table.with_column(added[-1], told, Meaning("family_history", repeat=1))
        table = table.noting(message("sheet_note.of_relatives", header=header))
    for header in table.headed(*LIST_KINDS):
        table = _changed(table, header, theirs, lambda _: "")
    if titled and theirs.all():
        for header in table.headed("diabetes", "known_diabetes"):
            told = table.columns[header].where(close)
            table = table.with_column(header, told, Meaning("family_history", repeat=1))
        unread = (each for each in table.columns if each not in table.meanings and not lists)
        return _only_whose(table, *table.headed("family_history"), *unread)
    return table.meaning(dict.fromkeys(relatives, Meaning(IGNORE)))


def _are_dependants(cells: Cells) -> bool:
    """In an insurer's table, the patient is the spouse or the child of the member."""
    others = _rows(cells, _is_relative)
    return bool((others & _rows(cells, _is_distant)).sum() * 2 > others.sum())


def _is_relative(text: str) -> bool:
    """Not "primary" or "secondary", as a diagnosis may be related to a visit."""
    named = answer_in(text, CATALOGUE["family_history"]) and not (is_blank(text) or is_no(text))
    return (
        bool(named and len(text) > 2)
        or _is_distant(text)
        or terminology("diagnoses").says("family", folded(text))
    )


def _is_distant(text: str) -> bool:
    said = folded(text)
    return terminology("diagnoses").says("distant", said) or said in ("son", "daughter", "child")


def _yes_if_diabetes(text: str) -> str:
    return "yes" if findings_in(text) & {"known_diabetes", "family_history"} else ""


def _without_allergies(table: SheetTable) -> SheetTable:
    if qualifies("allergy", table.subject) and not _lists_people(table):
        # A diagnosis that is listed among the allergies is still the patient's.
        own = (each for each in table.headed("diagnoses") if not table.meanings[each].loose)
        return _only_whose(table, *own).noting(message("sheet_note.allergies"))
    lists = table.headed("medicines")
    if lists and (allergic := _of_kind(table, "allergy")).any():
        for header in table.headed(*LIST_KINDS):
            table = _changed(table, header, allergic, _unless_diagnosis)
        table = table.noting(message("sheet_note.allergies"))
    for beside in _beside(table, "reaction") if not _lists_people(table) else ():
        # It may be an allergy, or a side effect of a medicine that is still taken.
        reacted = _rows(table.columns[beside], lambda text: not (is_blank(text) or is_no(text)))
        for header in lists:
            table = _changed(table, header, reacted, lambda text: f"{text} (reaction?)")
    return table


def _unless_diagnosis(text: str) -> str:
    return text if "known_diabetes" in findings_in(text) else ""


def _with_ends(table: SheetTable, today: date) -> SheetTable:
    """Among the patients or their visits, an "end date" is that of a registration or a visit."""
    if not table.headed(*LIST_KINDS) or qualifies("visits", table.subject):
        return table
    ends = _beside(table, "stopped") + ([] if _lists_people(table) else _beside(table, "ended"))
    for end in ends[:1]:
        last = _days(table.columns[end], today).max(axis=0)
        for header in table.headed(*LIST_KINDS):
            kind = table.meanings[header].name
            starts = table.headed(f"{kind}_date", "visit_date")
            length = last - (_days(table.columns[starts[0]], today).min(axis=0) if starts else np.nan)
            grace = np.fmin(np.abs(length), _RENEWED_WITHIN) if kind == "medicines" else 0
            over = (last + grace < day_number(today)) & ((length != 0) | (kind == "medicines"))
            table = _changed(table, header, over, partial(_stopped, kind))
        table = table.meaning({end: Meaning(IGNORE)}).noting(message("sheet_note.ended", header=end))
    return table


def _days(cells: Cells, today: date) -> Floats:
    """Each row's day in either order of day and month."""
    dates = Dates.read(CATALOGUE["visit_date"], cells, today)
    both = dates.day_first, dates.month_first
    days: Floats = np.array([np.fmin(*both), np.fmax(*both)])[:, cells.codes]
    return days


def _stopped(kind: str, text: str) -> str:
    return "; ".join(
        f"{item.removesuffix(' (stopped)')} (stopped)" for item in items_in(text, terminology(kind))
    )


def _with_states(table: SheetTable) -> SheetTable:
    """In a table of problems or prescriptions, "status" is the entry's, and not the patient's."""
    lists = [header for header in table.headed(*LIST_KINDS) if not table.meanings[header].loose]
    for header in table.headed("contact_status", "result_status") if lists else ():
        states = table.columns[header]
        of_entries = any(
            re.search("resolved|stopped|discontinued|ruled out", folded(text)) for text in states.sample()
        )
        bare = table.meanings[header].loose or table.meanings[header].name == "result_status"
        if bare and not table.headed("test_value") and (of_entries or not table.headed("age", "birth_date")):
            columns = {each: table.columns[each].joined(states, _in_state) for each in lists}
            table = replace(table, columns={**table.columns, **columns}).meaning({header: Meaning("ignore")})
            table = table.noting(message("sheet_note.merged", gone=header, kept=lists[0]))
    return table


def _in_state(entry: str, state: str) -> str:
    if is_withdrawn(state) or folded(state) in ("refuted", "ruled out"):
        return ""
    if not entry or not _SETTLING.search(folded(state)):
        return entry
    doubtful = re.search("suspected|provisional|unconfirmed", folded(state))
    return f"{entry.replace(',', ' ')} ({'suspected' if doubtful else 'stopped'})"
