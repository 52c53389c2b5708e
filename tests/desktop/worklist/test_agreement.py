import csv

import pytest

from desktop.cli import main
from desktop.shell.workspace import Place
from engine.sheets.importing import import_file
from tests.paths import SHEETS


def results(path):
    """By id, without the dates, which follow the computer's clock on the command line."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["patient_id"]: row | {"next_test_due": ""} for row in csv.DictReader(file)}


@pytest.mark.parametrize("name", ["clean.csv", "edge_cases.csv"])
def test_the_window_exports_what_the_command_line_writes(qtbot, window, dialogs, tmp_path, name):
    assert main(["assess", str(SHEETS / name), "-o", str(tmp_path / "cli.csv"), "--population", "china"]) == 0
    window.workspace.open_cohort(import_file(SHEETS / name).cohort)
    window.go_to(Place.WORKLIST)
    screen = window.screens[Place.WORKLIST]
    qtbot.waitUntil(screen.to_csv.isEnabled, timeout=30_000)
    dialogs.paths = [tmp_path / "window.csv"]
    with qtbot.waitSignal(window.workspace.noticed, timeout=30_000):
        screen.to_csv.trigger()
    assert results(tmp_path / "window.csv") == results(tmp_path / "cli.csv")
