import pytest

from desktop.worklist.screen import WorklistScreen
from engine.sheets.importing import import_file
from tests.paths import SHEETS


@pytest.fixture
def screen(qtbot, workspace):
    screen = WorklistScreen(workspace)
    qtbot.addWidget(screen)
    screen.resize(1190, 660)
    with qtbot.waitActive(screen):
        screen.show()
    return screen


@pytest.fixture
def settle(qtbot, workspace, screen):
    """Waits until all background work has reached the screen."""
    from desktop.ui.jobs import Jobs

    def is_idle():
        return not any(jobs.busy for jobs in (*workspace.findChildren(Jobs), *screen.findChildren(Jobs)))

    return lambda: qtbot.waitUntil(is_idle, timeout=30_000)


@pytest.fixture
def show(workspace, screen, settle, tmp_path):
    """Opens a sample sheet by its name, or CSV text, and gives the list of patients."""

    def opened(sheet):
        path = tmp_path / "patients.csv"
        path.write_bytes(sheet.encode() if "\n" in sheet else (SHEETS / sheet).read_bytes())
        workspace.open_cohort(import_file(path, today=workspace.today).cohort)
        settle()
        return screen.patients

    return opened


@pytest.fixture
def cells(screen):
    """Reads a column of the table from the top."""
    table, model = screen.patients.table, screen.patients.table.cells
    return lambda part: [
        model.index(row, table.patients.parts.index(part)).data() for row in range(model.rowCount())
    ]
