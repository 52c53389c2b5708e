"""A sheet's rows as patients, with no records behind them."""

from dataclasses import replace
from datetime import date
from enum import Enum, auto

import numpy as np

from engine.arrays import Integers
from engine.assessment.rules.dates import first_known
from engine.assessment.rules.guidelines import Guideline
from engine.assessment.rules.history import History
from engine.timeline.choosing import Occasions
from engine.timeline.facts import NONE, Timeline
from engine.timeline.identity import People, people_of
from engine.timeline.known import Known, known_on, occasions_of
from engine.variables.cohort import Cohort, Fault
from engine.variables.days import day_number
from engine.variables.derived import as_entered


class View(Enum):
    BY_ROW = auto()
    """Each row, with what was known of its patient by then."""
    BY_PATIENT = auto()
    """One row for each patient, as of today, in the order in which they first appear."""
    WORKLIST = auto()
    """Each row again, but a patient's leading row has all that is known of them today."""


def judged(
    sheet: Cohort,
    view: View,
    guideline: Guideline,
    today: date,
    people: People | None = None,
    earlier: Timeline | None = None,
) -> Known:
    """`earlier` is what else is known of the sheet's `people`."""
    people = people or people_of(sheet, today)
    if people.contested.any() and "patient_id" in sheet.columns:
        sheet = sheet.with_columns([sheet.columns["patient_id"].faulted(people.contested, Fault.CONFLICT)])
    if view is not View.BY_PATIENT and people.count == len(sheet) and earlier is None:
        return Known(sheet, History.none(len(sheet)), {})
    entries = as_entered(sheet, today)
    timeline = Timeline.of(entries, people.patients)
    asked = occasions_of(entries, people.patients, np.arange(len(sheet)), today)
    rows: Integers = np.arange(len(sheet))
    if view is not View.BY_ROW:
        leading, now = leading_rows(entries, people.patients, today), day_number(today)
        asked.known_by[leading] = np.maximum(asked.known_by[leading], now + 1)
        if view is View.BY_PATIENT:
            rows, days = leading, np.full(len(leading), now)
            asked = Occasions(asked.patients[rows], days, days + 1, np.full(len(rows), NONE))
    timeline = earlier.joined(timeline) if earlier else timeline
    known = known_on(timeline, asked, guideline, today, dates_in_doubt="visit_date" in sheet.unsettled)
    # A variable that nobody answered keeps its column.
    blank = sheet.without(*known.cohort.columns).take(rows)
    blank = blank.with_columns(each.empty(each.variable, len(rows)) for each in blank.columns.values())
    cohort = blank.with_columns(known.cohort.columns.values())
    return replace(known, cohort=cohort.sourced_from(sheet, _rows_to_name(known, rows)))


def leading_rows(entries: Cohort, patients: Integers, today: date) -> Integers:
    """Each patient's row of the latest day or, of several, the last."""
    days = first_known(entries.values("visit_date"), entries.values("test_date"))
    order = np.lexsort((np.where(days <= day_number(today) + 1, days, -np.inf), patients))
    return order.compress(np.diff(patients[order], append=NONE) != 0)


def _rows_to_name(known: Known, rows: Integers) -> Integers:
    """A problem is told with its row in the file, which need not be the row that is judged."""
    for name, sources in known.sources.items():
        rows = np.where((known.cohort.columns[name].faults != Fault.NONE) & (sources != NONE), sources, rows)
    return rows
