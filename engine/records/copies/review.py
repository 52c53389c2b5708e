"""What a merge leaves for a person to decide."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime

from engine.records.copies.corrections import corrected_visits
from engine.records.patients.identifiers import MADE, StoredPatient, patients_by_key
from engine.records.patients.packing import Terms
from engine.records.patients.stored import Merges, entries_of
from engine.records.patients.visits import PatientRecord
from engine.records.vault.audit_references import patient_reference
from engine.records.vault.database import Sql
from engine.records.vault.store import Store, local_time
from engine.variables.entries import visit_of
from engine.variables.visit import Entry


@dataclass(frozen=True)
class PatientPair:
    """Each was registered on another copy."""

    stored_as: tuple[str, str]
    patients: tuple[StoredPatient, StoredPatient]
    same_id: bool
    """They were given one number, but differ. Otherwise they are alike."""


@dataclass(frozen=True)
class CorrectedTo:
    entry: Entry | None
    who: str
    at: datetime


@dataclass(frozen=True)
class Dispute:
    """One entry that two copies corrected differently. Correcting the visit once more settles it."""

    patient: StoredPatient
    visit: str
    day: date | None
    variable: str
    corrections: tuple[CorrectedTo, ...]


class MergeReview:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Dispute | PatientPair]:
        with self._store.database.reading() as sql:
            return [*_disputes(sql), *_pairs(sql)]

    def keep_apart(self, pair: PatientPair) -> None:
        self._store.require_administrator()
        with self._store.changing(revises=False) as sql:
            sql.execute("UPDATE pairs SET settled = 1 WHERE patient = ? AND other = ?", pair.stored_as)
            for each in pair.patients:
                self._store.note(
                    sql, "changed", f"{patient_reference(each.patient_id)}: kept apart after a merge"
                )


def _pairs(sql: Sql) -> Iterator[PatientPair]:
    merges = Merges(sql)
    rows = sorted(sql.execute("SELECT patient, other, same_id FROM pairs WHERE settled = 0"))
    patients = patients_by_key(sql, {merges.survivor(key) for row in rows for key in row[:2]})
    for key, other, same_id in rows:
        a, b = patients.get(merges.survivor(key)), patients.get(merges.survivor(other))
        if a and b and a is not b:
            first, second = sorted(
                (a, b), key=lambda each: (each.patient_id.startswith(MADE), each.patient_id)
            )
            yield PatientPair((key, other), (first, second), bool(same_id))


def _disputes(sql: Sql) -> Iterator[Dispute]:
    terms, merges = Terms.read(sql), Merges(sql)
    for visit, versions in corrected_visits(sql).items():
        combined = next((each for each in reversed(versions) if each.content.disputed), None)
        if combined is None:
            continue
        sources = [each for each in versions if each.key in combined.content.combines]
        then, current, *theirs = (
            visit_of(entries_of(terms, [v]), 0) for v in (combined, versions[-1], *sources)
        )
        # A text has no fault to keep it in dispute, so any later correction settles it.
        names = [
            name
            for name in combined.content.disputed
            if combined is versions[-1]
            or (terms.variables[name].kind != "text" and current.get(name) == then[name])
        ]
        for patient in patients_by_key(sql, [merges.survivor(combined.patient)] if names else []).values():
            day = PatientRecord.read(sql, terms, patient).day(visit)
            for name in names:
                corrections = (
                    CorrectedTo(entries.get(name), each.content.who, local_time(each.content.at))
                    for each, entries in zip(sources, theirs, strict=True)
                )
                yield Dispute(patient, visit, day, name, tuple(corrections))
