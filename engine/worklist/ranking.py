"""A cohort as work to be done: who comes first, who matches a search, and who stays off a call list."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Integers, Texts
from engine.assessment.assessment import Assessment
from engine.assessment.codes import Band, Status, Step
from engine.assessment.rules.criteria import any_of
from engine.variables.catalogue import CATALOGUE
from engine.variables.days import calendar_dates
from engine.variables.words import folded

_SORTED_LETTERS = 24
_CONTACT = CATALOGUE["contact_status"].choices


class Group(IntEnum):
    """Each row is in one. They are listed in the order in which they need attention."""

    URGENT = 0
    DIABETES_RANGE = 1
    HIGH = 2
    NEEDS_REVIEW = 3
    """Above the lesser risks, since the faulty cell may be hiding a worse one."""
    RAISED = 4
    NO_FIGURE = 5
    LOW = 6
    NOT_ELIGIBLE = 7
    SET_ASIDE = 8


class Aside(IntEnum):
    """Why a row is set aside: left out of call lists, plans and expected cases."""

    NO = 0
    EARLIER_VISIT = 1
    MOVED_AWAY = 2
    DEAD = 3


class Order(StrEnum):
    ATTENTION = "attention"
    ROW = "row"
    PATIENT_ID = "patient_id"
    NAME = "name"
    AGE = "age"
    RISK = "risk"
    UNDIAGNOSED = "undiagnosed"
    STEP = "step"
    TEST_DUE = "test_due"
    FOLLOW_UP = "follow_up"


@dataclass(frozen=True)
class Filter:
    groups: frozenset[Group] = frozenset()
    """Empty for every group."""
    test_due: bool = False
    follow_up: str | None = None
    """A state, "" for those who have none yet, or None for everyone."""


class Worklist:
    """Rows are always positions in the assessment. Making one takes a while; using it does not."""

    def __init__(
        self, assessment: Assessment, follow_ups: Texts | None = None, leading: Integers | None = None
    ) -> None:
        """`leading` are the rows that stand for their patients, where some have several."""
        cohort = assessment.cohort
        self.assessment = assessment
        self.follow_ups = np.full(len(cohort), "", dtype=object) if follow_ups is None else follow_ups
        self.aside = _set_aside(assessment, leading)
        self.groups = np.where(self.aside == Aside.NO, _groups(assessment), Group.SET_ASIDE)
        self.ranked = self._ranked()
        self._names = [_folded(name) for name in cohort.text("name")]
        self._ids = [_folded(each) for each in cohort.text("patient_id")]
        born = calendar_dates(cohort.values("birth_date")).astype(str)
        born[~cohort.known("birth_date")] = ""
        self._sought = list(map(" ".join, zip(self._names, self._ids, born.tolist(), strict=True)))

    def __len__(self) -> int:
        return len(self.groups)

    def counts(self) -> dict[Group, int]:
        return dict(zip(Group, np.bincount(self.groups, minlength=len(Group)).tolist(), strict=True))

    def filtered(self, by: Filter) -> Integers:
        """The rows that pass, with those who most need attention first."""
        kept = np.isin(self.groups, list(by.groups or Group))
        if by.test_due:
            kept &= self.assessment.test_due_now & (self.aside == Aside.NO)
        if by.follow_up is not None:
            kept &= self.follow_ups == by.follow_up
        return self.ranked[kept[self.ranked]]

    def found(self, rows: Integers, search: str) -> Integers:
        """Those whose name, id or birth date holds each word, whatever its case and accents."""
        for word in _folded(search).split():
            holds = np.fromiter((word in text for text in self._sought), dtype=bool, count=len(self))
            rows = rows[holds[rows]]
        return rows

    def ordered(self, rows: Integers, order: Order, *, descending: bool = False) -> Integers:
        """Blanks go last either way, and ties keep their order."""
        keys = self._keys(order)[rows].astype(float)
        return rows[np.argsort(-keys if descending else keys, kind="stable")]

    def to_call(self, rows: Integers) -> Integers:
        return rows.compress(self.aside[rows] == Aside.NO)

    def row_of(self, earlier: "Worklist", row: int) -> int | None:
        """Where a patient of an earlier list is now. A sheet's rows stay put; stored patients come and go."""
        if self._ids == earlier._ids:
            return row
        wanted = earlier.assessment.cohort.text("patient_id")[row]
        rows = np.flatnonzero(self.assessment.cohort.text("patient_id") == wanted)
        return int(rows[0]) if len(rows) else None

    def _ranked(self) -> Integers:
        assessment = self.assessment
        # A high random glucose may be diabetes already, and a very high pressure cannot wait either.
        pressing = [
            assessment.steps == Step.TEST_FASTING.code,
            *(rows for _, rows in assessment.triage.alerts),
        ]
        suspect = any_of(pressing) & (self.groups > Group.DIABETES_RANGE) & (self.aside == Aside.NO)
        return np.lexsort((-assessment.risk, ~suspect, np.where(suspect, Group.HIGH, self.groups)))

    def _keys(self, order: Order) -> Floats | Integers:
        match order:
            case Order.ATTENTION:
                return np.argsort(self.ranked)
            case Order.ROW:
                return np.arange(len(self))
            case Order.PATIENT_ID:
                return self._places_by_id
            case Order.NAME:
                return self._places_by_name
            case Order.AGE:
                return self.assessment.cohort.values("age")
            case Order.RISK:
                return self.assessment.risk
            case Order.UNDIAGNOSED:
                return self.assessment.undiagnosed_risk
            case Order.STEP:
                return self.assessment.steps
            case Order.TEST_DUE:
                return self.assessment.next_test_due
            case Order.FOLLOW_UP:
                return _places(self.follow_ups.tolist())

    @cached_property
    def _places_by_id(self) -> Floats:
        # Padded, so that 9 comes before 10.
        return _places([each and each.rjust(_SORTED_LETTERS) for each in self._ids])

    @cached_property
    def _places_by_name(self) -> Floats:
        return _places(self._names)


def _groups(assessment: Assessment) -> Integers:
    by_status = np.array([Group.__members__.get(status.name, -1) for status in Status])[assessment.statuses]
    by_band = np.array([*(Group[band.name] for band in Band), Group.NO_FIGURE])[assessment.bands]
    return np.select([assessment.see_today, assessment.assessed], [Group.URGENT, by_band], by_status)


def _set_aside(assessment: Assessment, leading: Integers | None) -> Integers:
    earlier = np.full(len(assessment), leading is not None)
    if leading is not None:
        earlier[leading] = False
    contact = assessment.cohort.values("contact_status")
    reasons = {
        Aside.EARLIER_VISIT: earlier,
        Aside.DEAD: contact == _CONTACT.index("dead"),
        Aside.MOVED_AWAY: contact == _CONTACT.index("moved away"),
    }
    return np.select(list(reasons.values()), list(reasons), Aside.NO)


def _folded(text: str) -> str:
    return folded(text).replace("'", "").replace("’", "").replace(",", " ")


def _places(texts: list[str]) -> Floats:
    """Each text's place in the alphabet of them all; NaN for a blank."""
    starts = np.array(texts, dtype=f"U{_SORTED_LETTERS}")
    return np.where(starts == "", np.nan, np.unique(starts, return_inverse=True)[1])
