"""A card's tables and figures on screen. The wizard shows its findings with these too."""

from collections.abc import Sequence

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from desktop.charts.figure import CardFigure
from desktop.charts.view import ChartView
from desktop.models.cells import TableCells
from desktop.ui.theme import SPACE, Tone, Type
from desktop.ui.widgets import STRETCH, Label, column
from engine.models.card import CardTable, Figure, Words
from engine.text.languages import say

_CHART_HEIGHT = 32 * SPACE
_WIDTH_FOR_TWO = 96 * SPACE


def _notes(note: Words) -> list[Label]:
    return [Label(say(note), Type.CAPTION, Tone.MUTED, wrap=True)] if note else []


class TableView(QWidget):
    def __init__(self, table: CardTable) -> None:
        super().__init__()
        title = Label(say(table.title), Type.STRONG, wrap=True)
        self.setLayout(column(title, TableCells(table), *_notes(table.note), gap=SPACE // 2))


class FigureView(QWidget):
    def __init__(self, figure: Figure) -> None:
        super().__init__()
        self.figure = figure
        chart = ChartView(CardFigure(figure))
        chart.setAccessibleName(say(figure.title))
        chart.setFixedHeight(max(_CHART_HEIGHT, chart.minimumSizeHint().height()))
        title = Label(say(figure.title), Type.STRONG, wrap=True)
        self.setLayout(column(title, chart, *_notes(figure.note), STRETCH, gap=SPACE // 2))


class Figures(QWidget):
    """Two abreast where there is room."""

    def __init__(self, figures: Sequence[Figure]) -> None:
        super().__init__()
        self.views = [FigureView(figure) for figure in figures]
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(3 * SPACE)
        self._abreast = 0
        self._arrange(1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        needed = max((2 * view.minimumSizeHint().width() + 8 * SPACE for view in self.views), default=0)
        self._arrange(2 if self.width() >= max(_WIDTH_FOR_TWO, needed) else 1)

    def _arrange(self, abreast: int) -> None:
        if abreast != self._abreast:
            self._abreast = abreast
            for place, view in enumerate(self.views):
                self._grid.addWidget(view, *divmod(place, abreast))
            self._grid.setColumnStretch(0, 1)
            self._grid.setColumnStretch(1, abreast - 1)
