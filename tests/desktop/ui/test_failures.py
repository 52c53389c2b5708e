import sys

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLabel

from desktop.ui import failures, messages
from engine.errors import GlycastError
from engine.text.messages import verbatim


def test_an_error_that_users_can_put_right_is_shown_in_its_own_words(dialogs):
    with failures.reported(title="Not imported"):
        raise GlycastError(verbatim("Row 3 has no age."))
    assert dialogs.shown == ["Not imported\nRow 3 has no age."]


def test_an_unexpected_error_shows_one_dialog_without_patient_data(qtbot, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    failures.catch_all()
    boxes = []

    def fail():
        raise ValueError("Ana Ruiz")

    def fail_again_while_open(box):
        boxes.append(box)
        assert "ValueError" in box.details and "in fail" in box.details
        box.show()
        QTimer.singleShot(0, fail)
        qtbot.wait(10)
        box.hide()
        seen.append(box.title + box.text + box.details)

    seen = []
    monkeypatch.setattr(messages.MessageBox, "exec", fail_again_while_open)
    QTimer.singleShot(0, fail)
    qtbot.waitUntil(lambda: bool(seen))
    assert len(boxes) == 1 and "Ana" not in seen[0]


def test_a_message_shows_markup_as_text(qtbot):
    box = messages.MessageBox(None, "<h1>Ana</h1>", "<b>Ruiz</b>", messages.Tone.ACCENT)
    qtbot.addWidget(box)
    assert {label.textFormat() for label in box.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
