"""Taking one patient out of the records for good."""

from engine.errors import GlycastError
from engine.progress import Progress
from engine.records.patients.identity import comparable
from engine.records.patients.visits import PatientRecord
from engine.records.vault.audit_references import patient_reference
from engine.records.vault.backups import spoil_backups
from engine.records.vault.database import Sql
from engine.records.vault.store import Store

ERASED = "(erased)"


def erase(store: Store, patient_id: str, progress: Progress) -> None:
    """The log keeps who did what and when, but no longer to whom. The next backup replaces all others."""
    store.require_administrator()

    def delete(sql: Sql) -> None:
        record = PatientRecord.read(sql, patient_id)
        if record is None:
            raise GlycastError("records.patient_gone")
        for table in ("visits", "follow_ups", "patients"):
            sql.execute(f"DELETE FROM {table} WHERE patient_id = ?", (patient_id,))
        _scrub(sql, patient_id, {comparable(name) for name in record.versions.text("name")} - {""})
        store.note(sql, "deleted", patient_reference(ERASED))
        spoil_backups(sql)

    with store.whole:
        store.rewrite(store.ring, delete, progress)


def _scrub(sql: Sql, patient_id: str, names: set[str]) -> None:
    subject = patient_reference(patient_id)
    sql.execute(
        "UPDATE audit SET subject = ?2 || substr(subject, length(?1) + 1) "
        "WHERE subject = ?1 OR instr(subject, ?1 || ': ') = 1",
        (subject, patient_reference(ERASED)),
    )
    # A file may be named after its patient. A short id cannot be told from a count or a year.
    marks = [set(name.split()) for name in names]
    if len(patient_id) > len("2027"):
        marks.append(set(comparable(patient_id).split()))

    def names_them(text: str) -> bool:
        words = set(comparable(text).split())
        return any(mark and mark <= words for mark in marks)

    files = sql.execute("SELECT number, source FROM imports").fetchall()
    sql.executemany(
        "UPDATE imports SET source = ? WHERE number = ?",
        [(ERASED, number) for number, source in files if names_them(source)],
    )
    entries = sql.execute(
        "SELECT number, subject FROM audit WHERE action IN ('imported', 'exported', 'printed', 'deleted') "
        "AND subject NOT LIKE 'account %' AND subject NOT LIKE 'patient %'"
    ).fetchall()
    sql.executemany(
        "UPDATE audit SET subject = ? WHERE number = ?",
        [(ERASED, number) for number, text in entries if names_them(text)],
    )
