"""Making backups, and deciding which of the automatic ones to keep."""

import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from engine.clinic import Clinic, load_clinic
from engine.errors import GlycastError
from engine.files import replacing
from engine.progress import Progress, unwatched
from engine.records.vault import schema
from engine.records.vault.archive import SETTINGS, write_archive
from engine.records.vault.database import Sql
from engine.records.vault.folder import disk_errors
from engine.records.vault.location import BACKUP_SUFFIX, DATABASE, KEY_FILE
from engine.records.vault.store import Store, now

INTERVAL = timedelta(hours=1)
NEWEST, DAYS, MONTHS = 3, 7, 6
"""Kept: the newest few, and the last of each of so many days and months that have one."""

_STAMP = "%Y%m%d-%H%M%S-%f"
_SET_ASIDE, _UPGRADED = "-before-restore", "-before-upgrade"
_NAME = re.compile(
    rf"([0-9a-f]{{8}})-(\d{{8}}-\d{{6}}-\d{{6}})({_SET_ASIDE}|{_UPGRADED})?{re.escape(BACKUP_SUFFIX)}"
)


@dataclass(frozen=True)
class Backup:
    path: Path
    store: str
    made: datetime
    before_restore: bool
    """The records as a restore found them. Rotation leaves these alone."""
    size: int
    before_upgrade: bool = False
    """The records as an earlier Glycast left them, which it can still open. These stay too."""


def backup_name(store: str, *, before_restore: bool = False) -> str:
    return f"{store}-{datetime.now(UTC):{_STAMP}}{_SET_ASIDE if before_restore else ''}{BACKUP_SUFFIX}"


def backups_in(folder: Path) -> list[Backup]:
    """The newest first."""
    found = []
    for path in folder.glob(f"*{BACKUP_SUFFIX}"):
        # Rotation, on another thread, may remove one meanwhile.
        with suppress(FileNotFoundError):
            if name := _NAME.fullmatch(path.name):
                made = datetime.strptime(name[2], _STAMP).replace(tzinfo=UTC)
                found.append(
                    Backup(
                        path, name[1], made, name[3] == _SET_ASIDE, path.stat().st_size, name[3] == _UPGRADED
                    )
                )
    return sorted(found, key=lambda backup: backup.made, reverse=True)


def worth_keeping(times: Sequence[datetime]) -> set[datetime]:
    def last_of_each(period: Callable[[datetime], object], count: int) -> list[datetime]:
        return list({period(time): time for time in sorted(times)}.values())[-count:]

    return {
        *last_of_each(lambda time: time, NEWEST),
        *last_of_each(lambda time: time.astimezone().date(), DAYS),
        *last_of_each(lambda time: (time.year, time.month), MONTHS),
    }


def spoil_backups(sql: Sql) -> None:
    """The backups so far hold something that must go. The next one, due at once, replaces them all."""
    sql.execute("UPDATE state SET spoiled_until = ?, changes = changes + 1", (now(),))


class Backups:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Backup]:
        return backups_in(self._store.folder.backups)

    @property
    def second_folder(self) -> Path | None:
        """Where the automatic backups are copied, such as another drive."""
        with self._store.database.reading() as sql:
            (folder,) = sql.execute("SELECT second_folder FROM state").fetchone()
        return Path(folder) if folder else None

    def set_second_folder(self, folder: Path | None) -> None:
        self._store.require_administrator()
        if folder:
            self._check_outside(folder)
        with self._store.changing() as sql:
            sql.execute("UPDATE state SET second_folder = ?", (str(folder or ""),))
            self._store.note(sql, "changed", f"second backup folder: {folder or 'none'}")

    def is_due(self, interval: timedelta = INTERVAL) -> bool:
        """Whether something has changed since the last backup, and that one is `interval` old."""
        with self._store.database.reading() as sql:
            (changed,) = sql.execute("SELECT changes != backed_up FROM state").fetchone()
        backups = self.all()
        if not backups or self._spoiled(backups):
            return True
        return bool(changed) and abs(datetime.now(UTC) - backups[0].made) >= interval

    def make(self, clinic: Clinic, progress: Progress = unwatched) -> Path:
        """An automatic backup. Older ones go only once it has been read back whole."""
        store = self._store
        with store.whole:
            with store.database.reading() as sql:
                (changes,) = sql.execute("SELECT changes FROM state").fetchone()
            path = store.folder.backups / backup_name(store.ring.store)
            self._write(path, clinic, progress)
            self._rotate(path, self.all())
            with store.database.writing() as sql:
                sql.execute("UPDATE state SET backed_up = ?", (changes,))
            if second := self.second_folder:
                self._copy(path, second)
            with store.database.writing() as sql:
                sql.execute("UPDATE state SET spoiled_until = ''")
        return path

    def upgrade(self, progress: Progress = unwatched) -> None:
        """Bring the schema up to date, once the records as they are lie among the backups."""
        store = self._store
        if store.database.version < len(schema.STEPS):
            name = backup_name(store.ring.store).replace(BACKUP_SUFFIX, _UPGRADED + BACKUP_SUFFIX)
            self._write(store.folder.backups / name, load_clinic(), progress)
        store.database.upgrade()

    def export(self, path: Path, clinic: Clinic, progress: Progress = unwatched) -> None:
        """A backup to take away."""
        self._store.require_administrator()
        self._check_outside(path)
        with self._store.whole:
            with self._store.database.writing() as sql:
                self._store.note(sql, "exported", f"backup to {path}")
            self._write(path, clinic, progress)

    def _check_outside(self, path: Path) -> None:
        if path.resolve().is_relative_to(self._store.folder.path.resolve()):
            raise GlycastError("backup.inside_records")

    def _write(self, path: Path, clinic: Clinic, progress: Progress) -> None:
        store = self._store
        with store.folder.scratch() as copy:
            store.database.copy_to(copy, store.secret.database, progress)
            keys, settings = store.ring.to_bytes(store.secret), msgspec.json.encode(clinic)
            write_archive(path, {KEY_FILE: keys, SETTINGS: settings, DATABASE: copy})

    def _copy(self, path: Path, folder: Path) -> None:
        if not folder.is_dir():
            raise GlycastError("backup.second_folder_missing", path=str(folder))
        with replacing(folder / path.name) as partial:
            shutil.copyfile(path, partial)
        own = [backup for backup in backups_in(folder) if backup.store == self._store.ring.store]
        self._rotate(folder / path.name, own)

    def _rotate(self, newest: Path, backups: list[Backup]) -> None:
        rotating = [backup for backup in backups if not (backup.before_restore or backup.before_upgrade)]
        kept = worth_keeping([backup.made for backup in rotating])
        stale = [*self._spoiled(backups), *(backup for backup in rotating if backup.made not in kept)]
        half_written = newest.parent.glob(f".*{BACKUP_SUFFIX}")
        with disk_errors(newest.parent):
            for path in {*(backup.path for backup in stale), *half_written} - {newest}:
                path.unlink()

    def _spoiled(self, backups: list[Backup]) -> list[Backup]:
        with self._store.database.reading() as sql:
            (until,) = sql.execute("SELECT spoiled_until FROM state").fetchone()
        return [backup for backup in backups if until and backup.made <= datetime.fromisoformat(until)]
