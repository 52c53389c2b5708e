import pytest
from PySide6.QtWidgets import QWidget

from desktop.importing.dialog import ImportDialog
from tests.engine.sheets.conftest import read, said, samples  # noqa: F401


@pytest.fixture
def opened(qtbot, workspace):
    owner = QWidget()

    def opened(source):
        dialog = ImportDialog(workspace, source, owner)
        dialog.show()
        qtbot.waitUntil(lambda: not dialog.jobs.busy)
        return dialog

    yield opened
    for dialog in owner.findChildren(ImportDialog):
        dialog.reject()
    owner.deleteLater()
