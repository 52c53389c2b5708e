"""A read-only table of text, whose rows may have a tick box."""

from collections.abc import Sequence

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from desktop.ui.tables import Index, PlainTable
from desktop.ui.theme import SPACE

_TOP = QModelIndex()
_WIDEST_COLUMN = 34 * SPACE


class _Lines(QAbstractTableModel):
    def __init__(self, headings: Sequence[str], parent: QTableView, ticks: bool) -> None:
        super().__init__(parent)
        self.headings, self._ticks = headings, ticks
        self.lines: Sequence[Sequence[str]] = ()
        self.ticked: set[int] = set()

    def rowCount(self, parent: Index = _TOP) -> int:
        return len(self.lines)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        is_title = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self.headings[section] if is_title else None

    def data(self, index: Index, role: int = 0) -> object:
        if role == Qt.ItemDataRole.DisplayRole:
            return self.lines[index.row()][index.column()]
        if self._ticks and role == Qt.ItemDataRole.CheckStateRole and index.column() == 0:
            return Qt.CheckState.Checked if index.row() in self.ticked else Qt.CheckState.Unchecked
        return None

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsUserCheckable

    def setData(self, index: Index, value: object, role: int = 0) -> bool:
        self.ticked ^= {index.row()}
        self.dataChanged.emit(index, index)
        return True


class TextTable(PlainTable):
    picked = Signal()
    """Another row is the current one, or the rows are new."""

    def __init__(self, name: str, *headings: str, ticks: bool = False, spare: int = 4 * SPACE) -> None:
        super().__init__(name)
        self._spare = spare
        self._lines = _Lines(headings, self, ticks)
        self.setModel(self._lines)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setMinimumHeight(16 * SPACE)
        header = self.horizontalHeader()
        header.setResizeContentsPrecision(20)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.selectionModel().currentRowChanged.connect(self.picked)

    @property
    def lines(self) -> Sequence[Sequence[str]]:
        return self._lines.lines

    @property
    def ticked(self) -> set[int]:
        return self._lines.ticked

    def show_lines(self, lines: Sequence[Sequence[str]]) -> None:
        self._lines.beginResetModel()
        self._lines.lines, self._lines.ticked = lines, set()
        self._lines.endResetModel()
        header = self.horizontalHeader()
        for position in range(len(self._lines.headings) - 1):
            needed = max(self.sizeHintForColumn(position), header.sectionSizeHint(position))
            self.setColumnWidth(position, min(needed + self._spare, _WIDEST_COLUMN))
        self.selectRow(0)
        self.picked.emit()

    def tick_all(self, ticked: bool) -> None:
        self._lines.ticked = set(range(len(self.lines))) if ticked else set()
        self.viewport().update()
