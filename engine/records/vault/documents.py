"""What belongs to the whole clinic and to no patient, by name: its settings, models and letter templates.

They go into backups and merges. Erasure does not look into them, so they must not name a patient.
"""

from engine.records.vault.database import Sql
from engine.records.vault.store import Store


class Documents:
    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, name: str) -> str | None:
        return self.all(name).get(name)

    def all(self, prefix: str) -> dict[str, str]:
        """By name, those whose name begins so."""
        with self._store.database.reading() as sql:
            return {name: content.decode() for name, content in read_documents(sql, prefix).items()}

    def set(self, name: str, text: str | None) -> None:
        """None removes it. The caller checks the role, and notes the change in the audit log."""
        with self._store.changing() as sql:
            write_document(sql, name, None if text is None else text.encode())


def read_documents(sql: Sql, prefix: str) -> dict[str, bytes]:
    rows = sql.execute(
        "SELECT name, content FROM documents WHERE substr(name, 1, ?) = ? AND content IS NOT NULL",
        (len(prefix), prefix),
    )
    return dict(sorted(rows))


def write_document(sql: Sql, name: str, content: bytes | None) -> None:
    sql.execute(
        "INSERT INTO documents VALUES (?, 1, ?) "
        "ON CONFLICT (name) DO UPDATE SET edition = documents.edition + 1, content = excluded.content",
        (name, content),
    )
