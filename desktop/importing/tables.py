"""The dialog's read-only tables: the first rows of the sheet, and the cells that need review."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QAbstractTableModel, QCoreApplication, QModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView

from desktop.importing.review import SheetReview
from desktop.ui.icons import icon
from desktop.ui.tables import Index, PlainTable
from desktop.ui.theme import SPACE, Tone, colours
from desktop.ui.widgets import plain_tip
from engine.text.languages import say

PREVIEW_ROWS = 100
_PREVIEW_CELLS = 6000
_NO_PARENT = QModelIndex()


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    tone: Tone = Tone.TEXT
    tip: str = ""
    opens: bool = False
    """A click on it opens a menu."""


class _Model(QAbstractTableModel):
    headings: Sequence[str] = ()
    rows: Sequence[Sequence[Cell]] = ()

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        wanted = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.headings[section] if wanted and section < len(self.headings) else None

    def data(self, index: Index, role: int = 0) -> object:
        cell = self.rows[index.row()][index.column()]
        if role == Qt.ItemDataRole.DisplayRole:
            return " ".join(cell.text[:200].split())
        if role == Qt.ItemDataRole.ForegroundRole:
            return QColor(colours().of(cell.tone))
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(cell.tip or cell.text[:500])
        return icon("down", Tone.MUTED) if role == Qt.ItemDataRole.DecorationRole and cell.opens else None


class CellTable(PlainTable):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._model = _Model(self)
        self.setModel(self._model)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.verticalHeader().setDefaultSectionSize(4 * SPACE)

    @property
    def rows(self) -> Sequence[Sequence[Cell]]:
        return self._model.rows

    def fill(self, headings: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
        """Show other cells, keeping the reader's place."""
        current, scrolled = self.currentIndex(), self.verticalScrollBar().value()
        place = current.row(), current.column()
        self._model.beginResetModel()
        self._model.headings, self._model.rows = headings, rows
        self._model.endResetModel()
        advance = self.fontMetrics().horizontalAdvance
        for position, heading in enumerate(headings[:-1]):
            texts = (*heading.splitlines(), *(row[position].text[:60] for row in rows[:30]))
            padding = 7 * SPACE if any(row[position].opens for row in rows[:30]) else 4 * SPACE
            self.setColumnWidth(position, min(max(map(advance, texts)) + padding, 36 * SPACE))
        self.setCurrentIndex(self._model.index(*place))
        self.verticalScrollBar().setValue(scrolled)


def fill_preview(view: CellTable, review: SheetReview) -> None:
    table, readings = review.imported.table, review.imported.readings
    count = min(len(table), PREVIEW_ROWS, max(_PREVIEW_CELLS // len(table.columns), 10))
    causes = {(problem.row, problem.header): say(problem.words) for problem in review.problems}
    used = {header for header, reading in readings.items() if reading.columns}

    def cell(row: int, header: str) -> Cell:
        cause = causes.get((row, header), "")
        tone = Tone.ALERT if cause else Tone.TEXT if header in used else Tone.MUTED
        return Cell(table.columns[header][row], tone, cause)

    view.fill(
        [QCoreApplication.translate("importing", "Row"), *table.columns],
        [
            [Cell(str(table.rows[row]), Tone.MUTED), *(cell(row, header) for header in table.columns)]
            for row in range(count)
        ],
    )


def fill_problems(view: CellTable, review: SheetReview) -> None:
    tr = QCoreApplication.translate
    table, cohort = review.imported.table, review.imported.cohort
    names, ids = cohort.text("name"), cohort.text("patient_id")
    view.fill(
        [
            tr("importing", "Row"),
            tr("importing", "Patient"),
            tr("importing", "Column"),
            tr("importing", "Cell"),
            tr("importing", "Why"),
        ],
        [
            [
                Cell(str(table.rows[problem.row]), Tone.MUTED),
                Cell(names[problem.row] or ids[problem.row]),
                Cell(problem.header),
                Cell(problem.cell, Tone.ALERT),
                Cell(say(problem.words)),
            ]
            for problem in review.problems
        ],
    )
