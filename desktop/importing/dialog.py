"""The import dialog."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtWidgets import QDialog, QStackedWidget, QTabWidget, QWidget

from desktop.importing.columns import ColumnsTable
from desktop.importing.questions import Questions
from desktop.importing.review import MOST_PROBLEMS, SheetReview, review_of
from desktop.importing.tables import fill_preview, fill_problems
from desktop.shell.workspace import Workspace
from desktop.ui import failures
from desktop.ui.choices import DropDown
from desktop.ui.jobs import JobBar, Jobs
from desktop.ui.messages import file_to_save
from desktop.ui.tables import CellTable
from desktop.ui.theme import SPACE, STATUS_TONES, Tone, Type
from desktop.ui.widgets import (
    STRETCH,
    Badge,
    Banner,
    Button,
    ElidedLabel,
    EmptyState,
    Label,
    clear,
    column,
    row,
    scrolling,
)
from engine.assessment.codes import Status
from engine.errors import GlycastError
from engine.progress import Progress
from engine.sheets.importing import DIABETES_UNSAID, Imported, interpret
from engine.sheets.mapping import ColumnMapping, remember, remembered, save_mapping
from engine.sheets.read.files import SUFFIXES
from engine.sheets.read.table import SheetTable, read_table
from engine.sheets.write.export import refuse_to_overwrite
from engine.text.languages import say

SHEET_KINDS = f"Spreadsheets ({' '.join('*' + suffix for suffix in SUFFIXES)});;All files (*)"


def _status_labels() -> dict[Status, str]:
    return {
        Status.ASSESSED: QCoreApplication.translate("importing", "Ready: {:,}"),
        Status.URGENT: QCoreApplication.translate("importing", "See today: {:,}"),
        Status.DIABETES_RANGE: QCoreApplication.translate("importing", "Diabetes range: {:,}"),
        Status.NEEDS_REVIEW: QCoreApplication.translate("importing", "Needs review: {:,}"),
        Status.NOT_ELIGIBLE: QCoreApplication.translate("importing", "Not eligible: {:,}"),
    }


class ImportDialog(QDialog):
    """Reads `source`, a file or pasted rows, in the background. Accepted, it holds `imported`."""

    imported: Imported

    def __init__(
        self,
        workspace: Workspace,
        source: Path | str,
        parent: QWidget | None = None,
        reserved: Collection[str] = (),
    ) -> None:
        super().__init__(parent)
        self._workspace, self._source, self._reserved = workspace, source, reserved
        self._table: SheetTable | None = None
        self._earlier = ColumnMapping()
        """What was remembered for these headers."""
        self._changes: dict[str, str] = {}
        self._sheet = ""
        self.review: SheetReview | None = None
        self.jobs = Jobs(self)
        self._build()
        self.jobs.busy_changed.connect(self._show_buttons)
        self._read()

    def _build(self) -> None:
        self.setWindowTitle(self.tr("Import patients"))
        title = self._source.name if isinstance(self._source, Path) else self.tr("Pasted rows")
        self._sheets, self._counts = row(), row()
        self.forget_button = Button(self.tr("Ask again"), self._forget, kind="quiet")
        self._remembered = Banner("", Tone.ACCENT, self.forget_button)
        self.questions, self.columns = Questions(), ColumnsTable()
        self.questions.answered.connect(self._interpret)
        self.columns.renamed.connect(self._rename)
        self.preview, self.problems = CellTable(self.tr("Preview")), CellTable(self.tr("Cells to review"))
        self.notes = Label(wrap=True)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.tabs = QTabWidget()
        self.tabs.addTab(scrolling(self.questions), "")
        self.tabs.addTab(self.columns, self.tr("Columns"))
        self.tabs.addTab(self.preview, self.tr("Preview"))
        self.tabs.addTab(self.problems, "")
        self.tabs.addTab(scrolling(column(self.notes, STRETCH, margin=2 * SPACE)), "")
        self.waiting = EmptyState("sheet", self.tr("Reading the sheet"))
        self._pages = QStackedWidget()
        self._pages.addWidget(self.waiting)
        self._pages.addWidget(self.tabs)

        self.diabetes = Banner()
        self.save_button = Button(self.tr("Save mapping…"), self._save_mapping, icon="save", kind="quiet")
        self.anyway_button = Button(self.tr("No, import anyway"), lambda: self._finish(removed=False))
        self.import_button = Button(self.tr("Import"), lambda: self._finish(removed=True), kind="primary")
        self.import_button.setDefault(True)
        progress = JobBar(self.jobs)
        progress.cancel.hide()
        buttons = (Button(self.tr("Cancel"), self.reject), self.anyway_button, self.import_button)
        layout = column(
            row(ElidedLabel(title, Type.TITLE), self._sheets),
            self._counts,
            self._remembered,
            self._pages,
            self.diabetes,
            row(self.save_button, progress, STRETCH, *buttons),
            gap=SPACE * 3 // 2,
            margin=2 * SPACE,
        )
        layout.setStretchFactor(self._pages, 1)
        self.setLayout(layout)
        room = self.screen().availableSize()
        self.resize(min(120 * SPACE, room.width() - 4 * SPACE), min(80 * SPACE, room.height() - 6 * SPACE))

    # Reading

    def _mapping(self) -> ColumnMapping:
        mapping = self._earlier.renaming({**self._changes, **self.questions.renames()})
        return msgspec.structs.replace(mapping, sheet=self._sheet)

    def _read(self, sheet: str = "") -> None:
        self._sheet, self.review = sheet, None
        read = partial(read_table, self._source, ColumnMapping(sheet=sheet))
        self._pages.setCurrentWidget(self.waiting)
        self.jobs.start(read, self._arrived, on_failure=self._failed)

    def _arrived(self, table: SheetTable) -> None:
        self._table = table
        if table.other_sheets and self._sheets.isEmpty():
            self._offer_sheets(table)
        self._start_over(remembered(table.columns) if table.has_header else ColumnMapping())

    def _offer_sheets(self, table: SheetTable) -> None:
        self.sheet = DropDown({name: name for name in (table.sheet, *table.other_sheets)}, table.sheet)
        self.sheet.setAccessibleName(self.tr("Sheet"))
        self.sheet.activated.connect(lambda: self._read(self.sheet.value() or ""))
        self._sheets.addWidget(Label(self.tr("Sheet"), tone=Tone.MUTED))
        self._sheets.addWidget(self.sheet)

    def _start_over(self, earlier: ColumnMapping) -> None:
        self._earlier, self._changes, self.review = earlier, {}, None
        self.questions.forget()
        self._interpret()

    def _forget(self) -> None:
        self._start_over(ColumnMapping())

    def _rename(self, header: str, new: str) -> None:
        self.questions.forget(header)
        self._changes[header] = new
        self._interpret()

    def _interpret(self) -> None:
        table, mapping, reserved, workspace = self._table, self._mapping(), self._reserved, self._workspace
        guideline, today = workspace.clinic.guideline, workspace.today

        def check(_progress: Progress) -> SheetReview:
            assert table is not None
            own = workspace.models.extra_variables
            return review_of(
                interpret(table, mapping, today, reserved, own=own), guideline, today, workspace.records
            )

        self.jobs.start(check, self._show, self.tr("Checking"), self._failed)

    def _failed(self, error: BaseException) -> None:
        self.review = None
        self._show_buttons()
        if not isinstance(error, GlycastError):
            failures.report(error, self)
        self.waiting.say(
            self.tr("This could not be imported"), str(error) if isinstance(error, GlycastError) else ""
        )
        self._pages.setCurrentWidget(self.waiting)

    # Showing

    def _show(self, review: SheetReview) -> None:
        first, self.review = self.review is None, review
        imported = review.imported
        self.questions.ask(imported.doubts)
        self.columns.show_import(imported)
        fill_preview(self.preview, review)
        fill_problems(self.problems, review)
        notes = [say(note) for note in imported.notes if note != DIABETES_UNSAID]
        self.notes.setText("\n\n".join(notes))
        unanswered = len(imported.open_doubts)
        shown = self.tr("first {} of {:,}").format(MOST_PROBLEMS, review.problem_count)
        cells = shown if review.problem_count > MOST_PROBLEMS else review.problem_count
        for tab, title, visible in (
            (
                0,
                self.tr("Questions ({})").format(unanswered) if unanswered else self.tr("Questions"),
                len(self.questions),
            ),
            (3, self.tr("Cells to review ({})").format(cells), review.problem_count and not unanswered),
            (4, self.tr("Notes ({})").format(len(notes)), notes),
        ):
            self.tabs.setTabText(tab, title)
            self.tabs.setTabVisible(tab, bool(visible))
        if first:
            self.tabs.setCurrentIndex(0 if unanswered else 1)
        self._remembered.say(
            self.tr("Your earlier answers for these headers are in use.") if self._earlier.columns else ""
        )
        self._show_counts(review)
        self._pages.setCurrentWidget(self.tabs)
        self._show_buttons()
        if first:
            (self.questions.boxes[0] if unanswered else self.import_button).setFocus()

    def _show_counts(self, review: SheetReview) -> None:
        clear(self._counts)
        self._counts.addWidget(Label(self.tr("Rows: {:,}").format(len(review.imported.cohort)), Type.STRONG))
        self._counts.addSpacing(SPACE)
        if review.imported.open_doubts:
            self._counts.addWidget(Badge(self.tr("Answer the questions to go on"), Tone.CAUTION))
        else:
            for status, label in _status_labels().items():
                if review.counts[status]:
                    tone = Tone.GOOD if status is Status.ASSESSED else STATUS_TONES[status]
                    self._counts.addWidget(Badge(label.format(review.counts[status]), tone))
        self._counts.addStretch(1)

    @property
    def as_read(self) -> tuple[SheetTable, ColumnMapping]:
        """The cells and the user's answers, for reading them again with an outcome's columns reserved."""
        assert self._table is not None
        return self._table, self._mapping()

    @property
    def ready(self) -> bool:
        imported = self.review.imported if self.review else None
        return (
            not self.jobs.busy and imported is not None and not imported.open_doubts and imported.assessable
        )

    @property
    def _asks_about_diabetes(self) -> bool:
        unsaid = self.review is not None and self.review.imported.cohort.may_hold_diabetes
        return unsaid and self._earlier.diabetes_removed is None

    def _show_buttons(self) -> None:
        asks = self._asks_about_diabetes
        if self.review and not self.review.imported.assessable and not self.review.imported.doubts:
            self.diabetes.say(
                self.tr("No column is recognised yet. Under “Read as”, say what each one holds."),
                Tone.CAUTION,
            )
            asks = False
        elif asks:
            question = self.tr(
                "No column says who already has diabetes. Were those patients removed from this sheet?"
            )
            self.diabetes.say(question, icon="help")
        else:
            warns = self.review is not None and self.review.imported.cohort.may_hold_diabetes
            self.diabetes.say(say(DIABETES_UNSAID) if warns else "", Tone.CAUTION)
        self.import_button.setText(self.tr("Yes, import") if asks else self.tr("Import"))
        self.anyway_button.setVisible(asks)
        for button in (self.import_button, self.anyway_button, self.save_button):
            button.setEnabled(self.ready)

    # Finishing

    def _save_mapping(self) -> None:
        path = file_to_save(
            self, self.tr("Save the mapping, for --mapping"), "mapping.toml", self.tr("Mapping (*.toml)")
        )
        if path:
            with failures.reported(self, self.tr("The mapping was not saved")):
                refuse_to_overwrite(path, [self._source] if isinstance(self._source, Path) else [])
                save_mapping(self._mapping(), path)

    def _finish(self, removed: bool) -> None:
        if self.ready and self._asks_about_diabetes:
            assert self.review is not None
            imported = self.review.imported
            imported = replace(imported, cohort=replace(imported.cohort, may_hold_diabetes=not removed))
            self.review = replace(self.review, imported=imported)
            self._earlier = msgspec.structs.replace(self._earlier, diabetes_removed=removed)
        self.accept()

    def accept(self) -> None:
        if not self.ready:
            return
        assert self.review is not None and self._table is not None
        self.imported = self.review.imported
        if self._table.has_header and not self._workspace.demo:
            with failures.reported(self, self.tr("Your answers will not be remembered")):
                remember(self._mapping(), self._table.columns)
        super().accept()

    def done(self, result: int) -> None:
        self.jobs.cancel()
        super().done(result)
