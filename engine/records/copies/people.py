"""Who is who, once two copies' rows lie together.

Two records with one number and no difference in name, age or sex are one patient, as they would be in an
import. If they differ, neither keeps the id, since a later result under it could be either's.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import product
from typing import Self

import msgspec

from engine.records.patients.identifiers import MADE, StoredPatient, give, read_patients, withdraw
from engine.records.patients.stored import (
    Merge,
    Merges,
    NewId,
    PatientEvent,
    derived_key,
    next_counter,
    read_events,
)
from engine.records.vault.database import AMONG, Sql, listed
from engine.records.vault.store import now

BY_MERGE = "(merge of a backup)"
"""Who did it, for what no person decided."""


@dataclass(frozen=True)
class Side:
    """One copy, before the merge."""

    patients: Mapping[str, StoredPatient]
    alone: Mapping[str, StoredPatient]
    """Those whom the other copy lacks."""
    merges: Merges
    identifiers: Mapping[str, str]
    """Less the ids that the other copy has corrected since."""

    @classmethod
    def read(cls, sql: Sql, other: Sql) -> Self:
        patients, merges, known = {p.key: p for p in read_patients(sql, "1 = 1")}, Merges(sql), keys_in(other)
        identifiers = dict(sql.execute("SELECT identifier, patient FROM identifiers").fetchall())
        own = {key for key, _, _ in _identity_events(sql)}
        for key, patient, event in _identity_events(other):
            if isinstance(event, NewId) and key not in own:
                holder = identifiers.get(event.old)
                if holder and merges.survivor(holder) == merges.survivor(patient):
                    del identifiers[event.old]
        return cls(patients, {key: p for key, p in patients.items() if key not in known}, merges, identifiers)

    def patient(self, key: str) -> StoredPatient:
        return self.patients[self.merges.survivor(key)]


def keys_in(sql: Sql) -> set[str]:
    return {key for (key,) in sql.execute("SELECT patient FROM patients UNION SELECT patient FROM merged")}


def reconcile(sql: Sql, sides: Sequence[Side], new_visits: Collection[str]) -> set[str]:
    """Returns the patients whom it touched."""
    ours, theirs = sides
    shared = {
        identifier: (key, other)
        for identifier, key in sorted(ours.identifiers.items())
        if (other := theirs.identifiers.get(identifier, key)) != key
    }
    merges, same = _rebuild_merges(sql), []
    ranks: dict[str, bool] = {}
    for keys in sorted({*shared.values()}, key=sorted):
        a, b = (side.patient(key) for side, key in zip(sides, keys, strict=True))
        if a.may_be(b.identity, date.today()) or b.may_be(a.identity, date.today()):
            same.append(keys)
            ranks |= {merges.survivor(each.key): each.patient_id.startswith(MADE) for each in (a, b)}
    joins = {}
    for keys in same:
        kept, absorbed = sorted(map(merges.survivor, keys), key=lambda key: (ranks.get(key, False), key))
        if kept != absorbed:
            merges.into[absorbed] = joins[absorbed] = kept
    touched = {key for keys in shared.values() for key in keys} | _drop_repeated_rows(sql, merges, new_visits)

    ids, in_use = shown_ids(sql, sides, touched), _in_use(sql, touched | set(joins))
    # A record of which nothing is left needs no redirect, as when one sheet was imported on both copies.
    needed = [key for key in joins if key in in_use or key in joins.values()]
    ids |= shown_ids(sql, sides, needed)
    _add_events(sql, [(key, Merge(now(), BY_MERGE, ids[key], joins[key])) for key in needed])
    merges = _rebuild_merges(sql)
    _share_out_identifiers(sql, sides, shared, merges)
    return touched | set(joins) | set(joins.values())


def shown_ids(sql: Sql, sides: Sequence[Side], keys: Collection[str]) -> dict[str, str]:
    """By key. The last correction of an id counts."""
    order = list(keys)
    events = read_events(sql, {key: place for place, key in enumerate(order)})
    ids: dict[str, str] = {}
    for place, key in enumerate(order):
        theirs = [each for _, each in events.get(place, ())]
        known = [
            *(each.patient_id for each in theirs if isinstance(each, Merge)),
            *sorted(side.patients[key].patient_id for side in sides if key in side.patients),
            *(each.new for each in theirs if isinstance(each, NewId)),
        ]
        ids |= {key: known[-1]} if known else {}
    return ids


def pair_look_alikes(sql: Sql, sides: Sequence[Side]) -> None:
    """Someone whom each copy registered under another id is offered for merging."""
    born: dict[float | None, tuple[list[StoredPatient], ...]] = defaultdict(lambda: ([], []))
    listed_now, merges = keys_in(sql), Merges(sql)
    for place, side in enumerate(sides):
        for patient in side.alone.values():
            if patient.identity.born is not None and patient.key in listed_now:
                born[patient.identity.born][place].append(patient)
    for a, b in (pair for peers in born.values() for pair in product(*peers)):
        if a.identity.resembles(b.identity) and merges.survivor(a.key) != merges.survivor(b.key):
            _pair(sql, a.key, b.key, same_id=False)


def _share_out_identifiers(
    sql: Sql, sides: Sequence[Side], shared: Mapping[str, Sequence[str]], merges: Merges
) -> None:
    owners = {**sides[0].identifiers, **sides[1].identifiers}
    survivors = {merges.survivor(key) for keys in shared.values() for key in keys}
    members, ids = merges.numbered(list(survivors)), shown_ids(sql, sides, survivors)
    alive = {merges.survivor(key) for key in _in_use(sql, members, ("visits",))}
    renamed: list[tuple[str, PatientEvent]] = []
    for identifier, keys in shared.items():
        claimants = sorted(key for key in keys if merges.survivor(key) in alive) or sorted(keys)
        if len(people := set(map(merges.survivor, claimants)) & alive) > 1:
            _pair(sql, *people, same_id=True)
            for key in sorted(each for each in people if ids[each] == identifier):
                ids[key] = f"{identifier}-{derived_key(key)[:4].upper()}"
                owners[ids[key]] = key
                renamed.append((key, NewId(now(), BY_MERGE, identifier, ids[key])))
                claimants = [each for each in claimants if merges.survivor(each) != key]
        del owners[identifier]
        owners |= dict.fromkeys([identifier], claimants[0]) if claimants else {}
    _add_events(sql, renamed)
    held = dict(sql.execute("SELECT identifier, patient FROM identifiers").fetchall())
    withdraw(sql, (identifier for identifier, key in held.items() if owners.get(identifier) != key))
    give(sql, {identifier: key for identifier, key in owners.items() if held.get(identifier) != key})


def _drop_repeated_rows(sql: Sql, merges: Merges, new_visits: Collection[str]) -> set[str]:
    """A row that was imported on both copies is kept once, with the corrections and imports of both."""
    rows = sql.execute(
        "SELECT fingerprint, key, patient, import, "
        "EXISTS (SELECT 1 FROM visits AS later WHERE later.visit = visits.key) FROM visits "
        f"WHERE visit IS NULL AND fingerprint IN (SELECT fingerprint FROM visits WHERE key {AMONG})",
        (listed(new_visits),),
    )
    alike = defaultdict(list)
    for mark, key, patient, source, is_corrected in rows:
        rank = (patient is None, source is not None, not is_corrected, patient in merges.into)
        alike[mark].append((rank, key, patient, source))
    repeated = [
        (key, patient, source, kept, owner)
        for (_, kept, owner, _), *others in map(sorted, alike.values())
        for _, key, patient, source in others
        if source and (patient is None or merges.survivor(patient) == merges.survivor(owner))
    ]
    moves = [(kept, key) for key, _, _, kept, _ in repeated]
    sql.executemany("UPDATE visits SET visit = ? WHERE visit = ?", moves)
    sql.executemany(
        "INSERT INTO repeats SELECT ?, import FROM repeats WHERE visit = ? ON CONFLICT DO NOTHING", moves
    )
    sql.executemany(
        "INSERT INTO repeats VALUES (?, ?) ON CONFLICT DO NOTHING",
        [(kept, source) for _, _, source, kept, _ in repeated],
    )
    sql.execute(f"DELETE FROM visits WHERE key {AMONG}", (listed(key for _, key in moves),))
    return {each for _, patient, _, _, owner in repeated for each in (patient, owner) if each}


def _rebuild_merges(sql: Sql) -> Merges:
    """From the events. Where each copy merged the same two the other way round, the first merge stands."""
    merges, before = Merges(sql), Merges(sql).into
    merges.into = {}
    for _, patient, event in _identity_events(sql):
        if isinstance(event, Merge):
            merges.into.pop(patient, None)
            if event.survivor and merges.survivor(event.survivor) != patient:
                merges.into[patient] = event.survivor
    if merges.into != before:
        sql.execute("DELETE FROM merged")
        sql.executemany("INSERT INTO merged VALUES (?, ?)", merges.into.items())
    return merges


def _identity_events(sql: Sql) -> list[tuple[str, str, NewId | Merge]]:
    decoder = msgspec.msgpack.Decoder(PatientEvent)
    rows = sql.execute("SELECT key, patient, content FROM events ORDER BY counter, key")
    events = ((key, patient, decoder.decode(content)) for key, patient, content in rows)
    return [(key, patient, each) for key, patient, each in events if isinstance(each, NewId | Merge)]


def _add_events(sql: Sql, events: Sequence[tuple[str, PatientEvent]]) -> None:
    """Their keys follow from what they do, so one that staff have since undone is not done again."""
    if events:
        counter = next_counter(sql)
        sql.executemany(
            "INSERT INTO events VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
            [
                (
                    derived_key(key, *msgspec.structs.astuple(each)[2:]),
                    key,
                    counter,
                    msgspec.msgpack.encode(each),
                )
                for key, each in events
            ],
        )


def _in_use(sql: Sql, keys: Iterable[str], tables: Sequence[str] = ("visits", "events")) -> set[str]:
    sought = (listed(keys),)
    found = (
        sql.execute(f"SELECT DISTINCT patient FROM {each} WHERE patient {AMONG}", sought) for each in tables
    )
    return {key for rows in found for (key,) in rows}


def _pair(sql: Sql, *keys: str, same_id: bool) -> None:
    sql.execute("INSERT INTO pairs VALUES (?, ?, ?, 0) ON CONFLICT DO NOTHING", (*sorted(keys), int(same_id)))
