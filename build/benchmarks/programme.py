"""The programme's pauses, on stored patients of whom one in five has been rung."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from build.benchmarks.records import yearly_sheet
from build.benchmarks.timing import LONGEST_PAUSE, Timing, timed
from build.window_probe import longest_pause
from desktop.charts.view import warm_up
from desktop.report.preview import DocumentPreview
from desktop.shell.app import new_application
from desktop.shell.workspace import Workspace
from desktop.ui import theme
from desktop.worklist.cells import WorklistColumn
from desktop.worklist.screen import WorklistScreen
from desktop.worklist.views import usual_views
from engine.clinic import Clinic
from engine.programme.activities import Activity, ActivityKind
from engine.records.records import Records
from engine.records.vault.keys import Login
from engine.variables.catalogue import CATALOGUE
from engine.variables.cohort import Column
from engine.variables.days import day_number

SIZES = (1_000, 100_000)
_YEARS = (8, 9)


def timings(rows: int) -> Iterator[Timing]:
    _application = new_application()
    theme.apply("light")
    # The window does this as it starts.
    warm_up()
    workspace = Workspace(Clinic(population="china"))
    login, today = Login("Benchmark", "a made-up password"), int(day_number(workspace.today))
    cells = np.full(rows, "1 Made-up Road, Nowhere", dtype=object)
    address = replace(Column.empty(CATALOGUE["address"], rows), cells=cells)
    with tempfile.TemporaryDirectory() as folder, closing(Records.create(Path(folder), login)[0]) as records:
        for year in _YEARS:
            records.imports.store(yearly_sheet(rows, year).with_columns([address]), workspace.assessor)
        records.add_activities(
            [(f"{row:07}", Activity(ActivityKind.NO_ANSWER, today - 30)) for row in range(0, rows, 5)]
        )
        workspace.set_records(records, may_administer=True)
        screen = WorklistScreen(workspace)
        screen.resize(1190, 660)
        yield from _work(screen, rows, today)
        screen.close()


def _work(screen: WorklistScreen, rows: int, today: int) -> Iterator[Timing]:
    source, patients = screen.source, screen.patients

    def pause(job: str, *actions: Callable[[], object], until: Callable[[], object] = lambda: True) -> Timing:
        def painted(action: Callable[[], object]) -> None:
            action()
            screen.repaint()

        seconds = max(longest_pause(lambda: bool(until()), partial(painted, each)) for each in actions)
        return Timing(f"Longest pause {job}", rows, seconds, LONGEST_PAUSE)

    def log() -> None:
        assert source.worklist is not None
        before = source.worklist
        patients.follow_up.log(before.register, patients.rows[-1:], Activity(ActivityKind.DIED, today))
        pauses.append(longest_pause(lambda: source.worklist is not before))

    yield pause("in loading the due list", screen.show, until=lambda: source.worklist)
    pauses: list[float] = []
    yield Timing("Log a call, until the list shows it", rows, timed(log, 5), LONGEST_PAUSE)
    yield Timing("Longest pause in logging a call", rows, max(pauses), LONGEST_PAUSE)
    yield pause("in changing the view", *(partial(patients.filters.choose, each) for each in usual_views()))
    extra = (WorklistColumn.CLINICIAN, WorklistColumn.REFERRAL, WorklistColumn.WHY)
    yield pause("in choosing columns", *(partial(patients.filters.toggle_column, each) for each in extra))
    yield pause("in sorting", *(partial(patients.table.sort_by, each) for each in patients.table.sortable))

    def previewed() -> bool:
        preview = screen.findChild(DocumentPreview)
        return preview is not None and not preview.preparing.busy

    assert source.worklist is not None
    patients.filters.show_only("", source.worklist.assessment.cohort.text("patient_id")[:1000])
    with patch("desktop.programme.writing.choose", lambda *given: given[3]):
        yield pause(
            "in writing to a list of 1,000",
            screen.writing.of[ActivityKind.RESULT_LETTER].trigger,
            until=previewed,
        )

    def report() -> None:
        counted = pause(
            "in counting the manager's report",
            partial(screen.tabs.setCurrentIndex, 3),
            until=lambda: screen.programme and screen.programme.report,
        )
        found.append(counted)

    found: list[Timing] = []
    yield Timing("Count the manager's report", rows, timed(report))
    yield from found
    assert screen.programme is not None
    overview = screen.programme.overview
    yield pause("in listing a count's patients", partial(overview.clicked.emit, overview.cells.index(0, 1)))
