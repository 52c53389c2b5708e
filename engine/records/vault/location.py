"""Where a clinic's records lie. The window asks at start-up, so nothing heavy is imported here."""

import os
from pathlib import Path

from engine.clinic import Clinic
from engine.files import home

KEY_FILE = "keys.json"
DATABASE = "records.db"
LINK = "server.json"
SECOND_FOLDER = "second-folder.txt"
BACKUPS = "backups"
BACKUP_SUFFIX = ".glycast-backup"
_OWN_FOLDER = "Glycast records"


def records_path(clinic: Clinic) -> Path:
    return Path(clinic.records_folder) if clinic.records_folder else home() / "records"


def holds_records(path: Path) -> bool:
    """Whether any part of a clinic's records is there, so that new ones must not be started over it."""
    try:
        whole = any((path / name).exists() for name in (KEY_FILE, DATABASE, LINK))
        return whole or any((path / BACKUPS).glob(f"*{BACKUP_SUFFIX}"))
    except OSError:
        return True


def is_linked(path: Path) -> bool:
    """Whether the records are on a server, and this folder only says where."""
    return os.path.exists(path / LINK)  # noqa: PTH110  It is false, and no error, for a folder out of reach.


def is_set_up(clinic: Clinic) -> bool:
    """A chosen folder that is out of reach, such as an unplugged drive, still counts."""
    return bool(clinic.records_folder) or holds_records(records_path(clinic))


def inside(chosen: Path) -> Path:
    """The records' own folder, given one that the user picked."""
    return chosen if chosen.name == _OWN_FOLDER or holds_records(chosen) else chosen / _OWN_FOLDER
