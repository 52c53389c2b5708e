"""A worklist's groups and figures in the clinic's words, for the screen and for paper."""

from PySide6.QtCore import QCoreApplication

from desktop.ui.theme import BAND_TONES, STATUS_TONES, Tone
from engine.variables.cohort import Cohort
from engine.worklist.expected_cases import Expected
from engine.worklist.ranking import Aside, Group


def group_labels() -> dict[Group, str]:
    return {
        Group.URGENT: QCoreApplication.translate("worklist", "See today"),
        Group.DIABETES_RANGE: QCoreApplication.translate("worklist", "Diabetes range"),
        Group.HIGH: QCoreApplication.translate("worklist", "High risk"),
        Group.NEEDS_REVIEW: QCoreApplication.translate("worklist", "Needs review"),
        Group.RAISED: QCoreApplication.translate("worklist", "Raised risk"),
        Group.NO_FIGURE: QCoreApplication.translate("worklist", "No figure"),
        Group.LOW: QCoreApplication.translate("worklist", "Low risk"),
        Group.NOT_ELIGIBLE: QCoreApplication.translate("worklist", "Not eligible"),
        Group.SET_ASIDE: QCoreApplication.translate("worklist", "Set aside"),
    }


def group_tone(group: Group) -> Tone:
    return (STATUS_TONES | BAND_TONES).get(group.name.lower(), Tone.MUTED)


def aside_labels() -> dict[Aside, str]:
    return {
        Aside.EARLIER_VISIT: QCoreApplication.translate("worklist", "Counted in another row"),
        Aside.MOVED_AWAY: QCoreApplication.translate("worklist", "Moved away"),
        Aside.DEAD: QCoreApplication.translate("worklist", "Has died"),
    }


def cautions(cohort: Cohort) -> str:
    """What the sheet left unknown, that anyone ringing these patients should know."""
    diagnosed = QCoreApplication.translate(
        "worklist", "The sheet does not say who already has diabetes. The figures do not apply to them."
    )
    gone = QCoreApplication.translate(
        "worklist", "The sheet's contact status was not understood, so the dead may still be listed."
    )
    return " ".join([diagnosed] * cohort.may_hold_diabetes + [gone] * ("contact_status" in cohort.unsettled))


def waiting(rows: int, alarming: int) -> str:
    """They are on no list, so the worklist must not seem complete without them."""
    text = QCoreApplication.translate(
        "worklist",
        "Results waiting for a patient: {:,}, of which urgent or in the diabetes range: {:,}. "
        "See the Records menu.",
    )
    return text.format(rows, alarming) if rows else ""


def patients(count: int) -> str:
    if count == 1:
        return QCoreApplication.translate("worklist", "1 patient")
    return QCoreApplication.translate("worklist", "{:,} patients").format(count)


def years(count: int) -> str:
    if count == 1:
        return QCoreApplication.translate("worklist", "1 year")
    return QCoreApplication.translate("worklist", "{} years").format(count)


def about(cases: float) -> str:
    if cases < 0.5:
        return QCoreApplication.translate("worklist", "fewer than 1")
    return QCoreApplication.translate("worklist", "about {:,}").format(int(cases + 0.5))


def likely(expected: Expected) -> str:
    return QCoreApplication.translate("worklist", "{:,} to {:,}").format(expected.fewest, expected.most)
