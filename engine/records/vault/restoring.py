"""Putting a backup in the records' place, and moving the records to another folder."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from engine.errors import GlycastError
from engine.progress import Progress, unwatched
from engine.records.vault.archive import Archive, files_as_they_lie, write_archive
from engine.records.vault.backups import Backups, backup_name, backups_in
from engine.records.vault.database import Database
from engine.records.vault.errors import Damaged
from engine.records.vault.folder import Folder, disk_errors, read_keys
from engine.records.vault.keys import Login, Secret
from engine.records.vault.store import Store, empty_folder


def restore_into(path: Path, archive: Archive, login: Login, progress: Progress = unwatched) -> Store:
    """On a new machine, or where the records no longer open. The accounts become the backup's."""
    slot, secret = archive.keys.unlock(login)
    store = Store(Folder(path), archive.keys.ring.succeeded(secret), secret, slot.name)
    with ExitStack() as on_failure:
        on_failure.callback(store.close)
        if _lacks_only_its_keys(store, progress):
            store.folder.commit(store.ring, secret)
            Backups(store).upgrade(progress)
            with store.changing() as sql:
                store.note(sql, "changed", f"key file restored from {archive.path.name}")
        else:
            _restore(store, archive, secret, progress)
        on_failure.pop_all()
    return store


def restore_over(store: Store, archive: Archive, login: Login, progress: Progress = unwatched) -> None:
    """Go back to a backup's patients. Today's accounts and audit log stay."""
    store.require_administrator()
    _restore(store, archive, archive.keys.unlock(login)[1], progress)


def _lacks_only_its_keys(store: Store, progress: Progress) -> bool:
    """A whole database is newer than any backup of it, so it is kept."""
    try:
        read_keys(store.folder.path)
    except Damaged:
        try:
            store.database.check(progress)
        except Damaged:
            return False
        return True
    return False


def _restore(store: Store, archive: Archive, its_secret: Secret, progress: Progress) -> None:
    def write(staged: Path) -> None:
        with store.folder.scratch() as unpacked, archive.checking():
            archive.unpack_database(unpacked)
            with closing(Database(unpacked, its_secret.database)) as backup:
                backup.check(progress)
                backup.upgrade()
                _continue(backup, store, archive)
                backup.copy_to(staged, store.secret.database, progress)
        with store.database.paused():
            if found := files_as_they_lie(store.folder.path):
                name = backup_name(store.ring.store, before_restore=True)
                write_archive(store.folder.backups / name, found)

    with store.whole:
        store.replace(store.ring.succeeded(store.secret), store.secret, write)


def _continue(backup: Database, store: Store, archive: Archive) -> None:
    """Bring into the backup what a restore must not turn back: the audit log, and where backups go."""
    with backup.writing() as restored:
        restored.execute("UPDATE state SET backed_up = -1, spoiled_until = '', second_folder = ''")
        (last,) = restored.execute("SELECT coalesce(max(at), '') FROM audit").fetchone()
        try:
            with store.database.reading() as sql:
                later = sql.execute("SELECT at, who, action, subject FROM audit WHERE at > ?", (last,))
                restored.executemany(
                    "INSERT INTO audit (at, who, action, subject) VALUES (?, ?, ?, ?)", later.fetchall()
                )
                state = sql.execute("SELECT spoiled_until, second_folder FROM state").fetchone()
                restored.execute("UPDATE state SET spoiled_until = ?, second_folder = ?", state)
        except Damaged:
            pass
        store.note(restored, "changed", f"records restored from {archive.path.name}")


def move(store: Store, path: Path, remember: Callable[[], object], progress: Progress = unwatched) -> None:
    """`remember` saves the new place. Until it has, the old folder is whole; from then on the new one is."""
    store.require_administrator()
    if path.resolve().is_relative_to(store.folder.path.resolve()):
        raise GlycastError("records_folder.same")
    with store.whole, store.database.paused():
        old, new, ring = store.folder, empty_folder(path), store.ring.succeeded(store.secret)
        try:
            with disk_errors(path):
                store.database.copy_to(new.staged(ring), store.secret.database, progress)
                new.commit(ring, store.secret)
                new.settle(ring)
                if old.backups.exists():
                    shutil.copytree(old.backups, new.backups, dirs_exist_ok=True)
            remember()
        except BaseException:
            new.discard(ring)
            _vacate(new)
            raise
        store.folder, store.ring = new, ring
        store.database.point_at(new.database, store.secret.database)
        store.database.upgrade()
        _vacate(old)
    with store.changing() as sql:
        store.note(sql, "changed", f"records moved to {path}")


def _vacate(folder: Folder) -> None:
    with disk_errors(folder.path):
        for backup in backups_in(folder.backups):
            backup.path.unlink()
    folder.abandon()
