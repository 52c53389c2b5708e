"""Words that the records' screens share."""

from datetime import datetime

from PySide6.QtCore import QCoreApplication

from engine.records.vault.location import BACKUP_SUFFIX


def backup_kinds() -> str:
    return QCoreApplication.translate("records", "Glycast backups (*{})").format(BACKUP_SUFFIX)


def moment(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"
