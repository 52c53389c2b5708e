"""What the records keep of a patient: versions of visits, and events. Neither is ever changed.

Each has a key that no other workstation will make, and a counter that orders it. All that says anything
about a patient is in one `content`, which no query looks into.
"""

import hashlib
import secrets
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import msgspec
import numpy as np

from engine.arrays import Floats, Integers
from engine.assessment.rules.dates import first_known
from engine.programme.activities import Activity
from engine.records.patients.assessor import Shown
from engine.records.patients.follow_up import Closing, activities_among, with_closings
from engine.records.patients.packing import Packed, Terms
from engine.records.vault.database import AMONG, Sql, listed
from engine.timeline.facts import Timeline
from engine.variables.cohort import Cohort, Rows


class VisitContent(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    readings: bytes
    texts: bytes
    at: str
    who: str
    typed: bool
    """Whether the visit began in the form, and not in a sheet."""
    placed: float | None
    """The day that an undated sheet was said to be of."""
    shown: Shown | None
    """None for a result that waited for its patient."""
    replaces: str | None = None
    """The version that this one corrects."""
    stands_alone: bool = False
    """It makes a patient even if it is a bare result: staff have corrected it, or 0.1.0 stored it."""
    combines: tuple[str, ...] = ()
    """The corrections, made on separate copies of the records, that a merge combined into this version."""
    disputed: tuple[str, ...] = ()
    """The entries that those corrections disagree on."""


class NewId(msgspec.Struct, frozen=True, tag="id"):
    at: str
    who: str
    old: str
    new: str


class Merge(msgspec.Struct, frozen=True, tag="merge"):
    """Of the event's patient into another or, with no `survivor`, its undoing."""

    at: str
    who: str
    patient_id: str
    survivor: str | None


PatientEvent = Activity | Closing | NewId | Merge
_VISITS, _EVENTS = msgspec.msgpack.Decoder(VisitContent), msgspec.msgpack.Decoder(PatientEvent)


class Version(NamedTuple):
    counter: int
    key: str
    visit: str
    """The key of the visit's first version."""
    patient: str
    content: VisitContent


def new_keys(count: int) -> list[str]:
    """Random, but those of one call are in order, so that an index is written from end to end."""
    start = secrets.token_hex(8)
    return [f"{start}{number:06x}" for number in range(count)]


def next_counter(sql: Sql) -> int:
    return int(sql.execute("UPDATE state SET counter = counter + 1 RETURNING counter").fetchall()[0][0])


def add_events(sql: Sql, events: Sequence[tuple[str, PatientEvent]]) -> None:
    counter = next_counter(sql)
    rows = zip(new_keys(len(events)), events, strict=True)
    sql.executemany(
        "INSERT INTO events VALUES (?, ?, ?, ?)",
        ((key, patient, counter, msgspec.msgpack.encode(event)) for key, (patient, event) in rows),
    )


def derived_key(*parts: object) -> str:
    """For a row that every copy of the records would make alike, so that a merge finds it is the same."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:22]


def note_removed(sql: Sql, keys: Iterable[str]) -> None:
    """So that another copy of the records cannot bring them back."""
    sql.executemany("INSERT INTO removed VALUES (?) ON CONFLICT DO NOTHING", ((key,) for key in keys))


class Merges:
    """A merge leaves a redirect, and moves nothing, so that it can be undone."""

    def __init__(self, sql: Sql) -> None:
        self.into: dict[str, str] = dict(sql.execute("SELECT patient, survivor FROM merged").fetchall())

    def survivor(self, patient: str) -> str:
        while patient in self.into:
            patient = self.into[patient]
        return patient

    def numbered(self, patients: Sequence[str | None]) -> dict[str, int]:
        """The place of each of these patients, under their own key and those that were merged into it."""
        places = {key: place for place, key in enumerate(patients) if key}
        return places | {key: places[last] for key in self.into if (last := self.survivor(key)) in places}


def read_versions(sql: Sql, condition: str, *values: object) -> list[Version]:
    rows = sql.execute(
        f"SELECT counter, key, coalesce(visit, key), patient, content FROM visits WHERE {condition}", values
    ).fetchall()
    rows.sort()
    decode = _VISITS.decode
    return [
        Version(counter, key, visit, patient, decode(content))
        for counter, key, visit, patient, content in rows
    ]


def read_events(sql: Sql, places: Mapping[str, int]) -> dict[int, list[tuple[int, PatientEvent]]]:
    """By the patient's place, the oldest first, each with its counter."""
    events: dict[int, list[tuple[int, PatientEvent]]] = {}
    for patient, counter, content in sql.execute(
        f"SELECT patient, counter, content FROM events WHERE patient {AMONG} ORDER BY counter, key",
        (listed(places),),
    ):
        events.setdefault(places[patient], []).append((counter, _EVENTS.decode(content)))
    return events


class ActivityFeed(NamedTuple):
    counter: int
    """Ask for those after this one next."""
    activities: list[tuple[str, Activity]]
    """The oldest first, each with the key of its patient, or of the one that they were merged into."""


def read_activities(sql: Sql, after: int) -> ActivityFeed:
    (counter,) = sql.execute("SELECT counter FROM state").fetchone()
    rows = sql.execute(
        "SELECT patient, content FROM events WHERE counter > ? AND counter <= ? ORDER BY counter, key",
        (after, counter),
    ).fetchall()
    merges = Merges(sql)
    found = [
        (merges.survivor(patient), each)
        for patient, content in rows
        for each in activities_among([_EVENTS.decode(content)])
    ]
    return ActivityFeed(counter, found)


def closings_among(events: Mapping[int, Collection[tuple[int, PatientEvent]]]) -> dict[int, list[Closing]]:
    return {
        place: [each for _, each in theirs if isinstance(each, Closing)] for place, theirs in events.items()
    }


def entries_of(terms: Terms, versions: Sequence[Version]) -> Cohort:
    contents = [each.content for each in versions]
    return terms.unpack(Packed([each.readings for each in contents], [each.texts for each in contents]))


def visit_days(entries: Cohort, placed: Floats) -> Floats:
    """The day that each row is listed under, or NaN."""
    return first_known(first_known(entries.values("visit_date"), entries.values("test_date")), placed)


@dataclass(frozen=True)
class Visits:
    """Some patients' visits as they now read, in the order in which they were stored, with their events."""

    size: int
    """How many patients."""
    versions: Sequence[Version]
    entries: Cohort
    patients: Integers
    counters: Integers
    """Each visit's first version's."""
    placed: Floats
    ranks: Integers
    events: Mapping[int, Sequence[tuple[int, PatientEvent]]]

    @classmethod
    def read(cls, sql: Sql, terms: Terms, patients: Sequence[str | None], until: int | None = None) -> Self:
        """Given `until`, as they stood at that counter."""
        places = Merges(sql).numbered(patients)
        versions, events = read_versions(sql, f"patient {AMONG}", listed(places)), read_events(sql, places)
        if until is not None:
            versions = [each for each in versions if each.counter <= until]
            events = {
                place: [each for each in theirs if each[0] <= until] for place, theirs in events.items()
            }
        return cls.of(terms, len(patients), places, versions, events)

    @classmethod
    def of(
        cls,
        terms: Terms,
        size: int,
        places: Mapping[str, int],
        versions: Sequence[Version],
        events: Mapping[int, Sequence[tuple[int, PatientEvent]]],
    ) -> Self:
        current = list({each.visit: each for each in versions}.values())
        begun = {each.visit: each.counter for each in reversed(versions)}
        patients, ranks, typed = [places[each.patient] for each in current], [], [0] * size
        for patient, version in zip(patients, current, strict=True):
            typed[patient] += version.content.typed
            ranks.append(typed[patient] * version.content.typed)
        return cls(
            size,
            current,
            entries_of(terms, current),
            np.array(patients, dtype=np.int64),
            np.array([begun[each.visit] for each in current], dtype=np.int64),
            np.array([each.content.placed for each in current], dtype=np.float64),
            np.array(ranks, dtype=np.int64),
            events,
        )

    def __len__(self) -> int:
        return len(self.entries)

    def take(self, rows: Rows) -> Self:
        versions = [self.versions[row] for row in np.arange(len(self))[rows]]
        return replace(
            self,
            versions=versions,
            entries=self.entries.take(rows),
            patients=self.patients[rows],
            counters=self.counters[rows],
            placed=self.placed[rows],
            ranks=self.ranks[rows],
        )

    def timeline(self) -> Timeline:
        facts = Timeline.of(self.entries, self.patients, self.ranks, self.placed, self.size)
        return with_closings(facts, closings_among(self.events))
