"""What the worklist says of each patient. Words are worked out only for the rows that someone looks at."""

from enum import Enum, auto

import numpy as np
from PySide6.QtCore import QCoreApplication

from desktop.records.words import follow_up_labels
from desktop.ui.theme import Tone
from desktop.worklist import words
from engine.arrays import Integers
from engine.assessment.codes import Status
from engine.records.patients.follow_up import FollowUp
from engine.text.messages import Chance, Day, message
from engine.variables.days import day_of
from engine.variables.wording import Wording
from engine.worklist.ranking import Aside, Group, Worklist


class WorklistColumn(Enum):
    """A column of the worklist."""

    ROW = auto()
    PATIENT_ID = auto()
    NAME = auto()
    AGE = auto()
    PHONE = auto()
    GROUP = auto()
    FOLLOW_UP = auto()
    RISK = auto()
    UNDIAGNOSED = auto()
    STEP = auto()
    TEST_DUE = auto()
    WHY = auto()


def titles(horizon: int) -> dict[WorklistColumn, str]:
    return {
        WorklistColumn.ROW: QCoreApplication.translate("worklist", "Row"),
        WorklistColumn.PATIENT_ID: QCoreApplication.translate("worklist", "Id"),
        WorklistColumn.NAME: QCoreApplication.translate("worklist", "Name"),
        WorklistColumn.AGE: QCoreApplication.translate("worklist", "Age"),
        WorklistColumn.PHONE: QCoreApplication.translate("worklist", "Phone"),
        WorklistColumn.GROUP: QCoreApplication.translate("worklist", "Attention"),
        WorklistColumn.RISK: QCoreApplication.translate("worklist", "Within {}").format(words.years(horizon)),
        WorklistColumn.UNDIAGNOSED: QCoreApplication.translate("worklist", "May have it now"),
        WorklistColumn.STEP: QCoreApplication.translate("worklist", "Next step"),
        WorklistColumn.TEST_DUE: QCoreApplication.translate("worklist", "Test due"),
        WorklistColumn.FOLLOW_UP: QCoreApplication.translate("worklist", "Follow-up"),
        WorklistColumn.WHY: QCoreApplication.translate("worklist", "Why"),
    }


def parts_of(worklist: Worklist, *, stored: bool) -> list[WorklistColumn]:
    """The columns that have something to say about these patients."""
    assessment = worklist.assessment
    has = {name: bool(assessment.cohort.text(name).any()) for name in ("patient_id", "name", "phone")}
    wanted = {
        WorklistColumn.ROW: not has["patient_id"],
        WorklistColumn.PATIENT_ID: has["patient_id"],
        WorklistColumn.NAME: has["name"],
        WorklistColumn.PHONE: has["phone"],
        WorklistColumn.UNDIAGNOSED: not np.isnan(assessment.undiagnosed_risk).all(),
        WorklistColumn.FOLLOW_UP: stored,
    }
    return [part for part in WorklistColumn if wanted.get(part, True)]


class PatientTexts:
    """Some rows of a worklist, addressed by their place among these."""

    def __init__(self, worklist: Worklist, rows: Integers) -> None:
        self._worklist, self._rows = worklist, rows
        self._assessment = worklist.assessment.take(rows)
        self._say = Wording("en", self._assessment.clinic.units)
        self._groups, self._asides = words.group_labels(), words.aside_labels()

    def __len__(self) -> int:
        return len(self._rows)

    def text(self, place: int, part: WorklistColumn) -> str:
        assessment, row = self._assessment, self._rows[place]
        cohort = assessment.cohort
        match part:
            case WorklistColumn.ROW:
                return str(row + 1 if cohort.source_rows is None else cohort.source_rows[place])
            case WorklistColumn.PATIENT_ID | WorklistColumn.NAME | WorklistColumn.PHONE:
                return " ".join(cohort.text(part.name.lower())[place].splitlines())
            case WorklistColumn.AGE:
                age = cohort.values("age")[place]
                return "" if np.isnan(age) else str(int(age))
            case WorklistColumn.GROUP:
                aside = Aside(self._worklist.aside[row])
                return self._asides[aside] if aside else self._groups[Group(self._worklist.groups[row])]
            case WorklistColumn.RISK:
                return self._in_100(Chance(assessment.risk[place]))
            case WorklistColumn.UNDIAGNOSED:
                return self._in_100(Chance(assessment.undiagnosed_risk[place]))
            case WorklistColumn.STEP:
                return self._say(assessment.headline_of(place))
            case WorklistColumn.TEST_DUE:
                due = assessment.next_test_due[place]
                if assessment.test_due_now[place]:
                    return QCoreApplication.translate("worklist", "Now")
                return "" if np.isnan(due) else self._say(Day(day_of(due)))
            case WorklistColumn.FOLLOW_UP:
                state = self._worklist.follow_ups[row]
                return follow_up_labels()[FollowUp(state)] if state else ""
            case WorklistColumn.WHY:
                return " ".join(filter(None, (assessment.notes[place], assessment.drivers[place])))

    def tone(self, place: int) -> Tone:
        return words.group_tone(Group(self._worklist.groups[self._rows[place]]))

    def in_full(self, place: int, part: WorklistColumn) -> str:
        """What a cell's few words stand for."""
        if part is WorklistColumn.STEP:
            return str(self._assessment.next_step[place])
        if part in (WorklistColumn.GROUP, WorklistColumn.RISK):
            return str(self._assessment.notes[place])
        return (
            self.text(place, part)
            if part in (WorklistColumn.PATIENT_ID, WorklistColumn.NAME, WorklistColumn.WHY)
            else ""
        )

    def who(self, place: int) -> str:
        row = QCoreApplication.translate("worklist", "row {}").format(self.text(place, WorklistColumn.ROW))
        return self.text(place, WorklistColumn.NAME) or self.text(place, WorklistColumn.PATIENT_ID) or row

    def needs_review(self, place: int) -> bool:
        return bool(self._assessment.statuses[place] == Status.NEEDS_REVIEW.code)

    def _in_100(self, chance: Chance) -> str:
        return "" if np.isnan(chance.low) else self._say(message("in_100", count=chance))
