"""Who is about to call whom, so that two nurses are not sent to the same patient."""

from engine.records.patients.identifiers import required_patient
from engine.records.vault.store import Store

LASTS_SECONDS = 15 * 60
"""By the database's clock. So the claim of a workstation that was switched off runs out."""


class Calling:
    def __init__(self, store: Store) -> None:
        self._store = store

    def take(self, patient_id: str) -> str | None:
        """Claim this patient, and give up any other. If a colleague has them, returns that colleague."""
        with self._store.database.writing() as sql:
            key, me = required_patient(sql, patient_id).key, sql.private(self._store.user)
            sql.execute("DELETE FROM calling WHERE who = ? OR until < unixepoch()", (me,))
            if held := sql.execute("SELECT who FROM calling WHERE patient = ?", (key,)).fetchone():
                return str(held[0])
            sql.execute("INSERT INTO calling VALUES (?, ?, unixepoch() + ?)", (key, me, LASTS_SECONDS))
        return None
