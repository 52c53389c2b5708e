"""Two copies may each have corrected the same visit. One more version then combines the corrections.

An entry that only one of them changed takes that change. A value that they disagree on becomes a fault,
so the patient needs review, and has no figure, until someone says which is right.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from engine.records.copies.people import BY_MERGE
from engine.records.patients.packing import Terms, fingerprint
from engine.records.patients.stored import Version, derived_key, entries_of, read_versions
from engine.records.vault.database import Sql
from engine.variables.cohort import Cohort, Column, Fault
from engine.variables.entries import visit_of
from engine.variables.visit import Entry


def corrected_visits(sql: Sql) -> dict[str, list[Version]]:
    """Every version of each, the oldest first."""
    visits = defaultdict(list)
    corrections = "SELECT visit FROM visits WHERE visit IS NOT NULL"
    every = read_versions(sql, "visit IS NOT NULL") + read_versions(sql, f"key IN ({corrections})")
    for version in sorted(every, key=lambda each: (each.counter, each.key)):
        visits[version.visit].append(version)
    return visits


def combine_corrections(sql: Sql, terms: Terms) -> None:
    for visit, versions in corrected_visits(sql).items():
        replaced = {visit, *(key for each in versions for key in _parents(each))}
        if len(latest := [each for each in versions if each.key not in replaced]) < 2:
            continue
        entries, disputed = _combined(terms, _common_ancestor(versions, latest), latest)
        (readings,), (texts,) = terms.pack(entries)
        last, keys = latest[-1], tuple(each.key for each in latest)
        content = msgspec.structs.replace(
            last.content,
            readings=readings,
            texts=texts,
            who=BY_MERGE,
            shown=None,
            replaces=last.key,
            combines=keys,
            disputed=disputed,
        )
        mark, counter = sql.private(fingerprint(readings + texts)), last.counter + 1
        sql.execute(
            "INSERT INTO visits (key, patient, visit, counter, fingerprint, content) "
            "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            (derived_key(*keys), last.patient, visit, counter, mark, msgspec.msgpack.encode(content)),
        )
        sql.execute("UPDATE state SET counter = ? WHERE counter < ?", (counter, counter))
    terms.save(sql)


def _parents(version: Version) -> Sequence[str]:
    return version.content.combines or ([version.content.replaces] if version.content.replaces else [])


def _common_ancestor(versions: Sequence[Version], latest: Sequence[Version]) -> Version | None:
    lineage: dict[str, set[str]] = {}
    for each in versions:
        lineage[each.key] = {each.key, each.visit}.union(*(lineage.get(key, ()) for key in _parents(each)))
    common = set.intersection(*(lineage[each.key] for each in latest))
    return next((each for each in reversed(versions) if each.key in common), None)


def _combined(
    terms: Terms, base: Version | None, latest: Sequence[Version]
) -> tuple[Cohort, tuple[str, ...]]:
    before = visit_of(entries_of(terms, [base]), 0) if base else {}
    cohorts = [entries_of(terms, [each]) for each in latest]
    visits, columns, disputed = [visit_of(each, 0) for each in cohorts], [], []
    for name, variable in terms.variables.items():
        if not any(name in each.columns for each in cohorts):
            continue
        changes = {
            visit.get(name): cohort.column(variable)
            for visit, cohort in zip(visits, cohorts, strict=True)
            if visit.get(name) != before.get(name)
        }
        column = list(changes.values())[-1] if changes else cohorts[-1].column(variable)
        if len(changes) > 1 and name != "patient_id":
            disputed.append(name)
            column = column if variable.kind == "text" else _in_dispute(column, changes)
        columns.append(column)
    return Cohort(1).with_columns(columns), tuple(disputed)


def _in_dispute(column: Column, changes: Mapping[Entry | None, Column]) -> Column:
    said = " | ".join(entry.text if entry else "?" for entry in changes)
    return replace(
        Column.empty(column.variable, 1),
        units=column.units,
        faults=np.array([Fault.UNREADABLE], dtype=np.int8),
        cells=np.array([said], dtype=object),
    )
