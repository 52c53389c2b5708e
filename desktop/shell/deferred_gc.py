"""Python's cycle collector runs only between the window's events.

Left to itself, the collector runs at any allocation, on any thread. It may then free a Qt object on a job's
thread, which can crash, or inside a Qt call that holds the lock which freeing needs, which hangs for good.
"""

import gc
from itertools import count

from PySide6.QtCore import QObject, QTimer

_EVERY_MS = 250
_YOUNG_TO_EACH_FULL = 40


def collect_between_events(owner: QObject) -> None:
    collections = count(1)

    def collect() -> None:
        if gc.get_count()[0] > gc.get_threshold()[0]:
            gc.collect(1 if next(collections) % _YOUNG_TO_EACH_FULL else 2)

    gc.disable()
    timer = QTimer(owner, interval=_EVERY_MS)
    timer.timeout.connect(collect)
    timer.start()
