"""The controls that narrow the list: groups, search, tests due, follow-up and the room there is."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from desktop.records.words import follow_up_labels
from desktop.ui.choices import DropDown
from desktop.ui.icons import icon
from desktop.ui.theme import SPACE
from desktop.ui.widgets import STRETCH, Button, column, row
from desktop.worklist.planning import Planning
from desktop.worklist.tiles import Tiles
from desktop.worklist.words import group_labels
from engine.arrays import Integers
from engine.worklist.expected_cases import Aim
from engine.worklist.ranking import Filter, Worklist

_ANY = "any"


class Filters(QWidget):
    changed = Signal()
    plan_changed = Signal()

    def __init__(self, *beside: QWidget) -> None:
        super().__init__()
        self.tiles, self.planning = Tiles(), Planning()
        self.search = QLineEdit(clearButtonEnabled=True, placeholderText=self.tr("Name, id or birth date"))
        self.search.setAccessibleName(self.tr("Search the worklist"))
        self.search.addAction(icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self.search.setMaximumWidth(36 * SPACE)
        self.test_due = QCheckBox(self.tr("Test due"))
        states = {_ANY: self.tr("Any follow-up"), "": self.tr("Not followed up")}
        self.follow_up = DropDown(
            states | {str(each): text for each, text in follow_up_labels().items()}, _ANY
        )
        self.follow_up.setAccessibleName(self.tr("Show by follow-up"))
        self.plan = Button(self.tr("Who to test first"), self._toggle_plan, icon="drop")
        self.plan.setCheckable(True)
        self.planning.hide()
        line = row(self.search, self.test_due, self.follow_up, self.plan, STRETCH, *beside)
        line.setStretch(0, 100)
        self.setLayout(column(self.tiles, line, self.planning))
        for signal in (
            self.tiles.changed,
            self.search.textChanged,
            self.test_due.clicked,
            self.follow_up.activated,
        ):
            signal.connect(self.changed)
        self.planning.changed.connect(self.plan_changed)

    @property
    def aim(self) -> Aim | None:
        """What the list is cut down for, if it is."""
        return self.planning.aim.value() if self.plan.isChecked() else None

    @property
    def description(self) -> str:
        """What narrows the list, for the head of a printout."""
        chosen = [
            ", ".join(group_labels()[group] for group in sorted(self.tiles.groups)),
            self.test_due.text() if self.test_due.isChecked() else "",
            self.follow_up.currentText() if self.follow_up.value() != _ANY else "",
            self.planning.description if self.aim else "",
            self.tr("Matching “{}”").format(self.search.text()) if self.search.text() else "",
        ]
        return "; ".join(filter(None, chosen)) or self.tr("Everyone")

    def fit(self, worklist: Worklist, *, stored: bool) -> None:
        self.tiles.show_counts(worklist.counts())
        self.follow_up.setVisible(stored)
        if not self.aim:
            self.planning.suggest_aim(worklist)

    def rows_of(self, worklist: Worklist) -> Integers:
        state = self.follow_up.value()
        rows = worklist.filtered(
            Filter(self.tiles.groups, self.test_due.isChecked(), None if state == _ANY else state)
        )
        if self.aim:
            rows = self.planning.choose(worklist, rows)
        # The search comes last, so that it looks among the chosen and does not change who they are.
        return worklist.found(rows, self.search.text())

    def clear(self) -> None:
        self.tiles.clear()
        self.test_due.setChecked(False)
        self.follow_up.set_value(_ANY)
        self.plan.setChecked(False)
        self.search.clear()
        self._toggle_plan()

    def _toggle_plan(self) -> None:
        self.planning.setVisible(self.plan.isChecked())
        if self.plan.isChecked():
            self.planning.places.setFocus()
            self.planning.places.selectAll()
        self.plan_changed.emit()
