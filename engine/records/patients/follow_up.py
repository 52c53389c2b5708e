"""How a follow-up can be closed, and what that does to a patient's results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

import msgspec
import numpy as np

from engine.programme.activities import Activity, ActivityKind
from engine.timeline.facts import Facts, Mark, Timeline
from engine.variables.catalogue import in_group
from engine.variables.days import day_number


class FollowUp(StrEnum):
    CONTACTED = "contacted"
    BOOKED = "booked"
    DECLINED = "declined"
    CONFIRMED = "confirmed"
    NOT_CONFIRMED = "not_confirmed"

    @property
    def resolves(self) -> bool:
        """Whether it settles a result in the diabetes range. A call or a booking does not."""
        return self in (FollowUp.CONFIRMED, FollowUp.NOT_CONFIRMED)


class DatedResult(NamedTuple):
    """It is the same result however many visits repeat it."""

    test: str
    day: int | None
    typed: float


class Closing(msgspec.Struct, frozen=True, tag="closing"):
    at: str
    who: str
    outcome: FollowUp
    results: tuple[DatedResult, ...]
    """Every glucose result that was known at the time, whatever any guideline makes of it."""


def activities_among(events: Iterable[object]) -> list[Activity]:
    """A closed follow-up is read as an activity too."""
    return [
        _as_activity(each) if isinstance(each, Closing) else each
        for each in events
        if isinstance(each, Closing | Activity)
    ]


def _as_activity(closing: Closing) -> Activity:
    day = day_number(datetime.fromisoformat(closing.at).astimezone().date())
    return Activity(ActivityKind(closing.outcome), int(day), at=closing.at, who=closing.who)


def confirmation(closings: Sequence[Closing]) -> Closing | None:
    """The follow-up that confirmed diabetes, unless a later one took that back."""
    verdicts = [closing for closing in closings if closing.outcome.resolves]
    return verdicts[-1] if verdicts and verdicts[-1].outcome is FollowUp.CONFIRMED else None


def results_in(timeline: Timeline) -> list[tuple[DatedResult, ...]]:
    """For each patient."""
    results: list[dict[DatedResult, None]] = [{} for _ in range(len(timeline))]
    for test in in_group("glucose"):
        if facts := timeline.facts.get(test):
            for patient, result in _listed(facts.take(facts.sound)):
                results[patient][result] = None
    return list(map(tuple, results))


def with_closings(timeline: Timeline, closings: Mapping[int, Sequence[Closing]]) -> Timeline:
    """`closings` are by patient, the oldest first."""
    marks: dict[tuple[int, DatedResult], int] = {}
    for patient, theirs in closings.items():
        for closing in theirs:
            dismisses = closing.outcome is FollowUp.NOT_CONFIRMED
            mark = Mark.SEEN | Mark.SETTLED * closing.outcome.resolves | Mark.DISMISSED * dismisses
            # A register may repeat a result without its date.
            for result in (*closing.results, *(each._replace(day=None) for each in closing.results)):
                marks[patient, result] = marks.get((patient, result), 0) | mark

    def marked(facts: Facts) -> Facts:
        if facts.variable.group != "glucose" or not marks:
            return facts
        rows, added = np.isin(facts.patients, list(closings)), facts.marks.copy()
        added[rows] |= np.array([marks.get(each, 0) for each in _listed(facts.take(rows))], dtype=np.uint8)
        return replace(facts, marks=added)

    confirmed = timeline.confirmed.copy()
    confirmed[list(closings)] = [confirmation(each) is not None for each in closings.values()]
    return replace(timeline.changed(marked), confirmed=confirmed)


def _listed(facts: Facts) -> list[tuple[int, DatedResult]]:
    columns = (facts.patients, facts.dated, facts.days, facts.column.typed)
    return [
        (patient, DatedResult(facts.variable.name, int(day) if dated else None, typed))
        for patient, dated, day, typed in zip(*(each.tolist() for each in columns), strict=True)
    ]
