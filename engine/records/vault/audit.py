"""Who did what, and when. Entries are only ever added; erasing a patient takes their id out of them."""

from dataclasses import dataclass
from datetime import datetime

from engine.records.vault.store import Store, local_time

ACTIONS = ("viewed", "changed", "imported", "exported", "printed", "deleted", "activated", "signed in")


@dataclass(frozen=True)
class Event:
    at: datetime
    who: str
    action: str
    subject: str


class AuditLog:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, action: str, subject: str) -> None:
        with self._store.database.writing() as sql:
            self._store.note(sql, action, subject)

    def search(self, text: str = "", action: str = "", most: int = -1) -> list[Event]:
        """The newest first. Each word must be in the person, the action, the subject or the local date."""
        self._store.require_administrator()
        words = text.split()
        line = "lower(who || ' ' || action || ' ' || subject || ' ' || date(at, 'localtime'))"
        conditions = ["? IN ('', action)", *[f"instr({line}, lower(?))"] * len(words)]
        with self._store.database.reading() as sql:
            rows = sql.execute(
                f"SELECT at, who, action, subject FROM audit WHERE {' AND '.join(conditions)} "
                "ORDER BY number DESC LIMIT ?",
                (action, *words, most),
            ).fetchall()
        return [Event(local_time(at), *rest) for at, *rest in rows]
