"""A sheet joins the records in one transaction, and can be taken out again."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import islice

import msgspec
import numpy as np

from engine.errors import GlycastError
from engine.progress import Progress, unwatched
from engine.records.patients import index
from engine.records.patients.assessor import Assessor, Shown
from engine.records.patients.follow_up import with_closings
from engine.records.patients.identifiers import PatientSummary, StoredPatient, give, patients_by_key
from engine.records.patients.matching import ImportReview, Placement, SheetMatch
from engine.records.patients.packing import Packed, Terms
from engine.records.patients.stored import (
    Merges,
    VisitContent,
    closings_among,
    new_keys,
    next_counter,
    note_removed,
    read_events,
    visit_days,
)
from engine.records.patients.waiting import adopt
from engine.records.vault.audit_references import count_of
from engine.records.vault.database import Sql
from engine.records.vault.store import Store, local_time, now
from engine.timeline.facts import Timeline
from engine.timeline.known import known_on, occasions_of
from engine.variables.cohort import Cohort
from engine.variables.days import day_number


class ImportContent(msgspec.Struct, frozen=True):
    source: str
    at: str
    who: str


@dataclass(frozen=True)
class StoredImport:
    key: str
    source: str
    at: datetime
    who: str
    visits: int


class Imports:
    def __init__(self, store: Store) -> None:
        self._store = store

    def review(self, cohort: Cohort, today: date) -> ImportReview:
        with self._store.database.reading() as sql:
            return _matched(sql, Terms.read(sql), cohort, today).placed()[0]

    def store(
        self,
        cohort: Cohort,
        assessor: Assessor,
        same_person: Collection[int] = (),
        progress: Progress = unwatched,
        *,
        dated: date | None = None,
        unasked: bool = False,
    ) -> ImportReview:
        """`dated` is the day that undated rows are of. `SheetMatch.placed` explains the rest."""
        store, source = self._store, cohort.source or "pasted rows"
        with store.changing() as sql:
            terms = Terms.read(sql)
            sheet = _matched(sql, terms, cohort, assessor.today)
            review, placements = sheet.placed(set(same_person), unasked=unasked)
            progress(0.2)
            waiting = [row for row in review.waiting if sheet.fingerprints[row] not in sheet.stored]
            if placements or waiting:
                index.follow_catalogue(sql, terms, assessor.today)
                storing = _Storing(
                    sql, terms, sheet, assessor, ImportContent(source, now(), store.who), dated
                )
                storing.hold(waiting)
                for part, share in _in_parts(placements):
                    storing.add(part)
                    progress(0.2 + 0.8 * share)
                adopt(
                    sql,
                    terms,
                    {each for placed in placements for each in sheet.unknown(placed)},
                    assessor.today,
                )
            store.note(sql, "imported", f"{count_of(len(review.new), 'visit')} stored from {source}")
        return review

    def all(self) -> list[StoredImport]:
        """The newest first."""
        with self._store.database.reading() as sql:
            rows = sql.execute(
                "SELECT key, content, (SELECT count(*) FROM visits WHERE import = imports.key) "
                "FROM imports ORDER BY counter DESC, key DESC"
            ).fetchall()
        found = (
            (key, msgspec.msgpack.decode(content, type=ImportContent), count) for key, content, count in rows
        )
        return [
            StoredImport(key, each.source, local_time(each.at), each.who, count) for key, each, count in found
        ]

    def undo(self, key: str, today: date, progress: Progress = unwatched) -> int:
        """Remove and count its visits, but for those corrected since or brought by another import too."""
        self._store.require_administrator()
        with self._store.changing() as sql:
            found = sql.execute("SELECT content FROM imports WHERE key = ?", (key,)).fetchone()
            if not found:
                raise GlycastError("records.import_undone")
            removed = take_out(sql, key)
            merges = Merges(sql)
            patients = patients_by_key(sql, {merges.survivor(patient) for _, patient in removed if patient})
            ids = {each.key: each.patient_id for each in patients.values()}
            index.refresh(sql, Terms.read(sql), ids, today, progress)
            source = msgspec.msgpack.decode(found[0], type=ImportContent).source
            self._store.note(sql, "deleted", f"import of {count_of(len(removed), 'visit')} from {source}")
        return len(removed)


def take_out(sql: Sql, key: str) -> list[tuple[str, str | None]]:
    """Returns the visits that went with this import, and their patients. A merge does the same elsewhere."""
    sql.execute("DELETE FROM repeats WHERE import = ?", (key,))
    sql.execute(
        "UPDATE visits SET import = (SELECT min(import) FROM repeats WHERE visit = visits.key) "
        "WHERE import = ? AND (EXISTS (SELECT 1 FROM repeats WHERE visit = visits.key) "
        "OR EXISTS (SELECT 1 FROM visits AS later WHERE later.visit = visits.key))",
        (key,),
    )
    removed = sql.execute("DELETE FROM visits WHERE import = ? RETURNING key, patient", (key,)).fetchall()
    sql.execute("DELETE FROM imports WHERE key = ?", (key,))
    note_removed(sql, [key])
    return removed


def _matched(sql: Sql, terms: Terms, cohort: Cohort, today: date) -> SheetMatch:
    if "visit_date" in cohort.unsettled:
        raise GlycastError("records.dates_unsettled")
    return SheetMatch(sql, terms, cohort, today)


def _in_parts(placements: Sequence[Placement]) -> Iterator[tuple[list[list[Placement]], float]]:
    """A patient's placements stay together."""
    by_patient: dict[str, list[Placement]] = {}
    for each in placements:
        by_patient.setdefault(each.patient.key, []).append(each)
    part, rows = [], 0
    for done, key in enumerate(sorted(by_patient), 1):
        part.append(by_patient[key])
        rows += sum(len(each.arrival.rows) for each in by_patient[key])
        if rows >= index.AT_ONCE or done == len(by_patient):
            yield part, done / len(by_patient)
            part, rows = [], 0


class _Storing:
    """One import's rows on their way in."""

    def __init__(
        self,
        sql: Sql,
        terms: Terms,
        sheet: SheetMatch,
        assessor: Assessor,
        about: ImportContent,
        dated: date | None,
    ) -> None:
        self._sql, self._terms, self._sheet, self._assessor, self._about = sql, terms, sheet, assessor, about
        self._placed = None if dated is None else day_number(dated)
        self._keys, self._counter = iter(new_keys(len(sheet.entries) + 1)), next_counter(sql)
        self._key = next(self._keys)
        sql.execute(
            "INSERT INTO imports VALUES (?, ?, ?)", (self._key, self._counter, msgspec.msgpack.encode(about))
        )
        sql.executemany(
            "INSERT INTO repeats VALUES (?, ?)", ((key, self._key) for key, _ in sheet.stored.values())
        )
        assessor.keep_models(sql)

    def hold(self, rows: Sequence[int]) -> None:
        sheet = self._sheet
        keys = self._insert(rows, [None] * len(rows), [None] * len(rows))
        people = (sheet.arrivals[person] for person in sheet.people.patients[rows].tolist())
        self._sql.executemany(
            "INSERT INTO awaited VALUES (?, ?)",
            (
                (self._sql.private(each), key)
                for key, person in zip(keys, people, strict=True)
                for each in person.identifiers
            ),
        )

    def add(self, part: Sequence[Sequence[Placement]]) -> None:
        sql, sheet, today = self._sql, self._sheet, self._assessor.today
        keys = [theirs[0].patient.key for theirs in part]
        placed = [
            (row, place, each.key)
            for place, theirs in enumerate(part)
            for each in theirs
            for row in each.arrival.rows
        ]
        rows, patients = [row for row, _, _ in placed], np.array([place for _, place, _ in placed])
        entries = self._terms.unpack(Packed(*([each[row] for row in rows] for each in sheet.packed)))
        days = np.full(len(rows), self._placed, dtype=np.float64)

        asked = occasions_of(entries, patients, np.arange(len(rows)), today)
        earliest = np.full(len(keys), day_number(today) + 1)
        np.minimum.at(earliest, patients, asked.known_by)
        digests = index.read_digests(sql, keys)
        timeline = index.timeline_for(sql, self._terms, keys, digests, earliest)
        timeline = timeline.joined(Timeline.of(entries, patients, placed=days))
        timeline = with_closings(timeline, closings_among(read_events(sql, Merges(sql).numbered(keys))))
        assessment = self._assessor.assess(known_on(timeline, asked, self._assessor.guideline, today))

        waited = (sheet.stored[mark][0] for row in rows if (mark := sheet.fingerprints[row]) in sheet.stored)
        sql.executemany("DELETE FROM visits WHERE key = ?", [(key,) for key in waited])
        self._insert(rows, [key for _, _, key in placed], self._assessor.shown(sql, assessment))
        give(
            sql,
            {number: each.key for theirs in part for each in theirs for number in sheet.unknown(each)},
        )

        last_seen = np.array([theirs[0].patient.summary.last_seen for theirs in part], dtype=np.float64)
        np.fmax.at(last_seen, patients, visit_days(entries, days))
        stored = list(map(_described, part, last_seen.tolist()))
        index.write_patients(sql, self._terms, stored, timeline, today)

    def _insert(
        self, rows: Sequence[int], patients: Sequence[str | None], shown: Sequence[Shown | None]
    ) -> list[str]:
        (readings, texts), marks, about = self._sheet.packed, self._sheet.fingerprints, self._about
        encode, keys = msgspec.msgpack.encode, list(islice(self._keys, len(rows)))
        contents = (
            encode(VisitContent(readings[row], texts[row], about.at, about.who, False, self._placed, answer))
            for row, answer in zip(rows, shown, strict=True)
        )
        self._sql.executemany(
            "INSERT INTO visits (key, patient, counter, import, fingerprint, content) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            (
                (key, patient, self._counter, self._key, self._sql.private(marks[row]), content)
                for key, row, patient, content in zip(keys, rows, patients, contents, strict=True)
            ),
        )
        return keys


def _described(theirs: Sequence[Placement], last_seen: float) -> StoredPatient:
    patient = theirs[0].patient
    others = (*patient.summary.others, *(each.arrival.identity for each in theirs))
    summary = PatientSummary(patient.identity, others, last_seen if last_seen == last_seen else None)
    return StoredPatient(patient.key, patient.patient_id, summary)
