"""Takes the manual's pictures from the demo: `python -m build.screenshots`."""

import os
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QWidget

from desktop.shell.app import new_application
from desktop.shell.demo import demo_clinic, load_demo
from desktop.shell.window import Window
from desktop.shell.workspace import Place, Workspace
from desktop.ui import theme
from engine.assessment.codes import Step

IMAGES = Path(__file__).parents[1] / "docs" / "images"
DAY = date(2027, 1, 4)
_SETTLING_MS = 1500


def main() -> None:
    theme.apply("light")
    workspace = Workspace(demo_clinic(), demo=True, today=DAY)
    window = Window(workspace)
    window.resize(1366, 768)
    window.show()
    load_demo(workspace)

    while workspace.patient is None or workspace.assessment is None:
        _wait(50)
    IMAGES.mkdir(exist_ok=True)
    _take("patient", window)
    workspace.open_row(int(np.flatnonzero(workspace.assessment.steps == Step.CONFIRM.code)[0]))
    _take("diabetes-range", window.patient.answer.headline)
    theme.apply("dark")
    workspace.go_to(Place.WORKLIST)
    _take("worklist", window)
    window.close()


def _take(name: str, widget: QWidget) -> None:
    _wait(_SETTLING_MS)
    widget.grab().save(str(IMAGES / f"{name}.png"), quality=0)


def _wait(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        os.environ.update(GLYCAST_HOME=home, QT_QPA_PLATFORM="offscreen")
        application = new_application()
        main()
