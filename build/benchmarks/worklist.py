"""The worklist's pauses: from an action to the end of the repaint that follows it."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QApplication

from build.benchmarks.timing import LONGEST_PAUSE, Timing, timed
from build.made_up import made_up_cohort
from desktop import theme
from desktop.worklist.screen import WorklistScreen
from desktop.workspace import Workspace
from engine.assessment.worklist import Group
from engine.clinic import Clinic, Population
from engine.variables.catalogue import CATALOGUE
from engine.variables.cohort import Cohort

SIZES = (1_000, 100_000)


def timings(rows: int) -> Iterator[Timing]:
    application = QApplication.instance() or QApplication([])
    theme.apply("light")
    workspace = Workspace(Clinic(population=Population.CHINA), demo=True)
    screen = WorklistScreen(workspace)
    screen.resize(1190, 660)
    screen.show()
    filters, table = screen.patients.filters, screen.patients.table

    def longest(job: str, *actions: Callable[[], object]) -> Timing:
        def painted(action: Callable[[], object]) -> None:
            action()
            application.processEvents()
            screen.repaint()

        seconds = max(timed(partial(painted, action)) for action in actions)
        return Timing(f"Longest pause {job}", rows, seconds, target=LONGEST_PAUSE)

    workspace.open_cohort(_named(made_up_cohort(rows, seed=4)))
    pauses = [0.0]
    while screen.source.worklist is None:
        pauses.append(timed(partial(_idle, application)))
    yield Timing("Longest pause while assessing and ranking", rows, max(pauses), LONGEST_PAUSE)

    places = np.linspace(0, rows, 12).astype(int).tolist()
    yield longest("in scrolling", *(partial(table.verticalScrollBar().setValue, each) for each in places))
    yield longest("in sorting", *(partial(table.sort_by, part) for part in table.sortable))
    yield longest(
        "in searching", *(partial(filters.search.setText, text) for text in ("m", "made 12", "z", ""))
    )
    switches = (filters.tiles.of[Group.HIGH], filters.test_due, filters.plan)
    yield longest("in filtering", *(each.click for each in switches), filters.clear)
    yield longest("in selecting everyone", table.selectAll)
    screen.close()


def _named(cohort: Cohort) -> Cohort:
    numbers = np.random.default_rng(0).permutation(len(cohort))
    return cohort.with_columns(
        replace(cohort.column(CATALOGUE[name]), cells=np.array(list(map(form.format, numbers)), dtype=object))
        for name, form in (("patient_id", "{:07}"), ("name", "Madé-up Patient {}"))
    )


def _idle(application: QCoreApplication) -> None:
    time.sleep(0.005)
    application.processEvents()
