"""The patient records, with ten dated visits for each patient."""

import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from threading import Barrier

import numpy as np

from build.benchmarks.timing import Timing, timed
from build.made_up import made_up_cohort
from build.postgres import LocalServer, programs
from engine.clinic import Clinic
from engine.models.active import ActiveModels
from engine.records.patients.assessor import Assessor
from engine.records.programme import StoredRegister
from engine.records.records import Records
from engine.records.vault.keys import Login
from engine.records.vault.server.address import Address
from engine.variables.catalogue import CATALOGUE
from engine.variables.cohort import Cohort, Column
from engine.variables.days import day_number
from engine.variables.entries import cohort_of
from engine.worklist.ranking import Worklist

SIZES = (1_000, 100_000)
_VISITS = 10
_CLIENTS = 10
_MOST_MB = 1000
_TODAY = date(2027, 1, 2)
_LOGIN = Login("Benchmark", "a made-up password")
_SYLLABLES = ["ba", "de", "fi", "go", "hu", "ka", "lé", "mi", "no", "pu", "ra", "se", "ti", "vo", "wu", "za"]


def timings(rows: int) -> Iterator[Timing]:
    clinic = Clinic(population="china")
    assessor = Assessor(clinic, ActiveModels(clinic.population), _TODAY)
    with tempfile.TemporaryDirectory() as folder:
        with closing(Records.create(Path(folder), _LOGIN)[0]) as records:
            seconds = [_stored(records, yearly_sheet(rows, year), assessor) for year in range(_VISITS)]
            yield Timing("Store an import (the slowest of ten)", rows, max(seconds), 10, target_mb=_MOST_MB)
            yield from _daily_work(records, assessor, rows)
            yield Timing("Back up and verify", rows, timed(lambda: records.backups.make(clinic)))
        yield Timing("Sign in", rows, timed(lambda: Records.open(Path(folder), _LOGIN).close()))
        if programs():
            yield from _on_a_server(Path(folder), rows)


def _on_a_server(folder: Path, rows: int) -> Iterator[Timing]:
    """The server and all ten workstations share this computer."""
    with closing(LocalServer()) as server, tempfile.TemporaryDirectory() as homes:
        url, records = server.new_database(), Records.open(folder, _LOGIN)
        moved = timed(lambda: records.connected(*Address.parse(url), _LOGIN).close())
        yield Timing("Move to a server", rows, moved)
        context = multiprocessing.get_context("spawn")
        with context.Manager() as shared, context.Pool(_CLIENTS) as pool:
            ready = shared.Barrier(_CLIENTS)
            orders = [(Path(homes, str(each)), url, rows, ready) for each in range(_CLIENTS)]
            seconds = np.concatenate(pool.starmap(_workstation, orders, chunksize=1))
    for job, taken, target in zip(("Search", "Save a visit"), seconds.T, (0.1, 0.2), strict=True):
        for words, share in (("median", 0.5), ("95th percentile", 0.95)):
            yield Timing(f"{job}, ten workstations ({words})", rows, float(np.quantile(taken, share)), target)


def _workstation(folder: Path, url: str, rows: int, ready: Barrier) -> list[tuple[float, float]]:
    """It looks for changes, searches and saves about every two seconds, which no nurse could keep up."""
    assessor = Assessor(Clinic(population="china"), ActiveModels("china"), _TODAY)
    chance, seconds = np.random.default_rng(int(folder.name)), []
    with closing(Records.join(folder, *Address.parse(url), _LOGIN)) as records:
        for text in (None, *_searches(rows) * 3):
            records.refresh()
            visit = records.patient(f"{chance.integers(rows):07}").next_visit(_TODAY)
            searching = timed(partial(records.search, text or "", _TODAY))
            seconds.append((float(searching), float(timed(partial(records.save, visit, assessor)))))
            if text is None:
                ready.wait()
            time.sleep(chance.uniform(0, 4))
    return seconds[1:]


def _searches(rows: int) -> tuple[str, ...]:
    return "k", "zawu vo", f"{rows - 1:07}", "3/4/1970", "nobody at all"


def _stored(records: Records, sheet: Cohort, assessor: Assessor) -> float:
    return timed(lambda: records.imports.store(sheet, assessor))


def _daily_work(records: Records, assessor: Assessor, rows: int) -> Iterator[Timing]:
    def search(text: str) -> float:
        return timed(lambda: records.search(text, _TODAY), repeats=3)

    def open_patient() -> None:
        record = records.patient(f"{next(patients):07}")
        records.audit("viewed", f"patient {record.patient_id}")
        entries = cohort_of([record.next_visit(_TODAY)])
        assessor.assess(record.known_with(entries, assessor.guideline, _TODAY)).patient(0)

    def worklist() -> None:
        Worklist(StoredRegister.read(records, assessor).register)

    def save() -> None:
        records.save(records.patient(f"{next(patients):07}").next_visit(_TODAY), assessor)

    patients = iter(np.random.default_rng(0).integers(rows, size=100).tolist())
    slowest = max(map(search, _searches(rows)))
    yield Timing("Search (the slowest kind)", rows, slowest, 0.05)
    yield Timing("Open and assess a patient", rows, timed(open_patient, repeats=9), 0.1)
    yield Timing("Load, assess and rank the worklist", rows, timed(worklist), 1, target_mb=_MOST_MB)
    yield Timing("Save a visit", rows, timed(save, repeats=9), 0.1)


def yearly_sheet(rows: int, year: int) -> Cohort:
    """The same people each year, in another order, and a few in a hundred with a diabetes-range glucose."""
    people, chance = np.random.default_rng(0), np.random.default_rng(year + 1)
    syllables = np.array(_SYLLABLES, dtype=object)[people.integers(len(_SYLLABLES), size=(5, rows))]
    texts = {
        "patient_id": np.array([f"{row:07}" for row in range(rows)], dtype=object),
        "name": syllables[0] + syllables[1] + " " + syllables[2] + syllables[3] + syllables[4],
    }
    cohort = made_up_cohort(rows, seed=year).without("age")
    numbers = {
        "birth_date": day_number(_TODAY) - people.integers(22 * 365, 85 * 365, rows),
        "sex": people.integers(2, size=rows),
        "visit_date": day_number(_TODAY) - 365 * (_VISITS - 1 - year) - chance.integers(365, size=rows),
        "fasting_glucose": np.where(chance.random(rows) < 0.03, 7.6, cohort.values("fasting_glucose")),
    }
    columns = [
        *(replace(Column.empty(CATALOGUE[name], rows), cells=cells) for name, cells in texts.items()),
        *(Column.of(CATALOGUE[name], values) for name, values in numbers.items()),
    ]
    return cohort.with_columns(columns).take(chance.permutation(rows))
