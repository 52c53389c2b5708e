"""Adding visits, with the figures that they have today. The form and an import both come through here."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import repeat

import msgspec
import numpy as np

from engine.arrays import Integers
from engine.assessment.codes import Status
from engine.progress import Progress, unwatched
from engine.records.patients.assessor import Assessor
from engine.records.patients.index import write_standings
from engine.records.patients.packing import Terms
from engine.records.patients.recall import Recalled
from engine.records.patients.timeline import VisitRows, visit_days
from engine.records.vault.database import Sql, insert
from engine.records.vault.store import now
from engine.variables.cohort import Cohort


@dataclass(frozen=True)
class VisitOrigin:
    who: str
    import_number: int | None = None
    """None for a typed visit, whose whole report is kept. An import keeps its models instead."""
    corrects: int | None = None


def add_visits(
    sql: Sql,
    terms: Terms,
    entries: Cohort,
    assessor: Assessor,
    origin: VisitOrigin,
    progress: Progress = unwatched,
) -> Integers:
    """Returns each visit's number."""
    ids, days = entries.text("patient_id").tolist(), visit_days(entries, assessor.today)
    numbers = last_number(sql) + 1 + np.arange(len(entries))
    visits = numbers if origin.corrects is None else np.array([origin.corrects])
    timeline, rows = VisitRows.read(sql, terms, set(ids)).joined(entries, days, visits)
    progress(0.3)
    everything = Recalled.of(timeline)
    added = everything.take(rows)
    progress(0.45)
    assessment = assessor.assess(added)
    progress(0.6)
    reports: Iterable[bytes | None] = repeat(None)
    if origin.import_number is None:
        reports = (msgspec.json.encode(assessment.patient(row)) for row in range(len(ids)))
    else:
        assessor.keep_models(sql)
    columns: dict[str, Iterable[object]] = {
        "number": numbers.tolist(),
        "patient_id": ids,
        "day": days.tolist(),
        "original": repeat(origin.corrects),
        "import": repeat(origin.import_number),
        "at": repeat(now()),
        "who": repeat(origin.who),
        **added.stored(terms),
        "basis": repeat(assessor.keep(sql)),
        "status": np.array([status.value for status in Status], dtype=object)[assessment.statuses].tolist(),
        # SQLite keeps NaN as NULL.
        "risk": assessment.risk.tolist(),
        "report": reports,
    }
    insert(sql, "INSERT INTO visits", columns)
    progress(0.8)
    write_standings(sql, terms, timeline, everything)
    progress(1)
    return visits


def last_number(sql: Sql) -> int:
    """The highest number that a visit has ever had. None is used twice."""
    return int(
        sql.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'visits'").fetchone()[0]
    )
