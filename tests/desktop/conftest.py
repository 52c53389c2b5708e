import pytest
from PySide6.QtCore import Qt


@pytest.fixture
def screen(qtbot, window):
    """The Patient screen, with its models loaded."""
    qtbot.waitUntil(lambda: window.patient.ready, timeout=60_000)
    return window.patient


@pytest.fixture
def type_in(qtbot, screen):
    """Types each text over what its field holds, and leaves the field."""

    def type_in(**texts):
        for name, text in texts.items():
            screen.form.go_to(name)
            control = screen.form.fields[name].control
            qtbot.keyClick(control, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
            qtbot.keyClick(control, Qt.Key.Key_Delete)
            qtbot.keyClicks(control, text)
            qtbot.keyClick(control, Qt.Key.Key_Tab)

    return type_in
