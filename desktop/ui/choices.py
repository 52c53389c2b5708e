"""A drop-down list of values, and the labelled rows in which settings are laid out."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QFormLayout, QLayout, QWidget

from desktop.ui.theme import SPACE, Tone, Type
from desktop.ui.widgets import Label, column, panel

Value = TypeVar("Value")

_FIELD_HEIGHT = 30


class DropDown(QComboBox, Generic[Value]):
    """`activated` fires when the user chooses. The wheel scrolls the page, and never changes the answer."""

    def __init__(self, labels: Mapping[Value, str], value: Value | None = None) -> None:
        super().__init__()
        self._values = list(labels)
        self.addItems(list(labels.values()))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.set_value(value)

    def value(self) -> Value | None:
        return self._values[self.currentIndex()] if self.currentIndex() >= 0 else None

    def set_value(self, value: Value | None) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else -1)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class SettingRows(QFormLayout):
    def __init__(self) -> None:
        super().__init__()
        self.setContentsMargins(0, 0, 0, 0)
        self.setHorizontalSpacing(2 * SPACE)
        self.setVerticalSpacing(SPACE * 3 // 2)
        self.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def add(self, name: str, control: QWidget | QLayout, hint: str | Label = "") -> None:
        field = panel(control) if isinstance(control, QLayout) else control
        field.setAccessibleName(name)
        label = Label(name)
        label.setMinimumWidth(18 * SPACE)
        label.setFixedHeight(_FIELD_HEIGHT)
        if not hint:
            self.addRow(label, field)
            return
        note = Label(hint, Type.CAPTION, Tone.MUTED, wrap=True) if isinstance(hint, str) else hint
        self.addRow(label, column(field, note, gap=SPACE // 2))
