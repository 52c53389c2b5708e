"""The window's read-only tables, and the one model behind them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView

from desktop.ui.icons import icon
from desktop.ui.theme import SPACE, Tone, colours
from desktop.ui.widgets import plain_tip
from desktop.ui.widths import column_widths

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_WIDEST_COLUMN = 35 * SPACE
_ROWS_MEASURED = 30


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    tone: Tone = Tone.TEXT
    tip: str = ""
    opens: bool = False
    """A click on it opens a menu."""


class CellModel(QAbstractTableModel):
    """It asks for a cell only when the cell is looked at, so a table's cost is that of its visible rows."""

    headings: Sequence[str] = ()
    ticked: set[int] | None = None
    """The ticked rows, in a table that has tick boxes."""
    _size = 0

    def load(self, headings: Sequence[str], size: int, cell: Callable[[int, int], Cell]) -> None:
        self.beginResetModel()
        self.headings, self._size, self._cell = headings, size, cell
        self.ticked = None if self.ticked is None else set()
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return self._size

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> object:
        wanted = role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.headings[section] if wanted and section < len(self.headings) else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> object:
        if role == Role.CheckStateRole and self.ticked is not None and index.column() == 0:
            return Qt.CheckState.Checked if index.row() in self.ticked else Qt.CheckState.Unchecked
        cell = self._cell(index.row(), index.column())
        if role in (Role.DisplayRole, Role.AccessibleTextRole):
            return " ".join(cell.text[:500].split())
        if role == Role.ForegroundRole and cell.tone is not Tone.TEXT:
            return QColor(colours().of(cell.tone))
        if role == Role.ToolTipRole:
            return plain_tip(cell.tip or cell.text[:500])
        return icon("down", Tone.MUTED) if role == Role.DecorationRole and cell.opens else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsUserCheckable

    def setData(self, index: Index, value: object, role: int = 0) -> bool:
        if self.ticked is not None:
            self.ticked ^= {index.row()}
            self.dataChanged.emit(index, index)
        return self.ticked is not None


class PlainTable(QTableView):
    """No grid and no row numbers. The last column takes what is left, and Tab leaves the table."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.cells = CellModel(self)
        self.setModel(self.cells)
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(4 * SPACE)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.setStretchLastSection(True)

    @property
    def current(self) -> int | None:
        """The row that the keyboard is on."""
        return self.currentIndex().row() if self.currentIndex().isValid() else None

    def widths_for(self, texts: Sequence[Sequence[str]], spare: int) -> list[int]:
        """Each column's width, if these are its longest texts."""
        needed = column_widths(self.cells.headings, texts, self.fontMetrics().horizontalAdvance)
        return [min(round(width) + spare, _WIDEST_COLUMN) for width in needed]


class CellTable(PlainTable):
    """A table whose cells are all at hand."""

    rows: Sequence[Sequence[Cell]] = ()

    def __init__(self, name: str, spare: int = 4 * SPACE) -> None:
        super().__init__(name)
        self._spare = spare
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)

    def fill(self, headings: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
        """Show other cells, keeping the reader's place."""
        current, scrolled = self.currentIndex(), self.verticalScrollBar().value()
        place, measured = (current.row(), current.column()), rows[:_ROWS_MEASURED]
        self.rows = rows
        self.cells.load(headings, len(rows), lambda row, column: rows[row][column])
        widths = self.widths_for([[cell.text[:60] for cell in row] for row in measured], self._spare)
        for position, width in enumerate(widths[:-1]):
            has_mark = any(row[position].opens for row in measured) or (
                not position and self.cells.ticked is not None
            )
            self.setColumnWidth(position, width + 3 * SPACE * has_mark)
        self.setCurrentIndex(self.cells.index(*place))
        self.verticalScrollBar().setValue(scrolled)


class TextTable(CellTable):
    """A list to pick a row from. Its rows may have a tick box."""

    picked = Signal()
    """Another row is the current one, or the rows are new."""
    lines: Sequence[Sequence[str]] = ()

    def __init__(self, name: str, *headings: str, ticks: bool = False, spare: int = 4 * SPACE) -> None:
        super().__init__(name, spare)
        self.cells.ticked = set() if ticks else None
        self.fill(headings, ())
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setMinimumHeight(16 * SPACE)
        self.selectionModel().currentRowChanged.connect(self.picked)

    @property
    def ticked(self) -> set[int]:
        return self.cells.ticked or set()

    def show_lines(self, lines: Sequence[Sequence[str]]) -> None:
        self.lines = lines
        self.fill(self.cells.headings, [[Cell(text) for text in line] for line in lines])
        self.selectRow(0)
        self.scrollToTop()
        self.picked.emit()

    def tick_all(self, ticked: bool) -> None:
        self.cells.ticked = set(range(len(self.lines))) if ticked else set()
        self.viewport().update()
