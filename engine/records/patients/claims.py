"""Rows that wait and may be a stored patient's. That patient has no figure until somebody has decided."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from engine.arrays import Flags
from engine.records.patients.identifiers import identifiers_in, owners_of, patients_by_key, resembling
from engine.records.patients.packing import Terms
from engine.records.patients.stored import entries_of, read_versions
from engine.records.vault.database import Sql
from engine.timeline.identity import Identity, comparable, identities_of
from engine.timeline.known import Known
from engine.variables.cohort import Cohort

WAITING = "patient IS NULL"


def waiting_entries(sql: Sql, terms: Terms) -> Cohort:
    return entries_of(terms, read_versions(sql, WAITING))


def claimed(sql: Sql, terms: Terms, keys: Sequence[str | None], ids: Sequence[str], today: date) -> Flags:
    """For each patient, whether a row waits under an id like theirs, or their name and date of birth."""
    entries = waiting_entries(sql, terms)
    if not len(entries):
        return np.zeros(len(keys), dtype=bool)
    identities, identifiers = identities_of(entries), identifiers_in(entries)
    owners = owners_of(sql, {each for theirs in identifiers for each in theirs})
    pairs = [
        (owners[each][1], identity)
        for identity, theirs in zip(identities, identifiers, strict=True)
        for each in theirs
        if each in owners
    ]
    pairs += [
        (each, identity)
        for each, identity in zip(resembling(sql, identities), identities, strict=True)
        if each
    ]
    spelt: dict[str, set[Identity]] = {}
    for patient_id, identity in zip(entries.text("patient_id").tolist(), identities, strict=True):
        spelt.setdefault(_loosely(patient_id), set()).add(identity)
    near = {
        key: spelt[loose]
        for key, each in zip(keys, ids, strict=True)
        if key and (loose := _loosely(each)) in spelt
    }
    pairs += [(each, identity) for key, each in patients_by_key(sql, near).items() for identity in near[key]]
    found = {
        patient.key for patient, identity in pairs if not patient.identity.is_stranger_to(identity, today)
    }
    return np.array([key in found for key in keys], dtype=bool)


def disputed_ids(sql: Sql, terms: Terms) -> set[str]:
    """Those under which somebody other than their owner waits."""
    entries = waiting_entries(sql, terms)
    rows = zip(entries.text("patient_id").tolist(), identities_of(entries), strict=True)
    return {patient_id for patient_id, identity in rows if identity.is_described}


def with_claims(known: Known, rows: Flags) -> Known:
    return replace(known, history=replace(known.history, row_waits=rows))


def _loosely(patient_id: str) -> str:
    """As a laboratory or a spreadsheet may have changed it."""
    return comparable(patient_id).replace(" ", "").lstrip("0")
