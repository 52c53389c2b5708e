"""A sheet joins the records in one transaction, matched by id, and can be taken out again."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date, datetime

import numpy as np

from engine.assessment.rules.history import History
from engine.errors import GlycastError
from engine.progress import Progress, unwatched
from engine.records.patients.adding import VisitOrigin, add_visits, last_number
from engine.records.patients.assessor import Assessor
from engine.records.patients.identity import (
    NameAndBirth,
    identities_of,
    made_id,
    stored_identities,
    unidentified,
)
from engine.records.patients.index import refresh
from engine.records.patients.packing import Packed, Terms
from engine.records.patients.recall import Recalled
from engine.records.patients.timeline import AMONG, VisitRows, listed, visit_days
from engine.records.vault.audit_references import count_of
from engine.records.vault.database import Sql
from engine.records.vault.store import Store, local_time, now
from engine.variables.catalogue import CATALOGUE
from engine.variables.cohort import Cohort, Column


@dataclass(frozen=True)
class Conflict:
    """A row whose id is that of someone with another name or date of birth."""

    row: int
    patient_id: str
    in_sheet: NameAndBirth
    known: NameAndBirth
    """From the records or, for a new id, from the sheet's first row with it."""


@dataclass(frozen=True)
class ImportReview:
    """What storing a sheet does with each of its rows."""

    new: list[int]
    conflicts: list[Conflict]
    repeated: int
    """Rows that are stored already, or that the sheet holds twice."""
    new_patients: int
    without_id: int
    """Each of these is given an id, and is a patient of its own."""


@dataclass(frozen=True)
class StoredImport:
    number: int
    source: str
    at: datetime
    who: str
    visits: int


class Imports:
    def __init__(self, store: Store) -> None:
        self._store = store

    def review(self, cohort: Cohort) -> ImportReview:
        with self._store.database.reading() as sql:
            return _SheetVisits(sql, cohort).review(())

    def store(
        self,
        cohort: Cohort,
        assessor: Assessor,
        same_person: Collection[int] = (),
        progress: Progress = unwatched,
    ) -> ImportReview:
        """Rows in conflict are left out, but for those that the user says are the `same_person`."""
        store, source = self._store, cohort.source or "pasted rows"
        with store.changing() as sql:
            sheet = _SheetVisits(sql, cohort)
            review = sheet.review(set(same_person))
            progress(0.2)
            if review.new:
                number = sql.execute(
                    "INSERT INTO imports (source, at, who) VALUES (?, ?, ?)", (source, now(), store.who)
                ).lastrowid
                sql.executemany(
                    "INSERT OR IGNORE INTO repeats VALUES (?, ?)",
                    ((visit, number) for visit in sheet.repeats),
                )
                # In order of id, the indexes are written, and later read, from end to end.
                rows = sorted(review.new, key=sheet.ids.__getitem__)
                entries = sheet.terms.unpack(Packed(*([part[row] for row in rows] for part in sheet.packed)))
                add_visits(sql, sheet.terms, entries, assessor, VisitOrigin(store.who, number), progress)
            store.note(sql, "imported", f"{count_of(len(review.new), 'visit')} stored from {source}")
        return review

    def all(self) -> list[StoredImport]:
        """The newest first."""
        with self._store.database.reading() as sql:
            rows = sql.execute(
                "SELECT number, source, at, who, (SELECT count(*) FROM visits WHERE import = imports.number) "
                "FROM imports ORDER BY number DESC"
            ).fetchall()
        return [StoredImport(number, source, local_time(at), *rest) for number, source, at, *rest in rows]

    def undo(self, number: int, progress: Progress = unwatched) -> int:
        """Remove and count its visits, but for those corrected since or brought by another import too."""
        self._store.require_administrator()
        with self._store.changing() as sql:
            found = sql.execute("SELECT source FROM imports WHERE number = ?", (number,)).fetchone()
            if not found:
                raise GlycastError("records.import_undone")
            sql.execute("DELETE FROM repeats WHERE import = ?", (number,))
            sql.execute(
                "UPDATE visits SET import = (SELECT min(import) FROM repeats WHERE visit = visits.number) "
                "WHERE import = ? AND (replaced OR number IN (SELECT visit FROM repeats))",
                (number,),
            )
            removed = sql.execute("DELETE FROM visits WHERE import = ? RETURNING patient_id", (number,))
            patient_ids = [patient_id for (patient_id,) in removed]
            progress(0.4)
            sql.execute("DELETE FROM imports WHERE number = ?", (number,))
            refresh(sql, Terms(sql), set(patient_ids))
            progress(1)
            self._store.note(
                sql, "deleted", f"import of {count_of(len(patient_ids), 'visit')} from {found[0]}"
            )
        return len(patient_ids)


def recalled_for(sql: Sql, sheet: Cohort, today: date) -> tuple[Cohort, History]:
    ids, history = sheet.text("patient_id").tolist(), History.none(len(sheet))
    known = stored_identities(sql, set(ids))
    people = zip(ids, identities_of(sheet), strict=True)
    stored = np.array(
        [each in known and not known[each].contradicts(person) for each, person in people], bool
    )
    stored &= ~unidentified(sheet)
    if not stored.any():
        return sheet, history
    entries = sheet.take(stored)
    numbers = last_number(sql) + 1 + np.arange(len(entries))
    timeline, rows = VisitRows.read(sql, Terms(sql), known).joined(
        entries, visit_days(entries, today), numbers
    )
    found = Recalled.of(timeline).take(rows[np.cumsum(stored) - 1])
    earlier = Cohort(len(sheet)).with_columns(
        Column.empty(column.variable, len(sheet)).overlaid(stored, column)
        for column in found.earlier.without("visit_date").columns.values()
    )
    past = History(
        found.past.unresolved * stored, found.past.dismissed & stored, found.past.confirmed & stored
    )
    recalled = Recalled(sheet, earlier, past)
    return recalled.cohort, recalled.history


class _SheetVisits:
    """A cohort beside what is stored of its patients."""

    def __init__(self, sql: Sql, cohort: Cohort) -> None:
        if "visit_date" in cohort.unsettled:
            raise GlycastError("records.dates_unsettled")
        self.terms = Terms(sql)
        self._lacks_id = unidentified(cohort).tolist()
        self._cohort = cohort = self._with_ids(cohort)
        self.ids: list[str] = cohort.text("patient_id").tolist()
        self.packed = self.terms.pack(cohort)
        self._known = stored_identities(sql, set(self.ids))
        stored = sql.execute(
            f"SELECT readings, texts, number FROM visits WHERE patient_id {AMONG}", (listed(self._known),)
        )
        arriving = set(zip(*self.packed, strict=True))
        self._stored = {
            (readings, texts): each for readings, texts, each in stored if (readings, texts) in arriving
        }
        self.repeats: Collection[int] = self._stored.values()

    def review(self, same_person: Collection[int]) -> ImportReview:
        known, seen = dict(self._known), set(self._stored)
        new, conflicts = [], []
        rows = zip(self.ids, identities_of(self._cohort), zip(*self.packed, strict=True), strict=True)
        for row, (patient_id, person, content) in enumerate(rows):
            if content in seen:
                continue
            seen.add(content)
            first = known.setdefault(patient_id, person)
            if first is not person and first.contradicts(person) and row not in same_person:
                conflicts.append(Conflict(row, patient_id, person, first))
                continue
            if not (first.name and first.birth_date):
                known[patient_id] = first.completed_by(person)
            new.append(row)
        return ImportReview(
            new,
            conflicts,
            repeated=len(self.ids) - len(new) - len(conflicts),
            new_patients=len(known) - len(self._known),
            without_id=sum(self._lacks_id[row] for row in new),
        )

    def _with_ids(self, cohort: Cohort) -> Cohort:
        """A made id follows from the row's entries, so that the same file makes the same ids again."""
        rows = np.flatnonzero(self._lacks_id)
        if not len(rows):
            return cohort
        ids = cohort.text("patient_id").copy()
        # Two people in a sheet without names may well have the same entries.
        alike: Counter[bytes] = Counter()
        for row, readings, texts in zip(rows, *self.terms.pack(cohort.take(rows)), strict=True):
            alike[readings + texts] += 1
            ids[row] = made_id(readings + texts + str(alike[readings + texts]).encode())
        return cohort.with_columns([replace(Column.empty(CATALOGUE["patient_id"], len(cohort)), cells=ids)])
