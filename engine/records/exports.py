"""The tables that leave the records: one patient's data, the audit log, and rows that an import left out."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime

import numpy as np

from engine.assessment.answers import within_words
from engine.assessment.rules.guideline_files import guideline_named
from engine.clinic import Clinic
from engine.programme.activities import ActivityKind, in_force
from engine.programme.letters import language_named
from engine.programme.results import as_read
from engine.records.patients.matching import Conflict
from engine.records.patients.visits import PatientRecord, SavedAssessment
from engine.records.vault.audit import Event
from engine.records.vault.store import local_time
from engine.sheets.write.table import ColumnHeading, ExportTable
from engine.text.languages import say
from engine.text.messages import Amount, Chance, Day, Message, Value, message, verbatim
from engine.variables.cohort import Cohort, Column
from engine.variables.days import day_of
from engine.variables.entries import visit_of
from engine.variables.wording import Wording, label_of, value_of

_TIME = "%Y-%m-%d %H:%M:%S %z"


def patient_table(record: PatientRecord, clinic: Clinic) -> ExportTable:
    """For the patient to read: a line for each entry of every version of every visit, and each follow-up."""
    spoken = record.timeline.facts.get("language")
    language = language_named(spoken.column.said(len(spoken) - 1)) if spoken else None
    words = Wording(language or clinic.report_language, clinic.units)
    lines: list[tuple[date | None, Value, Value, Value, str, datetime]] = []
    for row, saved in enumerate(record.assessments):
        kind = Message("own_data.corrected" if saved.replaced else "own_data.visit")
        columns = (each for each in record.versions.columns.values() if each.entered[row])
        items = [
            *((label_of(each.variable), _value(each.take([row]), clinic)) for each in columns),
            *_findings(saved),
        ]
        lines += [(saved.day, kind, *item, saved.who, saved.at) for item in items]
    standing = in_force(record.activities)
    for each in (each for each in record.activities if each.kind is not ActivityKind.VOID):
        kind = Message("own_data.follow_up" if each in standing else "own_data.taken_back")
        lines.append((day_of(each.day), kind, each.words, each.text, each.who, local_time(each.at)))
    headings = [
        words(Message(f"own_data.{name}")) for name in ("day", "record", "item", "value", "who", "at")
    ]
    rows = [
        dict(
            zip(
                headings,
                map(words, (Day(day) if day else "", kind, item, value, who, f"{at:%Y-%m-%d %H:%M}")),
                strict=True,
            )
        )
        for day, kind, item, value, who, at in lines
    ]
    return _table(verbatim(words(Message("own_data.title"))), rows)


def audit_table(events: Sequence[Event]) -> ExportTable:
    rows = [(f"{event.at:{_TIME}}", event.who, event.action, event.subject) for event in events]
    headings = ("when", "who", "action", "subject")
    return _table(
        message("records_export.audit"), [dict(zip(headings, row, strict=True)) for row in rows], headings
    )


def conflict_table(sheet: Cohort, conflicts: Sequence[Conflict]) -> ExportTable:
    """It can be imported again once the ids are put right."""
    rows = [
        {"id_belongs_to": say(each.known.identity.words)} | _entries(sheet, row)
        for each in conflicts
        for row in each.rows
    ]
    return _table(message("records_export.conflicts"), rows)


def _value(column: Column, clinic: Clinic) -> Value:
    variable, held = column.variable, float(column.values[0])
    typed = visit_of(Cohort(1, {variable.name: column}), 0).get(variable.name)
    as_entered = f"{typed.text} {typed.unit}".strip() if typed else ""
    if variable.kind == "text" or np.isnan(held):
        return as_entered
    if variable.kind == "date":
        return Day(day_of(held))
    if variable.answers:
        return value_of(variable, held)
    unit = variable.unit(clinic.units.get(variable.name))
    if unit == variable.units[column.units[0]]:
        return as_entered
    shown = float(as_read(column, unit.symbol, guideline_named(clinic.guideline))[0])
    return message("own_data.entered_as", value=Amount(variable.name, shown), typed=as_entered)


def _findings(saved: SavedAssessment) -> Iterator[tuple[Message, Value]]:
    if saved.status:
        yield Message("own_data.status"), saved.status.words
    if saved.risk is not None:
        chance = message("in_100", count=Chance(*(saved.range or (saved.risk,))))
        yield message("report.chance", within=within_words(saved.horizon)), chance
        yield Message("own_data.model"), saved.model


def _entries(cohort: Cohort, row: int) -> dict[str, str]:
    return {
        f"{name} ({entry.unit})" if entry.unit else name: entry.text
        for name, entry in visit_of(cohort, row).items()
    }


def _table(title: Message, rows: Sequence[Mapping[str, str]], first: Sequence[str] = ()) -> ExportTable:
    names = dict.fromkeys([*first, *(name for row in rows for name in row)])
    columns = [np.array([row.get(name, "") for row in rows], dtype=object) for name in names]
    widths = (min(max(map(len, column), default=0) + 2, 60) for column in columns)
    headings = [ColumnHeading(name, width=width) for name, width in zip(names, widths, strict=True)]
    return ExportTable(say(title), headings, len(rows), [columns])
