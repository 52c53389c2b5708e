"""The stored patients as the programme sees them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from engine.assessment.assessment import Assessment, assess
from engine.programme.activities import Activity
from engine.programme.as_of import Hindsight
from engine.programme.measures import Period, ProgrammeReport, measured
from engine.programme.register import Register
from engine.progress import Progress, unwatched
from engine.records.patients.assessor import Assessor
from engine.records.patients.follow_up import activities_among
from engine.records.patients.identifiers import owners_of
from engine.records.patients.packing import Terms
from engine.records.patients.stored import Visits
from engine.records.patients.visits import PatientRecord
from engine.records.records import Records

_AT_ONCE = 2_000
"""The report reads every visit, of this many patients at a time, so that memory stays level."""


@dataclass(frozen=True)
class StoredRegister:
    register: Register
    rows: Mapping[str, int]
    """By the patient's key."""
    counter: int = -1
    """How far the activities have been read."""

    @classmethod
    def read(cls, records: Records, assessor: Assessor, progress: Progress = unwatched) -> Self:
        stored = records.worklist(assessor.guideline, assessor.today)
        progress()
        assessment = assess(stored.cohort, assessor.clinic, assessor.models, assessor.today, stored.history)
        progress()
        rows = {key: row for row, key in enumerate(stored.keys)}
        return cls(Register(assessment, stored.timeline), rows).caught_up(records)

    def caught_up(self, records: Records) -> Self:
        """With whatever has been logged since. Nothing else is read again."""
        counter, activities = records.activities(self.counter)
        if not activities:
            return self
        added = _by_row(activities, self.rows)
        return replace(self, register=self.register.with_activities(added), counter=counter)


def register_of_sheet(records: Records | None, assessment: Assessment) -> Register:
    """A sheet's rows, with what was logged for those who are stored: it must not revive the dead."""
    register = Register(assessment)
    activities = records.activities().activities if records else []
    if not (records and activities):
        return register
    ids = assessment.cohort.text("patient_id").tolist()
    with records.store.database.reading() as sql:
        keys = {each: patient.key for each, (_, patient) in owners_of(sql, set(ids)).items()}
    places = {key: place for place, key in enumerate(keys.values())}
    theirs = _by_row(activities, places)
    found = ((row, theirs.get(places[keys[each]])) for row, each in enumerate(ids) if each in keys)
    return register.with_activities({row: each for row, each in found if each})


def register_of_patient(record: PatientRecord, assessor: Assessor) -> Register:
    assessment = assessor.assess(record.known_today(assessor.guideline, assessor.today))
    return Register(assessment, record.timeline).with_activities({0: record.activities})


def hindsight_of(visits: Visits, assessor: Assessor) -> Hindsight:
    activities = {row: activities_among(each for _, each in theirs) for row, theirs in visits.events.items()}
    return Hindsight(visits.timeline(), activities, assessor.clinic, assessor.models, assessor.today)


def programme_report(
    records: Records, assessor: Assessor, period: Period, progress: Progress = unwatched
) -> ProgrammeReport:
    stored = records.worklist(assessor.guideline, assessor.today)
    keys, ids, parts = stored.keys, np.array(stored.cohort.text("patient_id")), []
    del stored
    for start in range(0, len(keys), _AT_ONCE):
        progress(start / len(keys))
        with records.store.database.reading() as sql:
            visits = Visits.read(sql, Terms.read(sql), keys[start : start + _AT_ONCE])
        parts.append(measured(hindsight_of(visits, assessor), ids[start : start + _AT_ONCE], period))
    return ProgrammeReport.joined(parts, period)


def _by_row(activities: Iterable[tuple[str, Activity]], rows: Mapping[str, int]) -> dict[int, list[Activity]]:
    found: dict[int, list[Activity]] = {}
    for key, activity in activities:
        if key in rows:
            found.setdefault(rows[key], []).append(activity)
    return found
