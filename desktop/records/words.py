"""Words that the records' screens and the worklist share."""

from datetime import datetime

from PySide6.QtCore import QCoreApplication

from engine.records.patients.follow_up import FollowUp
from engine.records.vault.location import BACKUP_SUFFIX


def follow_up_labels() -> dict[FollowUp, str]:
    return {
        FollowUp.CONTACTED: QCoreApplication.translate("records", "Contacted"),
        FollowUp.BOOKED: QCoreApplication.translate("records", "Booked"),
        FollowUp.DECLINED: QCoreApplication.translate("records", "Declined"),
        FollowUp.CONFIRMED: QCoreApplication.translate("records", "Diabetes confirmed"),
        FollowUp.NOT_CONFIRMED: QCoreApplication.translate("records", "Diabetes not confirmed"),
    }


def follow_up_effects() -> dict[FollowUp, str]:
    """What to say before closing a follow-up in a way that settles a result."""
    return {
        FollowUp.CONFIRMED: QCoreApplication.translate(
            "records", "They will count as having diabetes, and get no risk figure."
        ),
        FollowUp.NOT_CONFIRMED: QCoreApplication.translate(
            "records", "Their saved results in the diabetes range will no longer stand."
        ),
    }


def backup_kinds() -> str:
    return QCoreApplication.translate("records", "Glycast backups (*{})").format(BACKUP_SUFFIX)


def moment(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"
