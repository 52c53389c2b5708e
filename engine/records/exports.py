"""The tables that leave the records: one patient's data, the audit log, and rows that an import left out."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.records.patients.matching import Conflict
from engine.records.patients.visits import PatientRecord, SavedAssessment
from engine.records.vault.audit import Event
from engine.records.vault.store import local_time
from engine.sheets.write.table import ColumnHeading, ExportTable
from engine.text.languages import say
from engine.text.messages import Message, message
from engine.variables.cohort import Cohort
from engine.variables.entries import visit_of

_TIME = "%Y-%m-%d %H:%M:%S %z"


def patient_table(record: PatientRecord) -> ExportTable:
    """Every version of every visit, as entered and with its result, and every follow-up."""
    visits = [_result(each) | _entries(record.versions, row) for row, each in enumerate(record.assessments)]
    follow_ups = [
        {
            "record": say(message("records_export.follow_up")),
            "saved_at": f"{local_time(closing.at):{_TIME}}",
            "saved_by": closing.who,
            "patient_id": record.patient_id,
            "follow_up": closing.outcome.value,
        }
        for closing in record.closings
    ]
    return _table(message("records_export.patient"), [*visits, *follow_ups])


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


def _result(saved: SavedAssessment) -> dict[str, str]:
    found = {
        "record": say(message("records_export.corrected" if saved.replaced else "records_export.visit")),
        "saved_at": f"{saved.at:{_TIME}}",
        "saved_by": saved.who,
        "visit_date": str(saved.day or ""),
        "status": str(saved.status or ""),
    }
    if saved.risk is None:
        return found
    figures = f"{saved.risk:.5f}"
    if saved.range:
        figures = say(message("records_export.range", low=saved.range[0], high=saved.range[1]))
    return found | {f"risk_{saved.horizon}y": figures, "model": saved.model}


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
