"""The union of two copies' rows, less what either of them has removed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from engine.progress import Progress
from engine.records.patients.imports import take_out
from engine.records.vault.database import AMONG, Sql, listed

_AT_ONCE = 10_000


@dataclass
class Arrived:
    visits: set[str] = field(default_factory=set)
    events: set[str] = field(default_factory=set)
    touched: set[str] = field(default_factory=set)
    """The patients who have gained or lost something."""

    def touch(self, rows: Sequence[Sequence[Any]]) -> None:
        """Each row's second value is a patient."""
        self.touched.update(row[1] for row in rows if row[1])


def unite(sql: Sql, theirs: Sql, progress: Progress) -> Arrived:
    arrived = Arrived()
    for table in ("terms", "bases", "models", "imports", "removed"):
        _insert(sql, table, theirs.execute(f"SELECT * FROM {table}").fetchall())
    _insert(sql, "erased", [(sql.private(mark),) for (mark,) in theirs.execute("SELECT mark FROM erased")])
    sql.executemany(
        "INSERT INTO pairs VALUES (?, ?, ?, ?) "
        "ON CONFLICT (patient, other) DO UPDATE SET settled = excluded.settled WHERE excluded.settled = 1",
        theirs.execute("SELECT * FROM pairs").fetchall(),
    )
    for part in _in_parts(theirs, "SELECT key, patient, import FROM visits"):
        progress(None)
        _unite_visits(sql, theirs, part, arrived)
    for part in _in_parts(theirs, "SELECT key, patient, counter, content FROM events"):
        held = sql.execute(f"SELECT key FROM events WHERE key {AMONG}", (listed(row[0] for row in part),))
        known = {key for (key,) in held}
        _insert(sql, "events", new := [row for row in part if row[0] not in known])
        arrived.events.update(row[0] for row in new)
        arrived.touch(new)
    repeats = "SELECT visit, import FROM repeats"
    _insert(sql, "repeats", list(set(theirs.execute(repeats)) - set(sql.execute(repeats))))
    awaited = theirs.execute("SELECT identifier, visit FROM awaited")
    _insert(sql, "awaited", [(sql.private(identifier), visit) for identifier, visit in awaited])
    sql.execute(
        "DELETE FROM awaited "
        "WHERE EXISTS (SELECT 1 FROM visits WHERE key = awaited.visit AND patient IS NOT NULL)"
    )
    (counter,) = theirs.execute("SELECT counter FROM state").fetchone()
    sql.execute("UPDATE state SET counter = ? WHERE counter < ?", (counter, counter))

    is_removed = "key IN (SELECT key FROM removed)"
    arrived.touch(sql.execute(f"DELETE FROM visits WHERE {is_removed} RETURNING key, patient").fetchall())
    for (key,) in sql.execute(f"SELECT key FROM imports WHERE {is_removed} ORDER BY key").fetchall():
        arrived.touch(take_out(sql, key))
    return arrived


def _unite_visits(sql: Sql, theirs: Sql, part: Sequence[Any], arrived: Arrived) -> None:
    """A stored version never changes, but for its patient and the import that it is listed under."""
    held = sql.execute(
        f"SELECT key, patient, import FROM visits WHERE key {AMONG}", (listed(r[0] for r in part),)
    )
    ours = {key: (patient, source) for key, patient, source in held}
    keys = listed(row[0] for row in part if row[0] not in ours)
    new = theirs.execute(f"SELECT * FROM visits WHERE key {AMONG}", (keys,)).fetchall()
    _insert(sql, "visits", [(*row[:5], sql.private(row[5]), *row[6:]) for row in new])
    arrived.visits.update(keys)
    arrived.touch(new)
    for key, patient, source in (row for row in part if ours.get(row[0], row[1:]) != row[1:]):
        patients, sources = (
            sorted(filter(None, pair)) for pair in zip(ours[key], (patient, source), strict=True)
        )
        # With no import on one side, that side undid it, and kept this visit because it was corrected.
        chosen = (next(iter(patients), None), next(iter(sources), None))
        sql.execute("UPDATE visits SET patient = ?, import = ? WHERE key = ?", (*chosen, key))
        _insert(sql, "repeats", [(key, each) for each in sources if each != chosen[1]])
        arrived.touched.update(patients)


def _in_parts(sql: Sql, select: str) -> Iterator[list[Any]]:
    after = ""
    while part := sql.execute(f"{select} WHERE key > ? ORDER BY key LIMIT {_AT_ONCE}", (after,)).fetchall():
        after = part[-1][0]
        yield part


def _insert(sql: Sql, table: str, rows: Sequence[Sequence[object]]) -> None:
    if rows:
        sql.executemany(
            f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))}) ON CONFLICT DO NOTHING", rows
        )
