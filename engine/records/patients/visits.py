"""One patient's visits: saving and correcting them, and reading them back."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Self

import msgspec
import numpy as np

from engine.assessment.answers import with_explanations
from engine.assessment.codes import Status
from engine.assessment.patient import PatientAssessment
from engine.errors import GlycastError
from engine.models.links import Question
from engine.records.patients.adding import VisitOrigin, add_visits
from engine.records.patients.assessor import Assessor, Basis
from engine.records.patients.identity import (
    AnotherPatient,
    NameAndBirth,
    identities_of,
    made_id,
    stored_identities,
)
from engine.records.patients.packing import Packed, Terms
from engine.records.patients.recall import LASTING, STORED, Recalled
from engine.records.patients.timeline import Closing, VisitRows, visit_days
from engine.records.vault.database import Sql
from engine.records.vault.store import local_time
from engine.variables.cohort import Cohort, Fault
from engine.variables.days import day_of
from engine.variables.entries import cohort_of, visit_of
from engine.variables.visit import Entry, Visit

_AFTER_ALL = np.iinfo(np.int64).max
_DOUBTS = (Fault.CONFLICT, Fault.SHIFTED, Fault.OTHER_UNIT)
"""Faults that the entry alone does not show, so that in a new form it would pass for sound."""


@dataclass(frozen=True)
class SavedAssessment:
    """One version of a visit, with what was found when it was saved."""

    number: int
    visit: int
    """The number that all versions of the visit share."""
    day: date
    replaced: bool
    imported: bool
    at: datetime
    who: str
    status: Status
    risk: float | None
    range: tuple[float, float] | None
    basis: Basis

    @property
    def model(self) -> str:
        return f"{self.basis.model_name} {self.basis.versions[Question.FUTURE]}"


@dataclass(frozen=True)
class PatientRecord:
    patient_id: str
    identity: NameAndBirth
    timeline: VisitRows
    assessments: Sequence[SavedAssessment]
    """The oldest first, corrected versions included."""
    versions: Cohort
    """The entries of each of `assessments`."""

    @classmethod
    def read(cls, sql: Sql, patient_id: str) -> Self | None:
        identity = stored_identities(sql, {patient_id}).get(patient_id)
        if identity is None:
            return None
        rows = sql.execute(
            "SELECT readings, texts, visits.number, coalesce(original, visits.number) AS visit, day, "
            "replaced, report IS NULL, at, who, status, risk, risk_low, risk_high, bases.basis "
            "FROM visits JOIN bases ON bases.number = visits.basis WHERE patient_id = ? "
            "ORDER BY day, visit, visits.number",
            (patient_id,),
        ).fetchall()
        assessments = [
            SavedAssessment(
                number,
                visit,
                day_of(day),
                bool(replaced),
                bool(imported),
                local_time(at),
                who,
                Status(status),
                risk,
                None if low is None else (low, high),
                msgspec.json.decode(basis, type=Basis),
            )
            for _, _, number, visit, day, replaced, imported, at, who, status, risk, low, high, basis in rows
        ]
        terms = Terms(sql)
        versions = terms.unpack(Packed([row[0] for row in rows], [row[1] for row in rows]))
        return cls(patient_id, identity, VisitRows.read(sql, terms, {patient_id}), assessments, versions)

    @property
    def closings(self) -> Sequence[Closing]:
        return self.timeline.closings.get(self.patient_id, ())

    @cached_property
    def as_assessed(self) -> Recalled:
        return Recalled.of(self.timeline)

    @property
    def latest(self) -> int:
        return int(self.timeline.numbers[-1])

    def is_of(self, patient: PatientAssessment) -> bool:
        """False for someone who merely has the same id. A name that they once had will do."""
        given = NameAndBirth(patient.name, patient.birth_date)
        named = [each for each in identities_of(self.versions) if each.name or each.birth_date]
        return any(not each.contradicts(given) for each in (self.identity, *named))

    def day(self, number: int) -> date:
        return day_of(self.timeline.days[self._row(number)])

    def visit(self, number: int) -> Visit:
        """A visit for the form: its own entries, under the patient's name and the visit's day."""
        return self._visit_at(self._row(number))

    def entries(self, number: int) -> Cohort:
        """The same visit as a cohort of one, with the faults that it was stored with."""
        return self.timeline.entries.take([self._row(number)])

    def number_of(self, visit: Visit) -> int | None:
        """The stored visit that has exactly these entries, if any."""
        for row in reversed(range(len(self.timeline))):
            if visit in (visit_of(self.timeline.entries, row), self._visit_at(row)):
                return int(self.timeline.numbers[row])
        return None

    def next_visit(self, today: date) -> Visit:
        """A new visit's form: the answers that last and are not in doubt, and no measurements."""
        last = self.as_assessed.cohort.take([-1])
        doubted = (name for name, column in last.columns.items() if column.faults[0] in _DOUBTS)
        known = visit_of(last.without(*doubted), 0)
        return {name: known[name] for name in known if name in LASTING} | {"visit_date": Entry(str(today))}

    def recalled(self, entries: Cohort, today: date, corrects: int | None = None) -> Recalled:
        """One unsaved visit, seen in the light of those before it."""
        others = self.timeline.take(self.timeline.numbers != corrects)
        number = np.array([_AFTER_ALL if corrects is None else corrects])
        timeline, rows = others.joined(entries, visit_days(entries, today), number)
        found = Recalled.of(timeline).take(rows)
        return Recalled(entries, found.earlier, found.past)

    def _visit_at(self, row: int) -> Visit:
        earlier = visit_of(self.as_assessed.earlier, row)
        heading = {name: earlier[name] for name in ("name", "birth_date", "visit_date") if name in earlier}
        return heading | dict(visit_of(self.timeline.entries, row))

    def _row(self, number: int) -> int:
        return list(self.timeline.numbers).index(number)


@dataclass(frozen=True)
class Saved:
    number: int
    visit: Visit
    """With the id and the date that it was given, if it had none."""

    @property
    def patient_id(self) -> str:
        return self.visit["patient_id"].text


def save_visit(
    sql: Sql, visit: Visit, assessor: Assessor, origin: VisitOrigin, *, same_person: bool = False
) -> Saved:
    """A correction takes the visit's place, and the version before it is kept."""
    visit = {
        name: Entry(entry.text.strip(), entry.unit) for name, entry in visit.items() if entry.text.strip()
    }
    given = {"patient_id": made_id(secrets.token_bytes()), "visit_date": str(assessor.today)}
    visit = {name: Entry(text) for name, text in given.items()} | visit
    terms = Terms(sql)
    entries = cohort_of([visit], [*terms.own_variables.values(), *assessor.models.extra_variables])
    patient_id = str(entries.text("patient_id")[0])
    if not patient_id:
        raise GlycastError("records.not_an_id", id=visit["patient_id"].text)
    stored = stored_identities(sql, {patient_id}).get(patient_id)
    if stored and not same_person and stored.contradicts(identities_of(entries)[0]):
        raise AnotherPatient(patient_id, stored)
    if origin.corrects is not None:
        replaced = sql.execute(
            "UPDATE visits SET replaced = 1 "
            "WHERE patient_id = ? AND coalesce(original, number) = ? AND NOT replaced",
            (patient_id, origin.corrects),
        )
        if not replaced.rowcount:
            raise GlycastError("records.corrected_visit_gone")
    (number,) = add_visits(sql, terms, entries, assessor, origin)
    return Saved(int(number), visit)


def saved_report(sql: Sql, number: int) -> PatientAssessment:
    """The figures of the day that it was saved, whatever the models and settings are now."""
    row = sql.execute(
        f"SELECT report, bases.basis, {', '.join(STORED)} "
        "FROM visits JOIN bases ON bases.number = visits.basis WHERE visits.number = ?",
        (number,),
    ).fetchone()
    if row is None:
        raise GlycastError("records.visit_gone")
    report, basis, *stored = row
    if report is not None:
        return msgspec.json.decode(report, type=PatientAssessment)
    visit = Recalled.of_stored(Terms(sql), [[value] for value in stored])
    assessor = Assessor.as_it_was(sql, msgspec.json.decode(basis, type=Basis))
    return with_explanations(assessor.assess(visit).patient(0), assessor.models)
