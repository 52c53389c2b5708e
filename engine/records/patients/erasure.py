"""Taking one patient out of the records for good."""

import msgspec

from engine.progress import Progress
from engine.records.patients.identifiers import NATIONAL, owners_of, required_patient
from engine.records.patients.imports import ImportContent
from engine.records.patients.index import forget
from engine.records.patients.packing import Terms
from engine.records.patients.stored import Merges, NewId, entries_of, note_removed, read_versions
from engine.records.patients.visits import PatientRecord
from engine.records.vault.audit_references import patient_reference
from engine.records.vault.backups import spoil_backups
from engine.records.vault.database import AMONG, Sql, listed
from engine.records.vault.store import Store
from engine.timeline.identity import comparable, identities_of

ERASED = "(erased)"


def erase(store: Store, patient_id: str, progress: Progress) -> None:
    """The log keeps who did what and when, but no longer to whom. The next backup replaces all others."""
    store.require_administrator()

    def delete(sql: Sql) -> None:
        terms = Terms.read(sql)
        record = PatientRecord.read(sql, terms, required_patient(sql, patient_id))
        former = (each.old for _, each in record.visits.events.get(0, ()) if isinstance(each, NewId))
        ids = {record.patient_id, *record.other_ids, *former, *record.versions.text("patient_id")}
        _forget_waiting(sql, terms, record, ids)
        forget(sql, Merges(sql).numbered([record.patient.key]))
        # An id that was corrected may be somebody else's by now.
        ids -= owners_of(sql, ids).keys()
        _scrub(sql, {each for each in ids if each[:1] not in NATIONAL}, set(record.versions.text("name")))
        store.note(sql, "deleted", patient_reference(ERASED))
        spoil_backups(sql)

    with store.whole:
        store.rewrite(store.ring, delete, progress)


def _forget_waiting(sql: Sql, terms: Terms, record: PatientRecord, ids: set[str]) -> None:
    """The rows that wait under one of their ids, or that look like them."""
    versions = read_versions(sql, "patient IS NULL")
    entries = entries_of(terms, versions)
    rows = zip(versions, entries.text("patient_id"), identities_of(entries), strict=True)
    keys = [
        version.key
        for version, patient_id, identity in rows
        if identity.resembles(record.identity) or (patient_id in ids and not identity.is_described)
    ]
    sql.execute(f"DELETE FROM visits WHERE key {AMONG}", (listed(keys),))
    note_removed(sql, keys)


def _scrub(sql: Sql, ids: set[str], names: set[str]) -> None:
    for subject in map(patient_reference, ids):
        sql.execute(
            "UPDATE audit SET subject = ?2 || substr(subject, length(?1) + 1) "
            "WHERE subject = ?1 OR instr(subject, ?1 || ': ') = 1",
            (subject, patient_reference(ERASED)),
        )
    # A file may be named after its patient. A short id cannot be told from a count or a year.
    marks = [
        set(comparable(text).split()) for text in (*names, *(each for each in ids if len(each) > len("2027")))
    ]

    def names_them(text: str) -> bool:
        words = set(comparable(text).split())
        return any(mark and mark <= words for mark in marks)

    for key, content in sql.execute("SELECT key, content FROM imports").fetchall():
        about = msgspec.msgpack.decode(content, type=ImportContent)
        if names_them(about.source):
            scrubbed = msgspec.msgpack.encode(msgspec.structs.replace(about, source=ERASED))
            sql.execute("UPDATE imports SET content = ? WHERE key = ?", (scrubbed, key))
    entries = sql.execute(
        "SELECT number, subject FROM audit WHERE action IN ('imported', 'exported', 'printed', 'deleted') "
        "AND subject NOT LIKE 'account %' AND subject NOT LIKE 'patient %'"
    ).fetchall()
    sql.executemany(
        "UPDATE audit SET subject = ? WHERE number = ?",
        [(ERASED, number) for number, text in entries if names_them(text)],
    )
