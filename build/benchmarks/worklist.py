"""The worklist's pauses: from an action to the end of the repaint that follows it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from build.benchmarks.timing import LONGEST_PAUSE, Timing, timed
from build.made_up import made_up_cohort
from build.window_probe import longest_pause
from desktop.shell.app import new_application
from desktop.shell.workspace import Workspace
from desktop.ui import theme
from desktop.worklist.screen import WorklistScreen
from engine.clinic import Clinic
from engine.variables.catalogue import CATALOGUE
from engine.variables.cohort import Cohort
from engine.worklist.ranking import Group

SIZES = (1_000, 100_000)


def timings(rows: int) -> Iterator[Timing]:
    application = new_application()
    theme.apply("light")
    workspace = Workspace(Clinic(population="china"), demo=True)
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
    ranking = longest_pause(lambda: screen.source.worklist is not None)
    yield Timing("Longest pause while assessing and ranking", rows, ranking, LONGEST_PAUSE)

    places = np.linspace(0, rows, 12).astype(int).tolist()
    yield longest("in scrolling", *(partial(table.verticalScrollBar().setValue, each) for each in places))
    yield longest("in sorting", *(partial(table.sort_by, part) for part in table.sortable))
    yield longest(
        "in searching", *(partial(filters.search.setText, text) for text in ("m", "made 12", "z", ""))
    )
    switches = (filters.tiles.of[Group.HIGH], filters.plan)
    yield longest(
        "in filtering",
        partial(filters.choose, "Due this week"),
        *(each.click for each in switches),
        filters.clear,
    )
    yield longest("in selecting everyone", table.selectAll)
    for suffix in (".csv", ".xlsx"):
        pause = _exporting(screen, workspace, suffix)
        yield Timing(f"Longest pause in exporting to {suffix}", rows, pause, LONGEST_PAUSE)
    screen.close()


def _exporting(screen: WorklistScreen, workspace: Workspace, suffix: str) -> float:
    with TemporaryDirectory() as folder:
        path = Path(folder) / f"worklist{suffix}"
        with patch("desktop.ui.messages.file_to_save", return_value=path):
            start = partial(screen.outputs.export, screen.patients.rows, "Everyone", suffix)
            return longest_pause(lambda: not workspace.jobs.busy, start)


def _named(cohort: Cohort) -> Cohort:
    numbers = np.random.default_rng(0).permutation(len(cohort))
    return cohort.with_columns(
        replace(cohort.column(CATALOGUE[name]), cells=np.array(list(map(form.format, numbers)), dtype=object))
        for name, form in (("patient_id", "{:07}"), ("name", "Madé-up Patient {}"))
    )
