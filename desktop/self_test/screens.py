"""The check of the window: the demo, with each screen, tab and main dialog drawn once."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QDialog, QLabel, QWidget

from desktop.self_test.patients import expect
from desktop.shell.app import new_application, open_window
from desktop.shell.demo import DEMO_SHEET
from desktop.shell.window import Window
from desktop.shell.workspace import Place
from desktop.ui import jobs
from desktop.ui.messages import MessageBox

_PATIENCE_SECONDS = 120
_LOOK_MS = 50


def tour(_folder: Path) -> str:
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    if QApplication.instance() is None:
        new_application()
    with _failures() as failures:
        window = open_window(None, demo=True)
        try:
            for widget, is_ready in _stops(window):
                _wait(lambda: failures or is_ready())  # noqa: B023
                widget.grab()
                expect(not failures, "\n".join(failures))
                if isinstance(widget, QDialog):
                    widget.reject()
        finally:
            window.close()
            jobs.stop_all()
            window.deleteLater()
    return f"every screen and the wizard drawn, on Qt's {QApplication.platformName()} platform"


def _stops(window: Window) -> Iterator[tuple[QWidget, Callable[[], object]]]:
    """Each widget that is opened, and what shows that it has loaded."""
    from desktop.importing.dialog import ImportDialog
    from desktop.models.screen import ModelsScreen
    from desktop.report.preview import ReportPreview
    from desktop.shell.manual import Manual

    workspace = window.workspace
    yield window, lambda: workspace.assessment is not None and workspace.patient is not None
    tabs = window.patient.answer.tabs
    for position in range(tabs.count()):
        tabs.setCurrentIndex(position)
        yield window, _is_idle(window)
    preview = window.filing.print()
    assert isinstance(preview, ReportPreview)
    yield preview, lambda: preview.view.pages
    for place in Place:
        window.go_to(place)
        yield window, _is_idle(window)
    window.go_to(Place.MODELS)
    yield window.findChildren(ModelsScreen)[0].retrain(), _is_idle(window)
    importing = window.import_sheet(DEMO_SHEET)
    assert isinstance(importing, ImportDialog)
    yield importing, lambda: importing.ready
    manual = window.show_manual()
    assert isinstance(manual, Manual)
    yield manual, lambda: manual.page.toPlainText()


def _is_idle(window: Window) -> Callable[[], bool]:
    return lambda: not any(each.busy for each in window.findChildren(jobs.Jobs))


def _wait(done: Callable[[], object]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        QApplication.processEvents()
        if done():
            return
        expect(time.monotonic() < deadline, "the window did not finish loading")
        time.sleep(0.01)


@contextmanager
def _failures() -> Iterator[list[str]]:
    """What escapes a slot, and what a message would have said. Nobody is there to close one."""
    seen: list[str] = []

    def dismiss() -> None:
        if isinstance(box := QApplication.activeModalWidget(), MessageBox):
            seen.extend([*(label.text() for label in box.findChildren(QLabel)), box.details])
            box.reject()

    watch = QTimer(interval=_LOOK_MS)
    watch.timeout.connect(dismiss)
    watch.start()
    hook, sys.excepthook = sys.excepthook, lambda _kind, error, _trace: seen.append(repr(error))
    try:
        yield seen
    finally:
        watch.stop()
        sys.excepthook = hook
