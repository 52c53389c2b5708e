"""Hiding the window's dialogs while it is locked, without closing them and so losing their work."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QWidget

from desktop.ui.widgets import column

_LARGER_THAN_ANY_SCREEN = 20_000


def open_dialogs(window: QWidget) -> list[QDialog]:
    """The dialogs on show. Menus, lists and file dialogs, which hold no work, are closed."""
    while popup := QApplication.activePopupWidget():
        popup.close()
    for picker in window.findChildren(QFileDialog):
        picker.reject()
    return [each for each in QApplication.topLevelWidgets() if isinstance(each, QDialog) and each.isVisible()]


class DialogCover(QDialog):
    """Hiding a dialog would end it, so each is painted over, and this one in front takes all input."""

    def __init__(self, page: QWidget, dialogs: list[QDialog], window: QWidget) -> None:
        super().__init__(window, Qt.WindowType.Dialog | Qt.WindowType.FramelessWindowHint)
        self.setWindowModality(Qt.WindowModality.ApplicationModal)
        self.setLayout(column(page))
        self.setGeometry(window.geometry())
        self._page = page
        for dialog in dialogs:
            Blind(dialog)
        page.show()
        self.show()

    def lift(self) -> None:
        self._page.setParent(None)
        for widget in QApplication.allWidgets():
            if isinstance(widget, Blind):
                widget.lift()
        self.hide()
        self.deleteLater()

    def reject(self) -> None:
        """Escape does not unlock."""

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()


class Blind(QWidget):
    def __init__(self, dialog: QDialog) -> None:
        super().__init__(dialog)
        self._title = dialog.windowTitle()
        dialog.setWindowTitle("Glycast")
        self.setAutoFillBackground(True)
        self.resize(_LARGER_THAN_ANY_SCREEN, _LARGER_THAN_ANY_SCREEN)
        self.show()

    def lift(self) -> None:
        self.window().setWindowTitle(self._title)
        self.hide()
        self.deleteLater()
