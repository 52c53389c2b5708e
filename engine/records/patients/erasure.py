"""Taking one patient out of the records for good."""

import re

import msgspec

from engine.progress import Progress
from engine.records.patients.identifiers import NATIONAL, StoredPatient, owners_of, required_patient
from engine.records.patients.imports import ImportContent
from engine.records.patients.index import forget
from engine.records.patients.packing import Terms
from engine.records.patients.stored import Merges, NewId, derived_key, entries_of, note_removed, read_versions
from engine.records.patients.visits import PatientRecord
from engine.records.vault.audit_references import file_in, patient_reference
from engine.records.vault.backups import spoil_backups
from engine.records.vault.database import AMONG, Sql, listed
from engine.records.vault.store import Store
from engine.timeline.identity import Identity, comparable, identities_of, name_and_birth

ERASED = "(erased)"
_LETTERS = re.compile(r"[^\W\d]+")
_SHORTEST_PART = 4


def erase(store: Store, patient_id: str, progress: Progress) -> None:
    """The log keeps who did what and when, but no longer to whom. The next backup replaces all others."""
    store.require_administrator()

    def delete(sql: Sql) -> None:
        erase_from(sql, required_patient(sql, patient_id))
        store.note(sql, "deleted", patient_reference(ERASED))

    with store.administering():
        store.rewrite(store.ring, delete, progress)


def erase_from(sql: Sql, patient: StoredPatient) -> None:
    terms = Terms.read(sql)
    record, keys = PatientRecord.read(sql, terms, patient), Merges(sql).numbered([patient.key])
    former = (each.old for _, each in record.visits.events.get(0, ()) if isinstance(each, NewId))
    ids = {record.patient_id, *record.other_ids, *former, *record.versions.text("patient_id")}
    marks = {*keys}.union(*(marks_of(each, record.identity) for each in ids))
    sql.executemany(
        "INSERT INTO erased VALUES (?) ON CONFLICT DO NOTHING", [(sql.private(m),) for m in marks]
    )
    _forget_waiting(sql, terms, record, ids)
    forget(sql, keys)
    # An id that was corrected may be somebody else's by now.
    ids -= owners_of(sql, ids).keys()
    _scrub(sql, {each for each in ids if each[:1] not in NATIONAL}, set(record.versions.text("name")))
    spoil_backups(sql)


def marks_of(patient_id: str, identity: Identity) -> set[str]:
    """Hashes by which a merge knows an erased patient whom another copy registered under a key of its own."""
    if identity.born is None:
        return {derived_key(patient_id, comparable(identity.name))} if identity.name else set()
    named = [name_and_birth(identity.name, identity.born)] if identity.name else []
    return {derived_key(each, int(identity.born)) for each in (patient_id, *named)}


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
    words = {word for name in names for word in comparable(name).split()}
    # A short id cannot be told from a count or a year.
    numbers = [f" {comparable(each)} " for each in ids if len(each) > len("2027")]

    def names_them(file: str) -> bool:
        plain = comparable(file)
        return any(each in f" {plain} " for each in numbers) or any(
            _is_part_of_name(run, word) for run in _LETTERS.findall(plain) for word in words
        )

    for key, content in sql.execute("SELECT key, content FROM imports").fetchall():
        about = msgspec.msgpack.decode(content, type=ImportContent)
        if names_them(about.source):
            scrubbed = msgspec.msgpack.encode(msgspec.structs.replace(about, source=ERASED))
            sql.execute("UPDATE imports SET content = ? WHERE key = ?", (scrubbed, key))
    references, changed = set(map(patient_reference, ids)), []
    beginnings = tuple(f"{each}: " for each in references)
    for number, subject in sql.execute("SELECT number, subject FROM audit"):
        if subject in references or subject.startswith(beginnings):
            named = max((each for each in references if subject.startswith(each)), key=len)
            changed.append((patient_reference(ERASED) + subject.removeprefix(named), number))
        elif (file := file_in(subject)) and names_them(file):
            changed.append((subject.replace(file, ERASED), number))
    sql.executemany(
        "UPDATE audit SET subject = ? WHERE number = ?",
        [(sql.private(text), number) for text, number in changed],
    )


def _is_part_of_name(run: str, word: str) -> bool:
    """As in `SMITH_labs`, `jsmith`, `Quill` for Quillfeather, or one character of a Chinese name."""
    if not word.isascii():
        return word in run or run in word or word[:2] in run
    if min(len(run), len(word)) < _SHORTEST_PART:
        return len(word) > 1 and word in (run, run[1:], run[:-1])
    return word in run or word.startswith(run)
