"""What can be done from the menus, with its shortcuts. The window connects each action."""

from collections.abc import Sequence

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenuBar

from desktop.shell.workspace import Place

_Standard = QKeySequence.StandardKey


class Actions(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.new = self._action(self.tr("&New patient"), _Standard.New)
        self.import_sheet = self._action(self.tr("&Import a spreadsheet…"), _Standard.Open)
        self.import_sheet.setIconText(self.tr("Import…"))
        self.close_sheet = self._action(self.tr("&Close the spreadsheet"))
        self.save = self._action(self.tr("&Save"), _Standard.Save)
        self.print = self._action(self.tr("&Print or save as PDF…"), _Standard.Print)
        self.quit = self._action(self.tr("&Quit"), "Ctrl+Q")
        self.editing = {
            "undo": self._action(self.tr("&Undo"), _Standard.Undo),
            "redo": self._action(self.tr("&Redo"), _Standard.Redo),
            "cut": self._action(self.tr("Cu&t"), _Standard.Cut),
            "copy": self._action(self.tr("&Copy"), _Standard.Copy),
        }
        """By the name of the text field's method."""
        self.paste = self._action(self.tr("&Paste"), _Standard.Paste)
        self.places = {
            Place.PATIENT: self._action(self.tr("&Patient"), "Ctrl+1"),
            Place.WORKLIST: self._action(self.tr("&Worklist"), "Ctrl+2"),
            Place.MODELS: self._action(self.tr("&Models"), "Ctrl+3"),
            Place.SETTINGS: self._action(self.tr("&Settings"), "Ctrl+4"),
        }
        one_at_a_time = QActionGroup(self)
        for action in self.places.values():
            action.setCheckable(True)
            one_at_a_time.addAction(action)
        self.switch_side = self._action(self.tr("&Form or answer"), "F6")
        self.manual = self._action(self.tr("&Manual"), "F1")
        self.manual.setIconText(self.tr("Help"))
        self.about = self._action(self.tr("&About Glycast"))

    def fill(self, bar: QMenuBar, records: Sequence[QAction]) -> None:
        menus: dict[str, Sequence[Sequence[QAction]]] = {
            self.tr("&File"): (
                (self.new, self.save, self.print),
                (self.import_sheet, self.close_sheet),
                (self.quit,),
            ),
            self.tr("&Edit"): ((*self.editing.values(), self.paste),),
            self.tr("&View"): (tuple(self.places.values()), (self.switch_side,)),
            self.tr("&Records"): (records,),
            self.tr("&Help"): ((self.manual, self.about),),
        }
        for title, groups in menus.items():
            if any(groups):
                menu = bar.addMenu(title)
                for group in groups:
                    menu.addActions(group)
                    menu.addSeparator()

    def _action(self, text: str, keys: str | QKeySequence.StandardKey = "") -> QAction:
        action = QAction(text, self)
        action.setShortcut(QKeySequence(keys))
        return action
