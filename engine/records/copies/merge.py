"""The steps of a merge, in their order."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

from engine.progress import Progress
from engine.records.copies import people, rows
from engine.records.copies.corrections import combine_corrections
from engine.records.patients import index
from engine.records.patients.erasure import ERASED, erase_from, marks_of
from engine.records.patients.identifiers import StoredPatient, owners_of, read_patients
from engine.records.patients.packing import Terms
from engine.records.patients.stored import Merges
from engine.records.patients.waiting import adopt
from engine.records.settings import CHOICE, SETTING
from engine.records.vault.audit import add_missing_entries
from engine.records.vault.audit_references import count_of, patient_reference
from engine.records.vault.database import AMONG, Database, Sql, listed
from engine.records.vault.documents import take_later_documents
from engine.records.vault.store import Store
from engine.text.messages import Message, message, passage


@dataclass(frozen=True)
class MergeOutcome:
    visits: int
    """Added, and so are the next two."""
    patients: int
    events: int
    erased_here: int
    """Patients whom the other copy had erased."""
    left_out: int
    """The other copy's patients who were erased here."""
    settings_changed: bool

    @property
    def words(self) -> Message:
        said = [message("merge.added", visits=self.visits, patients=self.patients, events=self.events)]
        said += [message("merge.erased_here", count=self.erased_here)] * bool(self.erased_here)
        said += [message("merge.left_out", count=self.left_out)] * bool(self.left_out)
        return passage(said + [message("merge.settings")] * self.settings_changed, " ")


def merge_copy(store: Store, copy: Database, source: str, today: date, progress: Progress) -> MergeOutcome:
    """All of it or none. `copy` is a working copy, and is changed."""
    outcomes = []

    def merge(sql: Sql) -> None:
        with copy.writing() as theirs:
            outcome = _merged(sql, theirs, today, progress)
        for _ in range(outcome.erased_here):
            store.note(sql, "deleted", patient_reference(ERASED))
        store.note(sql, "imported", f"{count_of(outcome.visits, 'visit')} merged from {source}")
        outcomes.append(outcome)

    with store.administering():
        with store.database.reading() as sql, copy.reading() as theirs:
            erases = bool(_erased_by(theirs, sql))
        if erases:
            store.rewrite(store.ring, merge, progress)
        else:
            with store.changing() as sql:
                merge(sql)
    return outcomes[0]


def _merged(sql: Sql, theirs: Sql, today: date, progress: Progress) -> MergeOutcome:
    erased_here, left_out = _exchange_erasures(sql, theirs)
    sides, before = [people.Side.read(sql, theirs), people.Side.read(theirs, sql)], Merges(sql)
    arrived = rows.unite(sql, theirs, progress)
    add_missing_entries(sql, theirs)
    documents = take_later_documents(sql, theirs)

    touched = arrived.touched | people.reconcile(sql, sides, arrived.visits)
    after, terms = Merges(sql), Terms.read(sql)
    combine_corrections(sql, terms)
    touched |= {key for key, _ in before.into.items() ^ after.into.items()}
    keys = {after.survivor(each) for key in touched for each in (key, before.survivor(key))}
    index.unlist(sql, after.into)
    ids = people.shown_ids(sql, sides, keys)
    index.refresh(sql, terms, ids, today, progress)
    index.follow_catalogue(sql, terms, today, progress)
    awaited = {identifier for (identifier,) in sql.execute("SELECT DISTINCT identifier FROM awaited")}
    adopt(sql, terms, owners_of(sql, awaited), today)
    people.pair_look_alikes(sql, sides)

    def still_here(table: str, column: str, keys: Collection[str]) -> int:
        return int(
            sql.execute(f"SELECT count(*) FROM {table} WHERE {column} {AMONG}", (listed(keys),)).fetchone()[0]
        )

    joined = {after.survivor(key) for key in sides[0].alone}
    return MergeOutcome(
        visits=still_here("visits", "key", arrived.visits),
        patients=still_here("patients", "patient", sides[1].alone.keys() - joined),
        events=still_here("events", "key", arrived.events),
        erased_here=erased_here,
        left_out=left_out,
        settings_changed=any(name.startswith((SETTING, CHOICE)) for name in documents),
    )


def _exchange_erasures(sql: Sql, theirs: Sql) -> tuple[int, int]:
    """Each copy erases whom the other has. One of those may be merged with a third record, so it repeats."""
    counts = [0, 0]
    while any(doomed := [_erased_by(theirs, sql), _erased_by(sql, theirs)]):
        for place, side in enumerate((sql, theirs)):
            counts[place] += len(doomed[place])
            for patient in doomed[place]:
                erase_from(side, patient)
    return counts[0], counts[1]


def _erased_by(eraser: Sql, holder: Sql) -> list[StoredPatient]:
    """Someone whom the eraser has registered again since, or has always kept, is not meant."""
    ours, theirs = (
        {mark for (mark,) in each.execute("SELECT mark FROM erased")} for each in (eraser, holder)
    )
    if not (marks := ours - theirs):
        return []
    merges, known = Merges(holder), people.keys_in(eraser)
    keys = {merges.survivor(mark) for mark in marks}
    return [
        each
        for each in read_patients(holder, "1 = 1")
        if each.key in keys or (each.key not in known and marks & marks_of(each.patient_id, each.identity))
    ]
