"""A card's tables and figures on screen. The wizard shows its findings with these too."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from desktop.charts.figure import CardFigure
from desktop.charts.view import ChartView
from desktop.report.document import cell_text
from desktop.theme import SPACE, Tone, Type, colours
from desktop.widgets import STRETCH, Label, column
from engine.models.card import Figure, Table

_CHART_HEIGHT = 32 * SPACE
_WIDTH_FOR_TWO = 96 * SPACE
_WIDE_TABLE = 7
"""From this many columns, a table's type is smaller."""


def _notes(note: str) -> list[Label]:
    return [Label(note, Type.CAPTION, Tone.MUTED, wrap=True)] if note else []


class TableView(QWidget):
    """Its cells wrap to the room that there is, which an item view's do not."""

    def __init__(self, table: Table) -> None:
        super().__init__()
        self.table = table
        self._cells = Label(kind=Type.CAPTION if len(table.columns) >= _WIDE_TABLE else Type.BODY, wrap=True)
        self._cells.setTextFormat(Qt.TextFormat.RichText)
        self._cells.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._cells.setAccessibleName(table.title)
        self._write()
        title = Label(table.title, Type.STRONG, wrap=True)
        self.setLayout(column(title, self._cells, *_notes(table.note), gap=SPACE // 2))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._write()
        super().changeEvent(event)

    def _write(self) -> None:
        theme = colours()

        def line(cells: Sequence[str | float | None], ink: str) -> str:
            style = f"color: {ink}; border-bottom: 1px solid {theme.border}; padding: 4px 10px 4px 0"
            return "".join(f'<td style="{style}">{escape(cell_text(cell))}</td>' for cell in cells)

        rows = (line(self.table.columns, theme.muted), *(line(row, theme.text) for row in self.table.rows))
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        self._cells.setText(f'<table width="100%" style="border-collapse: collapse">{body}</table>')


class FigureView(QWidget):
    def __init__(self, figure: Figure) -> None:
        super().__init__()
        self.figure = figure
        chart = ChartView(CardFigure(figure))
        chart.setAccessibleName(figure.title)
        chart.setFixedHeight(max(_CHART_HEIGHT, chart.minimumSizeHint().height()))
        title = Label(figure.title, Type.STRONG, wrap=True)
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
