"""What was copied out of Glycast must not be there to paste once the window is locked."""

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QClipboard, QGuiApplication


class ClipboardGuard(QObject):
    """What another program put there is left alone."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._ours: set[QClipboard.Mode] = set()
        QGuiApplication.clipboard().changed.connect(self._note)

    def clear(self) -> None:
        for mode in list(self._ours):
            # A clipboard manager may own it by now, and then only replacing the text has any effect.
            QGuiApplication.clipboard().setText("", mode)
        self._ours.clear()

    def _note(self, mode: QClipboard.Mode) -> None:
        if QGuiApplication.applicationState() is Qt.ApplicationState.ApplicationActive:
            self._ours.add(mode)
        else:
            self._ours.discard(mode)
