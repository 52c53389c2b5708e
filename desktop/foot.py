"""The foot of the window: work in progress, a passing confirmation, and the mark of the demo."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame

from desktop.jobs import JobBar
from desktop.theme import SPACE, Tone, Type
from desktop.widgets import ElidedLabel, Label, row
from desktop.workspace import Workspace

_NOTICE_MS = 6000


class Foot(QFrame):
    """Takes no room while it has nothing to say."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.notice = ElidedLabel(kind=Type.STRONG, tone=Tone.GOOD)
        self._expiry = QTimer(self, interval=_NOTICE_MS, singleShot=True)
        assessing = JobBar(workspace.assessing)
        assessing.cancel.hide()
        layout = row(self.notice, assessing, JobBar(workspace.jobs), gap=2 * SPACE)
        if workspace.demo:
            mark = self.tr("Demo: every patient is made up, and nothing is saved")
            layout.addWidget(Label(mark, Type.STRONG, Tone.CAUTION))
        layout.setStretch(0, 1)
        layout.setContentsMargins(2 * SPACE, 0, 2 * SPACE, 0)
        self.setLayout(layout)
        self.setFixedHeight(4 * SPACE + 1)
        workspace.noticed.connect(self._say)
        self._expiry.timeout.connect(self._say)
        for jobs in (workspace.jobs, workspace.assessing):
            jobs.busy_changed.connect(self._fit)
        self._fit()

    def _say(self, text: str = "") -> None:
        self.notice.setText(text)
        if text:
            self._expiry.start()
        self._fit()

    def _fit(self) -> None:
        workspace = self._workspace
        busy = workspace.jobs.busy or workspace.assessing.busy
        self.setVisible(workspace.demo or busy or bool(self.notice.text()))
