import gc
import threading

from PySide6.QtCore import QObject

from desktop.shell.deferred_gc import collect_between_events
from desktop.ui.jobs import JobBar, Jobs
from engine.errors import GlycastError
from engine.text.messages import verbatim


def until_cancelled(progress):
    progress(0.5, "Halfway")
    progress.cancelled.wait()
    progress()


def test_a_result_arrives_on_the_windows_thread(qtbot):
    owner, arrived = QObject(), []
    Jobs(owner).start(
        lambda _: threading.current_thread(),
        lambda worker: arrived.append((worker, threading.current_thread())),
    )
    qtbot.waitUntil(lambda: bool(arrived))
    [(worker, receiver)] = arrived
    assert worker is not threading.main_thread() and receiver is threading.main_thread()


def test_an_old_jobs_result_never_lands_after_a_new_job_starts(qtbot):
    owner, arrived, release = QObject(), [], threading.Event()
    jobs = Jobs(owner)
    jobs.start(lambda _: release.wait() and "first patient", arrived.append)
    jobs.start(lambda _: "second patient", arrived.append)
    release.set()
    qtbot.waitUntil(lambda: not jobs.busy)
    qtbot.wait(30)
    assert arrived == ["second patient"]


def test_the_bar_shows_progress_and_cancels(qtbot, dialogs):
    owner, arrived = QObject(), []
    jobs = Jobs(owner)
    bar = JobBar(jobs)
    qtbot.addWidget(bar)
    jobs.start(until_cancelled, arrived.append)
    qtbot.waitUntil(lambda: bar.label.text() == "Halfway")
    assert bar.bar.value() == bar.bar.maximum() / 2
    bar.cancel.click()
    assert bar.isHidden() and not jobs.busy and not arrived and not dialogs.shown


def test_a_failed_job_tells_the_user(qtbot, dialogs):
    def fail(_progress):
        raise GlycastError(verbatim("The disk is full."))

    owner = QObject()
    Jobs(owner).start(fail, print)
    qtbot.waitUntil(lambda: bool(dialogs.shown))
    assert "The disk is full." in dialogs.shown[0]


def test_garbage_is_collected_but_never_on_a_jobs_thread(qtbot):
    owner, threads = QObject(), set()

    def note(_phase, _counts):
        threads.add(threading.current_thread())

    gc.enable()
    collect_between_events(owner)
    gc.callbacks.append(note)
    Jobs(owner).start(lambda _: [[] for _ in range(20_000)], (kept := []).append)
    qtbot.waitUntil(lambda: bool(kept and threads))
    gc.callbacks.remove(note)
    assert threads == {threading.main_thread()}
