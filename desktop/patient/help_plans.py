"""Plans to choose among, each with its new figure."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QButtonGroup, QRadioButton, QWidget

from desktop.ui.theme import SPACE, Tone, Type
from desktop.ui.widgets import Label, column, plain_tip, row
from engine.assessment.patient import Plan
from engine.assessment.plans.suggestions import MOST_PLANS
from engine.variables.wording import Wording


class _PlanRow(QWidget):
    """A radio button's own text cannot wrap, so labels stand beside it, and the whole row takes a click."""

    def __init__(self) -> None:
        super().__init__()
        self.button = QRadioButton()
        self.title = Label(kind=Type.STRONG, wrap=True)
        self.effect = Label(kind=Type.STRONG, tone=Tone.ACCENT, wrap=True)
        self.effect.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        layout = row(self.button, self.title, self.effect)
        layout.setStretch(1, 3)
        layout.setStretch(2, 2)
        self.setLayout(layout)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.button.click()


class PlanList(QWidget):
    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.plans: Sequence[Plan] = ()
        self.rows = [_PlanRow() for _ in range(MOST_PLANS)]
        self._buttons = QButtonGroup(self)
        for number, each in enumerate(self.rows):
            self._buttons.addButton(each.button, number)
        self._buttons.idToggled.connect(self._toggled)
        self.setLayout(column(*self.rows, gap=SPACE))
        self.show_plans((), Wording())

    def show_plans(self, plans: Sequence[Plan], say: Wording) -> None:
        self.plans = plans
        self.mark(None)
        for number, each in enumerate(self.rows):
            each.setVisible(number < len(plans))
        for plan, each in zip(plans, self.rows, strict=False):
            each.title.setText(say(plan.title))
            each.effect.setText(say(plan.effect))
            each.button.setAccessibleName(say(plan.sentence))
            each.setToolTip(plain_tip(say(plan.basis)))
        self.setVisible(bool(plans))

    def mark(self, plan: Plan | None) -> None:
        """Show which plan is on the curve, if it is one of these."""
        self._buttons.blockSignals(True)
        self._buttons.setExclusive(False)
        for number, each in enumerate(self.rows):
            each.button.setChecked(number < len(self.plans) and self.plans[number] is plan)
        self._buttons.setExclusive(True)
        self._buttons.blockSignals(False)

    def _toggled(self, number: int, checked: bool) -> None:
        if checked:
            self.picked.emit(self.plans[number])
