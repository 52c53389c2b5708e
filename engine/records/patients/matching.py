"""A sheet beside the records: whose each row is, which rows are stored already, and what has to be asked."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

import numpy as np

from engine.assessment.rules.guidelines import Guideline
from engine.records.patients.claims import claimed, disputed_ids, with_claims
from engine.records.patients.identifiers import (
    MADE,
    NATIONAL,
    PatientSummary,
    StoredPatient,
    identifiers_in,
    made_id,
    owners_of,
    resembling,
)
from engine.records.patients.index import read_digests, timeline_for, with_ids
from engine.records.patients.packing import Packed, Terms, fingerprint
from engine.records.patients.stored import new_keys
from engine.records.vault.database import AMONG, Sql, listed
from engine.timeline.identity import Identity, People, identities_of, name_and_birth, people_of
from engine.timeline.known import Known, occasions_of
from engine.timeline.sheet import View, judged
from engine.variables.catalogue import CATALOGUE
from engine.variables.cohort import Cohort, Fault
from engine.variables.days import day_number
from engine.variables.derived import as_entered


@dataclass(slots=True)
class Arrival:
    """One person in a sheet."""

    identity: Identity
    identifiers: tuple[str, ...]
    """Their record number first."""
    rows: list[int] = field(default_factory=list)
    """Those that are not stored yet."""


@dataclass(frozen=True)
class Conflict:
    """Someone in a sheet who may or may not be a patient who is known already."""

    rows: list[int]
    patient_id: str
    in_sheet: Identity
    known: StoredPatient
    """From the records or, for a new id, the sheet's first person with it."""
    same_id: bool
    """They have that patient's id, but differ. Otherwise they have another id, but are alike."""

    @property
    def row(self) -> int:
        return self.rows[0]


@dataclass
class ImportReview:
    """What storing a sheet does with each of its rows."""

    new: list[int] = field(default_factory=list)
    waiting: list[int] = field(default_factory=list)
    """Bare results whose patient is unknown, and the rows of conflicts that nobody has settled."""
    conflicts: list[Conflict] = field(default_factory=list)
    repeated: int = 0
    """Rows that are stored already, or that the sheet holds twice."""
    new_patients: int = 0
    without_id: int = 0
    """How many of the new patients are given an id."""


@dataclass(frozen=True, slots=True)
class Placement:
    arrival: Arrival
    key: str
    """The key that the rows are stored under, which a merge may have redirected to `patient`."""
    patient: StoredPatient


class SheetMatch:
    def __init__(
        self, sql: Sql, terms: Terms, sheet: Cohort, today: date, people: People | None = None
    ) -> None:
        self._sql, self._terms, self._today = sql, terms, today
        self._sheet = as_entered(sheet, today)
        self.people = people or people_of(self._sheet, today)
        self._identities = identities_of(self._sheet)
        self.entries = with_ids(self._sheet, self._ids())
        self.arrivals = self._arrivals()
        self._owners = owners_of(sql, {each for arrival in self.arrivals for each in arrival.identifiers})

    def judged(self, sheet: Cohort, view: View, guideline: Guideline) -> Known:
        """The sheet, with all that is stored of its patients."""
        owners = (self._owner(arrival, self._owners) for arrival in self.arrivals)
        keys = [
            found[1].key if found and found[1].may_be(arrival.identity, self._today) else None
            for arrival, found in zip(self.arrivals, owners, strict=True)
        ]
        earlier = None
        if any(keys):
            asked = occasions_of(self._sheet, self.people.patients, np.arange(len(sheet)), self._today)
            earliest = np.full(len(keys), day_number(self._today) + 1)
            np.minimum.at(earliest, asked.patients, asked.known_by)
            earlier = timeline_for(self._sql, self._terms, keys, read_digests(self._sql, keys), earliest)
        known = judged(sheet, view, guideline, self._today, self.people, earlier)
        ids = [arrival.identifiers[0] for arrival in self.arrivals]
        waits = claimed(self._sql, self._terms, keys, ids, self._today)
        return with_claims(known, waits if view is View.BY_PATIENT else waits[self.people.patients])

    @cached_property
    def packed(self) -> Packed:
        return self._terms.pack(self.entries)

    @cached_property
    def fingerprints(self) -> list[int]:
        return [fingerprint(readings + texts) for readings, texts in zip(*self.packed, strict=True)]

    @cached_property
    def stored(self) -> dict[int, tuple[str, bool]]:
        """By fingerprint, the visit that holds the same row, and whether that has found its patient."""
        rows = self._sql.execute(
            f"SELECT fingerprint, key, patient IS NOT NULL FROM visits WHERE fingerprint {AMONG}",
            (listed(map(self._sql.private, self.fingerprints)),),
        )
        return {mark: (key, bool(is_placed)) for mark, key, is_placed in rows}

    def placed(
        self, same_person: Collection[int] = (), *, unasked: bool = False
    ) -> tuple[ImportReview, list[Placement]]:
        """`same_person` are rows of conflicts that were settled so. With nobody to ask, namesakes wait."""
        review, placements, owners = ImportReview(), [], dict(self._owners)
        arrivals = self._with_new_rows()
        unknown = [each for each in arrivals if not self._owner(each, owners)]
        alike = dict(
            zip(map(id, unknown), resembling(self._sql, [each.identity for each in unknown]), strict=True)
        )
        keys, disputed = iter(new_keys(len(arrivals))), disputed_ids(self._sql, self._terms)
        lost_ids = (self._sheet.column(CATALOGUE["patient_id"]).faults == Fault.UNREADABLE).tolist()
        # In order of id, the indexes are written, and later read, from end to end.
        for arrival in sorted(
            arrivals, key=lambda each: (not each.identity.is_described, each.identifiers[0])
        ):
            identity, patient_id, found = (
                arrival.identity,
                arrival.identifiers[0],
                self._owner(arrival, owners),
            )
            waits = not found and (not identity.is_described or lost_ids[arrival.rows[0]])
            waits = waits or (not identity.is_described and patient_id in disputed)
            doubted = found[1] if found and not found[1].may_be(identity, self._today) else None
            doubted = doubted if found else alike.get(id(arrival))
            if doubted and same_person and any(row in same_person for row in arrival.rows):
                found, waits = found or (doubted.key, doubted), False
            elif doubted:
                review.conflicts.append(
                    Conflict(arrival.rows, patient_id, identity, doubted, same_id=bool(found))
                )
                waits = waits or bool(found) or (unasked and doubted.may_be(identity, self._today))
            if waits:
                review.waiting += arrival.rows
                continue
            if not found:
                key = next(keys)
                found = key, StoredPatient(key, patient_id, PatientSummary(identity))
                review.new_patients += 1
                review.without_id += not self.people.ids[arrival.rows[0]]
            for identifier in arrival.identifiers:
                owners.setdefault(identifier, found)
            review.new += arrival.rows
            placements.append(Placement(arrival, *found))
        review.repeated = len(self.entries) - len(review.new) - len(review.waiting)
        conflicts = sorted(review.conflicts, key=lambda each: each.row)
        return replace(review, new=sorted(review.new), conflicts=conflicts), placements

    def unknown(self, placement: Placement) -> list[str]:
        """The identifiers that it brings to the records."""
        return [each for each in placement.arrival.identifiers if each not in self._owners]

    def _owner(
        self, arrival: Arrival, owners: dict[str, tuple[str, StoredPatient]]
    ) -> tuple[str, StoredPatient] | None:
        for identifier in arrival.identifiers:
            found = owners.get(identifier)
            # A national number that was typed for the wrong person makes no claim on them.
            if found and (identifier[0] != NATIONAL or found[1].may_be(arrival.identity, self._today)):
                return found
        return None

    def _with_new_rows(self) -> list[Arrival]:
        arrivals = [Arrival(each.identity, each.identifiers) for each in self.arrivals]
        seen = {mark for mark, (_, is_placed) in self.stored.items() if is_placed}
        for row, (person, mark) in enumerate(
            zip(self.people.patients.tolist(), self.fingerprints, strict=True)
        ):
            if mark not in seen:
                seen.add(mark)
                arrivals[person].rows.append(row)
        return [each for each in arrivals if each.rows]

    def _arrivals(self) -> list[Arrival]:
        arrivals: list[Arrival] = []
        rows = zip(self.people.patients.tolist(), self._identities, identifiers_in(self.entries), strict=True)
        for person, identity, identifiers in rows:
            if person == len(arrivals):
                arrivals.append(Arrival(identity, identifiers))
                continue
            arrival = arrivals[person]
            arrival.identity = arrival.identity.completed_by(identity)
            if identifiers != arrival.identifiers:
                arrival.identifiers = tuple(sorted({*arrival.identifiers, *identifiers}, key=_precedence))
        return arrivals

    def _ids(self) -> list[str]:
        """A made id follows from the row's entries, so that the same file makes the same ids again."""
        ids = self.people.ids.tolist()
        rows = np.flatnonzero(self.people.ids == "")
        identities = [self._identities[row] for row in rows.tolist()]
        for row, made in zip(
            rows.tolist(), made_ids(self._terms, self._sheet.take(rows), identities), strict=True
        ):
            ids[row] = made
        return list(ids)


def made_ids(terms: Terms, rows: Cohort, identities: list[Identity]) -> list[str]:
    ids = []
    # Two people in a sheet without names may well have the same entries.
    alike: Counter[bytes] = Counter()
    for identity, readings, texts in zip(identities, *terms.pack(rows.without("patient_id")), strict=True):
        if identity.name and identity.born is not None:
            ids.append(made_id(name_and_birth(identity.name, identity.born).encode()))
        else:
            alike[readings + texts] += 1
            ids.append(made_id(readings + texts + str(alike[readings + texts]).encode()))
    return ids


def _precedence(identifier: str) -> tuple[bool, bool, str]:
    return identifier[0] == NATIONAL, identifier.startswith(MADE), identifier
