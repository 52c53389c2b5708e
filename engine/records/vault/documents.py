"""What belongs to the whole clinic and to no patient, by name: its settings, models and letter templates.

They go into backups and merges. Erasure does not look into them, so they must not name a patient.
"""

from engine.records.vault.database import AMONG, Sql, listed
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
        with self._store.changing(revises=False) as sql:
            write_document(sql, name, None if text is None else text.encode())


def document_names(sql: Sql) -> list[str]:
    return sorted(name for (name,) in sql.execute("SELECT name FROM documents WHERE content IS NOT NULL"))


def read_documents(sql: Sql, prefix: str) -> dict[str, bytes]:
    names = listed(sql.private(name) for name in document_names(sql) if name.startswith(prefix))
    return dict(sorted(sql.execute(f"SELECT name, content FROM documents WHERE name {AMONG}", (names,))))


def write_document(sql: Sql, name: str, content: bytes | None) -> None:
    sql.execute(
        "INSERT INTO documents VALUES (?, 1, ?) "
        "ON CONFLICT (name) DO UPDATE SET edition = documents.edition + 1, content = excluded.content",
        (sql.private(name), content),
    )


def take_later_documents(sql: Sql, other: Sql) -> list[str]:
    """Of two copies' editions, the one that has been edited more often wins. Returns the names taken."""
    every = "SELECT name, edition, content FROM documents"
    own = {name: (edition, content or b"") for name, edition, content in sql.execute(every)}
    later = [row for row in other.execute(every) if (row[1], row[2] or b"") > own.get(row[0], (0, b""))]
    sql.executemany(
        "INSERT INTO documents VALUES (?, ?, ?) "
        "ON CONFLICT (name) DO UPDATE SET edition = excluded.edition, content = excluded.content",
        [(sql.private(name), edition, content) for name, edition, content in later],
    )
    return [name for name, _, content in later if (content or b"") != own.get(name, (0, b""))[1]]
