"""One stored patient's past: a chart for each measure, the saved assessments, and the follow-ups."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QGridLayout, QMenu, QWidget

from desktop.charts.history import HistoryChart
from desktop.charts.view import ChartView
from desktop.records.exporting import export_patient
from desktop.records.identity import IdentityBar
from desktop.records.waiting import wait_for
from desktop.records.words import follow_up_effects, follow_up_labels, moment
from desktop.shell.workspace import Workspace
from desktop.ui.failures import reported
from desktop.ui.messages import confirm
from desktop.ui.tables import TextTable
from desktop.ui.theme import SPACE, Tone, Type
from desktop.ui.widgets import STRETCH, Button, Label, clear, column, row, scrolling
from engine.assessment.answers import within_words
from engine.assessment.patient import PatientAssessment
from engine.assessment.rules.guideline_files import guideline_named
from engine.records.patients.follow_up import FollowUp
from engine.records.patients.visits import PatientRecord, SavedAssessment
from engine.records.vault.audit_references import patient_reference
from engine.records.vault.store import local_time
from engine.text.messages import Chance, message
from engine.timeline.choosing import true_on
from engine.variables.catalogue import CATALOGUE
from engine.variables.days import day_of
from engine.variables.wording import Wording

_MEASURES = ("weight", "fasting_glucose", "hba1c")
_LINE_HEIGHT, _MOST_LINES = 4 * SPACE, 6


class VisitHistory(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.charts: dict[str, HistoryChart] = {}
        self._grid = QGridLayout()
        self._grid.setSpacing(SPACE * 3 // 2)
        self.follow_ups = Label(wrap=True)
        self.close_follow_up = Button(self.tr("Close follow-up"), icon="tick")
        menu = QMenu(self.close_follow_up)
        for outcome, label in follow_up_labels().items():
            menu.addAction(label, partial(self.follow_up, outcome))
        self.close_follow_up.setMenu(menu)
        self.list = TextTable(
            self.tr("Saved assessments"),
            self.tr("Visit"),
            self.tr("Result"),
            self.tr("Saved"),
            self.tr("Model"),
            spare=SPACE,
        )
        self.list.picked.connect(self._allow)
        self.open = Button(self.tr("Open"), self._open)
        self.reprint = Button(self.tr("Reprint…"), self._reprint, icon="print")
        self.export = Button(self.tr("Export…"), self._export, icon="export")
        self.delete = Button(self.tr("Delete…"), self._delete, kind="danger")
        self.identity = IdentityBar(workspace)
        standing = row(self.follow_ups, self.close_follow_up)
        standing.setStretch(0, 1)
        buttons = row(self.open, self.reprint, self.export, STRETCH, self.delete)
        parts = (
            standing,
            self._grid,
            Label(self.tr("Visits"), Type.STRONG),
            self.list,
            buttons,
            self.identity,
            STRETCH,
        )
        self.setLayout(column(scrolling(column(*parts, margin=2 * SPACE))))

    def show_record(self, record: PatientRecord) -> None:
        self._record, self._saved = record, list(reversed(record.assessments))
        self.list.show_lines([self._line(each) for each in self._saved])
        self.list.setFixedHeight(_LINE_HEIGHT * (min(len(self._saved), _MOST_LINES) + 2))
        labels = follow_up_labels()
        closed = [
            self.tr("{}, by {} on {}").format(labels[each.outcome], each.who, moment(local_time(each.at)))
            for each in reversed(record.closings)
        ]
        self.follow_ups.setText("\n".join(closed) or self.tr("No follow-up has been closed."))
        self.follow_ups.set_tone(Tone.TEXT if closed else Tone.MUTED)
        self.identity.show_record(record)
        self._draw(record)

    def follow_up(self, outcome: FollowUp) -> None:
        records = self._workspace.records
        effects = follow_up_effects()
        label = follow_up_labels()[outcome]
        if records and (outcome not in effects or confirm(self, f"{label}?", effects[outcome], label)):
            with reported(self, self.tr("The follow-up was not saved")):
                records.follow_up([self._record.patient_id], outcome)
                self._workspace.records_changed.emit()

    @property
    def _chosen(self) -> SavedAssessment:
        return self._saved[self.list.current or 0]

    def _allow(self) -> None:
        self.open.setEnabled(not self._chosen.replaced)
        self.reprint.setEnabled(self._chosen.shown is not None)
        self.delete.setVisible(self._workspace.may_administer)

    def _line(self, saved: SavedAssessment) -> tuple[str, ...]:
        say = Wording()
        result = say(saved.status.words) if saved.status else self.tr("Result added")
        if saved.risk is not None:
            figure = say(message("in_100", count=Chance(*(saved.range or (saved.risk,)))))
            result = f"{figure} {say(within_words(saved.horizon))}"
        day = self.tr("{} (since corrected)") if saved.replaced else "{}"
        how = self.tr("Imported by {} on {}") if saved.imported else self.tr("By {} on {}")
        return (
            day.format(saved.day or self.tr("No date")),
            result,
            how.format(saved.who, moment(saved.at)),
            saved.model,
        )

    def _draw(self, record: PatientRecord) -> None:
        charts = {self._risk_title(record): self._risk(record)}
        charts |= {CATALOGUE[name].label: self._measure(record, name) for name in _MEASURES}
        self.charts = {title: each for title, each in charts.items() if each.values}
        clear(self._grid)
        for position, (title, chart) in enumerate(self.charts.items()):
            view = ChartView(chart)
            view.setFixedHeight(19 * SPACE)
            view.setMinimumWidth(22 * SPACE)
            cell = column(Label(title, Type.STRONG, wrap=True), view, STRETCH, gap=0)
            self._grid.addLayout(cell, *divmod(position, 2))
            self._grid.setColumnStretch(position % 2, 1)

    def _risks(self, record: PatientRecord) -> list[SavedAssessment]:
        """Those that can be compared: over the same number of years as the latest."""
        figures = [
            each for each in record.assessments if each.risk is not None and each.day and not each.replaced
        ]
        return [each for each in figures if each.horizon == figures[-1].horizon]

    def _risk_title(self, record: PatientRecord) -> str:
        risks = self._risks(record)
        title = self.tr("Risk {}").format(Wording()(within_words(risks[-1].horizon)) if risks else "")
        if (
            len(
                {
                    (each.model, each.basis and (each.basis.population, each.basis.evidence_version))
                    for each in risks
                }
            )
            > 1
        ):
            return self.tr("{}, by different models").format(title)
        return self.tr("{}, roughly").format(title) if any(each.range for each in risks) else title

    def _risk(self, record: PatientRecord) -> HistoryChart:
        risks = self._risks(record)
        values = [100 * (each.risk or 0) for each in risks]
        return HistoryChart(
            [each.day for each in risks if each.day],
            values,
            self.tr("in 100"),
            0 if min(values, default=0) >= 1 else 1,
        )

    def _measure(self, record: PatientRecord, name: str) -> HistoryChart:
        facts, variable, clinic = record.timeline.facts.get(name), CATALOGUE[name], self._workspace.clinic
        unit = variable.unit(clinic.units.get(name))
        readings = np.column_stack([true_on(facts), facts.column.values]) if facts else np.zeros((0, 2))
        days, values = np.unique(readings[~np.isnan(readings).any(axis=1)], axis=0).T
        guideline = guideline_named(clinic.guideline)
        limits = {
            self.tr("prediabetes"): guideline.prediabetes.get(name, {}),
            self.tr("diabetes range"): guideline.diabetes.get(name, {}),
        }
        return HistoryChart(
            [day_of(day) for day in days],
            unit.from_held(values).tolist(),
            unit.symbol,
            unit.decimals,
            [(limit[unit.symbol], label) for label, limit in limits.items() if unit.symbol in limit],
        )

    def _open(self) -> None:
        self._workspace.open_stored(self._record, self._chosen.visit)

    def _reprint(self) -> None:
        from desktop.report.preview import ReportPreview

        records, key = self._workspace.records, self._chosen.key
        assert records is not None

        def show(patient: PatientAssessment) -> None:
            self._workspace.audit("viewed", f"{patient_reference(patient.patient_id)}: saved report")
            preview = ReportPreview(self._workspace, [patient], self)
            preview.finished.connect(preview.deleteLater)
            preview.open()

        failure = self.tr("The report could not be read")
        wait_for(self, self.tr("Reading the saved report"), lambda _: records.report(key), show, failure)

    def _export(self) -> None:
        export_patient(self._workspace, self, self._record.patient_id)

    def _delete(self) -> None:
        records, saved = self._workspace.records, self._chosen
        title = self.tr("Delete the visit of {}?").format(saved.day or self.tr("no date"))
        text = self.tr("Its entries, results and corrections go. Use this for a visit saved by mistake.")
        if records and confirm(self, title, text, self.tr("Delete"), danger=True):
            with reported(self, self.tr("The visit was not deleted")):
                records.delete_visit(self._record.patient_id, saved.visit, self._workspace.today)
                self._workspace.records_changed.emit()
