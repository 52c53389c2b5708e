"""Training in a process of its own, which can be stopped at once. Patients reach it only through a pipe."""

import multiprocessing
import os
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from engine.errors import GlycastError
from engine.models.model import Model
from engine.progress import Progress
from engine.training.local.sample import LocalSample
from engine.training.local.verdict import Trained, TrainingMethod

_POLL_SECONDS = 0.05


def train_in_child(
    local: LocalSample, current: Model, method: TrainingMethod | None, progress: Progress
) -> Trained:
    """`progress` is called many times a second. If it raises, to cancel, the child is killed."""
    # A fork would copy the window's threads and Qt's state. Windows and frozen builds can only spawn.
    context = multiprocessing.get_context("spawn")
    orders, order_end = context.Pipe(duplex=False)
    report_end, reports = context.Pipe(duplex=False)
    child = context.Process(target=_work, args=(orders, reports), daemon=True)
    child.start()
    orders.close()
    reports.close()
    # Sending waits for the child to start up, and a cancel must not.
    sender = threading.Thread(
        target=_send, args=(order_end, (local, current.saved, current.chosen_population, method))
    )
    sender.start()
    try:
        return _listen(report_end, progress)
    finally:
        child.kill()
        child.join()
        sender.join()
        order_end.close()
        report_end.close()


def _send(pipe: Connection, sent: object) -> None:
    """The other end may be gone, and then nobody is waiting for it."""
    with suppress(OSError):
        pipe.send(sent)


def _listen(pipe: Connection, progress: Progress) -> Trained:
    while True:
        progress()
        try:
            report: Any = pipe.recv() if pipe.poll(_POLL_SECONDS) else ()
        except (EOFError, OSError) as error:
            raise GlycastError("training.stopped") from error
        if isinstance(report, Trained):
            return report
        if isinstance(report, GlycastError):
            raise report
        if report:
            progress(*report)


def _work(orders: Connection, reports: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        local, saved, population, method = orders.recv()
        from engine.training.local.training import train
        from engine.training.run import Run

        run = Run(progress=lambda share=None, doing=None: reports.send((share, doing)))
        _send(reports, train(local, Model(saved, population), method, run))
    except GlycastError as error:
        _send(reports, error)
    except Exception as error:
        # The error's own words, and a traceback on the console, could quote a patient's values.
        _send(reports, GlycastError("training.failed", error=type(error).__name__))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
