"""The `patients` table: where each patient stands now, ready for search and the worklist.

It holds nothing of its own. `refresh` works it out from the visits and follow-ups, in their transaction.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from engine.arrays import Integers
from engine.assessment.rules.history import History
from engine.records.patients.follow_up import NO_FOLLOW_UP, FollowUp
from engine.records.patients.identity import comparable, identities_of
from engine.records.patients.packing import Terms
from engine.records.patients.recall import STORED, Recalled
from engine.records.patients.results import confirmation
from engine.records.patients.timeline import AMONG, Closing, VisitRows, listed
from engine.records.vault.database import Sql, insert, transposed
from engine.variables.cohort import Cohort
from engine.variables.dates import read_date
from engine.variables.days import day_number, day_of

_LONGEST_ID = 16
_MOST_WORDS = 8


@dataclass(frozen=True)
class StoredPatients:
    """One row a patient: the latest visit, with what it takes over from earlier ones."""

    cohort: Cohort
    history: History
    follow_ups: Integers
    """Positions in `FollowUp`, or `NO_FOLLOW_UP`."""


@dataclass(frozen=True)
class Match:
    patient_id: str
    name: str
    birth_date: date | None
    last_seen: date


def refresh(sql: Sql, terms: Terms, patient_ids: Collection[str]) -> None:
    timeline = VisitRows.read(sql, terms, patient_ids)
    gone = set(patient_ids) - set(timeline.patient_ids)
    for table in ("patients", "follow_ups"):
        sql.execute(f"DELETE FROM {table} WHERE patient_id {AMONG}", (listed(gone),))
    write_standings(sql, terms, timeline, Recalled.of(timeline))


def write_standings(sql: Sql, terms: Terms, timeline: VisitRows, recalled: Recalled) -> None:
    rows = np.flatnonzero(timeline.is_latest)
    latest, ids = recalled.take(rows), timeline.patient_ids[rows].tolist()
    cohort = latest.cohort
    people = identities_of(cohort)
    follow_ups = (
        _follow_up(timeline.closings[each], number) if each in timeline.closings else None
        for each, number in zip(ids, timeline.numbers[rows].tolist(), strict=True)
    )
    searchable = (
        f" {comparable(person.name) or '~'} {comparable(each)} {person.birth_date or ''}"
        for each, person in zip(ids, people, strict=True)
    )
    standings = {
        "patient_id": ids,
        "searchable": searchable,
        "name": cohort.text("name").tolist(),
        "birth_date": cohort.values("birth_date").tolist(),
        "last_seen": timeline.days[rows].tolist(),
        "follow_up": follow_ups,
    }
    insert(sql, "INSERT OR REPLACE INTO patients", {**standings, **latest.stored(terms)})
    terms.save(sql)


def _follow_up(closings: Sequence[Closing], latest_visit: int) -> str | None:
    if closings[-1].last_visit >= latest_visit:
        return closings[-1].outcome.value
    return FollowUp.CONFIRMED.value if confirmation(closings) else None


def read_standings(sql: Sql, patient_id: str | None = None) -> StoredPatients:
    """Everyone, or one patient."""
    rows = sql.execute(
        f"SELECT follow_up, {', '.join(STORED)} FROM patients"
        + (" ORDER BY patient_id" if patient_id is None else " WHERE patient_id = ?"),
        () if patient_id is None else (patient_id,),
    ).fetchall()
    outcomes, *columns = transposed(rows, 1 + len(STORED))
    latest = Recalled.of_stored(Terms(sql), columns)
    codes = {None: NO_FOLLOW_UP} | {outcome.value: code for code, outcome in enumerate(FollowUp)}
    follow_ups = np.fromiter(map(codes.__getitem__, outcomes), np.int8, len(rows))
    return StoredPatients(latest.cohort, latest.history, follow_ups)


def search(sql: Sql, text: str, today: date, most: int) -> list[Match]:
    """The patient with this id first; then, by name, those with every word, or born on this date."""
    # Latin letters begin a word. Digits, and scripts that are written without spaces, may stand anywhere.
    parts = comparable(text).split()[:_MOST_WORDS]
    text, words = text.strip(), [f" {each}" if each.isascii() and each.isalpha() else each for each in parts]
    if not text:
        return []
    ids = {
        text,
        text.upper(),
        text.lower(),
        *(text.zfill(length) for length in range(_LONGEST_ID) if text.isdigit()),
    }
    # A plain number is an id or a year, and never a spreadsheet's count of days.
    days = [] if text.isdigit() and len(text) != len("19700131") else read_date(text, today)
    dates = sorted({str(day_of(day)) for day in days if day <= day_number(today)})
    by_words = " AND ".join(["instr(searchable, ?)"] * len(words)) or "0"
    condition = " OR ".join([f"({by_words})", *["instr(searchable, ?)"] * len(dates)])
    if dates and not any(character.isalpha() for character in text) and not text.isdigit():
        # The parts of a date, taken as words, would match nearly everyone.
        condition, words = " OR ".join(["instr(searchable, ?)"] * (len(dates) + 1)), [comparable(text)]
    select = "SELECT patient_id, name, birth_date, last_seen FROM patients"
    rows = [
        *sql.execute(f"{select} WHERE patient_id {AMONG} ORDER BY length(patient_id)", (listed(ids),)),
        *sql.execute(
            f"{select} INDEXED BY patients_by_name WHERE {condition} ORDER BY searchable LIMIT ?",
            (*words, *dates, most),
        ),
    ]
    return [
        Match(patient_id, name, None if born is None else day_of(born), day_of(seen))
        for patient_id, name, born, seen in list(dict.fromkeys(rows))[:most]
    ]
