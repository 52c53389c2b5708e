"""The unlocked records: their folder, keys and database, and who is using them."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from engine.errors import GlycastError
from engine.progress import Progress, unwatched
from engine.records.vault.database import Database, Sql
from engine.records.vault.folder import Folder, disk_errors, read_keys
from engine.records.vault.keys import RECOVERY, Keyring, Login, Role, Secret
from engine.records.vault.location import holds_records


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def local_time(stored: str) -> datetime:
    return datetime.fromisoformat(stored).astimezone()


class Store:
    def __init__(self, folder: Folder, ring: Keyring, secret: Secret, user: str) -> None:
        self.folder, self.ring, self.secret, self.user = folder, ring, secret, user
        self.database = Database(folder.database, secret.database)
        self.revision = 0
        """Goes up whenever a patient's record changes, for screens that keep a copy."""
        self.whole = threading.RLock()
        """Held by work on the keys or on the database as a whole, such as a backup."""

    @classmethod
    def create(cls, path: Path, ring: Keyring, secret: Secret, user: str) -> Self:
        store = cls(empty_folder(path), ring, secret, user)
        with ExitStack() as on_failure:
            on_failure.callback(store.close)
            store.replace(ring, secret, lambda staged: _create(staged, secret))
            on_failure.pop_all()
        return store

    @classmethod
    def open(cls, path: Path, login: Login, progress: Progress = unwatched) -> Self:
        """The database is whole, but its schema may be an older one: see `backups.upgrade`."""
        keys = read_keys(path)
        slot, secret = keys.unlock(login)
        store = cls(Folder(path), keys.ring, secret, slot.name)
        with ExitStack() as on_failure:
            on_failure.callback(store.close)
            if read_keys(path) != keys:
                raise GlycastError("account.just_changed")
            store.folder.settle(store.ring)
            store.database.check(progress)
            store.folder.sweep()
            on_failure.pop_all()
        return store

    def close(self) -> None:
        with self.whole:
            self.database.close()
            self.folder.release()

    @property
    def who(self) -> str:
        return "(recovery code)" if self.user == RECOVERY else self.user

    @property
    def may_administer(self) -> bool:
        slot = self.ring.find(self.user)
        return slot is not None and slot.role is not Role.STAFF

    def require_administrator(self) -> None:
        if not self.may_administer:
            raise GlycastError("account.administrators_only")

    def note(self, sql: Sql, action: str, subject: str) -> None:
        """Add to the audit log, in the transaction of the thing itself."""
        sql.execute(
            "INSERT INTO audit (at, who, action, subject) VALUES (?, ?, ?, ?)",
            (now(), self.who, action, subject),
        )

    @contextmanager
    def changing(self, *, revises: bool = True) -> Iterator[Sql]:
        """A transaction that makes the next backup due. Unless it `revises`, no list need be loaded again."""
        with self.database.writing() as sql:
            yield sql
            sql.execute("UPDATE state SET changes = changes + 1")
        self.revision += revises

    def rewrite(self, ring: Keyring, amend: Callable[[Sql], object], progress: Progress = unwatched) -> None:
        """Make a change, and copy only what is left of the database, under a new key that only `ring` gets.

        So an old key file opens nothing, and what was deleted lingers in no page.
        """
        secret = Secret.new()

        def write(staged: Path) -> None:
            with self.folder.scratch() as path, closing(Database(path, self.secret.database)) as copy:
                self.database.copy_to(path, self.secret.database, progress)
                with copy.writing() as sql:
                    amend(sql)
                copy.copy_to(staged, secret.database, progress)

        self.replace(ring.succeeded(secret), secret, write)

    def replace(self, ring: Keyring, secret: Secret, write: Callable[[Path], object]) -> None:
        """Swap the database for the one that `write` makes. A crash leaves the old one or the new one."""
        with self.whole, self.database.paused():
            try:
                with disk_errors(self.folder.path):
                    write(self.folder.staged(ring))
            except BaseException:
                self.folder.discard(ring)
                raise
            self.folder.commit(ring, secret)
            self.ring, self.secret = ring, secret
            self.database.point_at(self.folder.database, secret.database)
            try:
                self.folder.settle(ring)
                self.database.upgrade()
            except GlycastError:
                # The next opening finishes the swap, and would drop anything written until then.
                self.database.close()
                raise
            self.revision += 1


def empty_folder(path: Path) -> Folder:
    folder = Folder(path)
    if holds_records(path):
        folder.release()
        raise GlycastError("records_folder.occupied", path=str(path))
    return folder


def _create(path: Path, secret: Secret) -> None:
    with closing(Database(path, secret.database)) as database:
        database.create()
