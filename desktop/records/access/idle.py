"""Noticing that nobody is at the keyboard."""

import time
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication

_TICK_MS = 1000
_INPUT = frozenset(
    (
        QEvent.Type.KeyPress,
        QEvent.Type.MouseButtonPress,
        QEvent.Type.MouseMove,
        QEvent.Type.Wheel,
        QEvent.Type.TouchBegin,
    )
)


class IdleWatch(QObject):
    went_idle = Signal()

    def __init__(self, parent: QObject, limit_seconds: Callable[[], float]) -> None:
        super().__init__(parent)
        self._limit_seconds = limit_seconds
        self._last_input = 0.0
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self.check)

    def start(self) -> None:
        self._last_input = time.time()
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()

    def check(self) -> None:
        # Input reaches a native window first. Watching those few is far cheaper than watching every object.
        for window in QGuiApplication.topLevelWindows():
            window.installEventFilter(self)
        if self._timer.isActive() and self._is_overdue():
            self.stop()
            self.went_idle.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # The key that wakes a sleeping computer comes too late to count.
        if event.type() in _INPUT and not self._is_overdue():
            self._last_input = time.time()
        return False

    def _is_overdue(self) -> bool:
        # The wall clock, which keeps going while the computer sleeps.
        return abs(time.time() - self._last_input) >= self._limit_seconds()
