"""`glycast train` and `validate` as whole processes, and stopping the wizard's child, on made-up clinics."""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from build.benchmarks.timing import GLYCAST, Timing, timed_process
from build.made_up_clinics import MadeUpClinic
from engine.clinic import Clinic
from engine.models.links import Question
from engine.training.local.child import train_in_child
from engine.training.local.sample import local_sample_of

_TARGET_ROWS = 20_000
SIZES = (_TARGET_ROWS, 100_000)

_JOBS = {
    "glycast validate, future": ("validate", MadeUpClinic(shift=0.5)),
    "glycast train, future, ending in a recalibration": ("train", MadeUpClinic(shift=0.5)),
    "glycast train, future, ending in an extension": ("train", MadeUpClinic(marker=1.5)),
    "glycast train, undiagnosed, ending in an extension": (
        "train",
        MadeUpClinic(Question.UNDIAGNOSED, marker=1),
    ),
    "glycast train, glucose, ending in an extension": ("train", MadeUpClinic(Question.GLUCOSE, marker=0.3)),
}
_ALSO_LARGER = ("glycast validate, future", "glycast train, future, ending in an extension")


class _Stopped(Exception):
    pass


def timings(rows: int) -> Iterator[Timing]:
    with TemporaryDirectory() as name:
        home = Path(name)
        for job, (verb, clinic) in _JOBS.items():
            if rows > _TARGET_ROWS and job not in _ALSO_LARGER:
                continue
            command: list[str | Path] = [*GLYCAST, verb, clinic.write_sheet(home / "history.csv", rows)]
            command += ["--question", clinic.question, "--outcome", "outcome", "--population", "china"]
            command += ["--sampling", "everyone"]
            command += ["--years", "years"] if clinic.question is Question.FUTURE else []
            command += ["--predictor", "marker", "-o", home / "local.glycast"] if verb == "train" else []
            yield Timing(job, rows, timed_process(command, home), target=10 if rows <= _TARGET_ROWS else None)
    yield Timing("Stopping the wizard's training", rows, _stopping(rows), target=2)


def _stopping(rows: int) -> float:
    clinic, asked = MadeUpClinic(), []

    def stop_once_under_way(share: float | None = None, doing: object = None, /) -> None:
        if share:
            asked.append(time.perf_counter())
            raise _Stopped

    local = local_sample_of(clinic.patients(rows)[0], clinic.model, Clinic(), date.today())
    with suppress(_Stopped):
        train_in_child(local, clinic.model, None, stop_once_under_way)
    return time.perf_counter() - asked[0]
