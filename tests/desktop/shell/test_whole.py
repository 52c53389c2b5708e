"""The window as its users meet it, from a sheet to a printed page."""

import csv
from contextlib import closing

import numpy as np
import pytest
from msgspec.structs import replace
from pypdf import PdfReader
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication

from desktop.importing.dialog import ImportDialog
from desktop.records.finding import FindDialog
from desktop.report.preview import ReportPreview
from desktop.shell.workspace import Place
from engine.assessment.codes import Status
from engine.records.patients.assessor import Assessor
from engine.records.records import Records
from engine.records.vault.keys import Login
from engine.variables.visit import Entry
from tests.paths import SHEETS

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def finish_import(qtbot, window, workspace, screen):
    def finish():
        qtbot.waitUntil(lambda: any(each.isVisible() for each in window.findChildren(ImportDialog)))
        dialog = window.findChildren(ImportDialog)[-1]
        qtbot.waitUntil(lambda: dialog.ready, timeout=30_000)
        dialog.import_button.click()
        qtbot.waitUntil(lambda: workspace.assessment is not None, timeout=30_000)
        return workspace.assessment

    return finish


@pytest.fixture
def imported(window, finish_import):
    def imported(name):
        window.import_sheet(SHEETS / name)
        return finish_import()

    return imported


def statuses(assessment):
    return [tuple(Status)[code] for code in assessment.statuses]


def test_a_clean_sheet_goes_from_import_to_pdf(qtbot, window, workspace, dialogs, finish_import, tmp_path):
    pdf = tmp_path / "report.pdf"
    dialogs.paths += [SHEETS / "clean.csv", pdf]
    qtbot.keyClick(window, Qt.Key.Key_O, CONTROL)
    assessment = finish_import()
    patients = window.screens[Place.WORKLIST].patients
    qtbot.waitUntil(lambda: len(patients.rows) == 10)
    qtbot.keyClicks(patients.filters.search, "Ana Ruiz")
    qtbot.waitUntil(lambda: len(patients.rows) == 1)
    patients.table.selectRow(0)
    qtbot.keyClick(patients.table, Qt.Key.Key_Return)
    assert window.patient.isVisible() and window.patient.title.text() == "Ana Ruiz"
    assert workspace.patient.future.figure == pytest.approx(assessment.risk[0])

    window.commands.print.trigger()
    window.findChild(ReportPreview).save_button.click()
    qtbot.waitUntil(pdf.exists, timeout=30_000)
    page = " ".join(PdfReader(pdf).pages[0].extract_text().split())
    assert "Ana Ruiz" in page and "000101" in page
    assert window.patient.answer.headline.risk.figure.text() in page


@pytest.mark.parametrize("name", ["us_clinic.xlsx", "european_windows.csv", "chinese_checkup.csv"])
def test_the_same_ten_patients_read_alike_however_they_were_saved(imported, name):
    clean, other = imported("clean.csv"), imported(name)
    assert statuses(other) == statuses(clean) == [Status.ASSESSED] * 9 + [Status.DIABETES_RANGE]
    assert list(other.cohort.text("patient_id")) == list(clean.cohort.text("patient_id"))
    for variable in ("age", "sex", "bmi", "fasting_glucose", "hba1c", "hdl", "triglycerides", "systolic_bp"):
        np.testing.assert_allclose(other.cohort.values(variable), clean.cohort.values(variable), rtol=0.02)


def test_each_edge_case_has_its_stated_status_on_the_worklist_and_when_opened(imported, window, workspace):
    with (SHEETS / "edge_cases.csv").open(encoding="utf-8-sig", newline="") as sheet:
        rows = list(csv.DictReader(sheet))
    assert statuses(imported("edge_cases.csv")) == [row["expected_status"] for row in rows]
    for position, row in enumerate(rows):
        workspace.open_row(position)
        assert (workspace.patient.status, window.patient.title.text()) == (
            row["expected_status"],
            row["name"],
        )
        assert not window.patient.has_edits


def test_an_ambiguous_sheet_is_asked_about_and_never_guessed(qtbot, window, workspace, screen):
    dialog = window.import_sheet(SHEETS / "ambiguous.csv")
    qtbot.waitUntil(lambda: dialog.review is not None, timeout=30_000)
    asked = " ".join(box.accessibleName() for box in dialog.questions.boxes)
    assert all(header in asked for header in ("DOB", "Sex", "Weight", "Glucose"))
    assert not dialog.import_button.isEnabled()
    dialog.reject()
    assert workspace.cohort is None


def test_a_dropped_file_is_imported(window, finish_import):
    handed = QMimeData()
    handed.setUrls([QUrl.fromLocalFile(SHEETS / "clean.csv")])
    keys = (Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, handed, *keys))
    assert len(finish_import().cohort) == 10


def test_pasted_rows_are_imported_and_one_pasted_cell_is_typed(qtbot, screen, finish_import):
    name = screen.form.fields["name"].box
    QGuiApplication.clipboard().setText("Ruiz, Ana\n")
    qtbot.keyClick(name, Qt.Key.Key_V, CONTROL)
    QGuiApplication.clipboard().setText("age\tsex\tbmi\n54\tF\t30.9\n61\tM\t27\n")
    qtbot.keyClick(name, Qt.Key.Key_V, CONTROL)
    assert list(finish_import().cohort.values("age")) == [54, 61]
    assert screen.form.visit() == {"name": Entry("Ruiz, Ana")}
    QGuiApplication.clipboard().clear()


def test_saving_a_row_corrects_the_worklist_and_closing_then_asks(qtbot, imported, window, dialogs, type_in):
    imported("clean.csv")
    window.workspace.open_row(0)
    type_in(fasting_glucose="7.4")
    with qtbot.waitSignal(window.workspace.row_corrected, timeout=30_000):
        window.commands.save.trigger()
    assert statuses(window.workspace.assessment)[0] is Status.DIABETES_RANGE
    assert not window.patient.has_edits
    assert not window.close() and "corrections" in dialogs.shown[0]


def test_a_patient_from_one_sheet_is_never_saved_over_a_row_of_the_next(imported, window):
    imported("clean.csv")
    window.workspace.open_row(0)
    imported("edge_cases.csv")
    assert window.patient.row is None and window.workspace.patient.name == "Ana Ruiz"


def test_a_change_of_guideline_reassesses_the_worklist(qtbot, imported, workspace):
    by_ada = imported("clean.csv").prediabetes.sum()
    workspace.set_clinic(replace(workspace.clinic, guideline="who"))
    assert workspace.assessment is None
    qtbot.waitUntil(lambda: workspace.assessment is not None, timeout=30_000)
    assert workspace.assessment.prediabetes.sum() < by_ada


def test_a_row_that_slipped_sideways_gives_no_risk_until_it_is_typed_again(
    window, workspace, finish_import, type_in, dialogs
):
    rows = ["age,sex,bmi,alt (U/L)", *["50,F,27,20"] * 9, "54,F,30,9,31"]
    window.import_sheet("\n".join(rows))
    finish_import()
    workspace.open_row(9)
    type_in(name="Ana")
    assert workspace.patient.status is Status.NEEDS_REVIEW
    assert not window.filing.save() and "in doubt" in dialogs.shown[0]
    type_in(age="54", sex="f", bmi="30.9", alt="31")
    assert workspace.patient.status is Status.ASSESSED and window.filing.save()


def test_a_stored_row_that_slipped_sideways_gives_no_risk_when_it_is_opened(
    window, workspace, finish_import, home
):
    rows = ["id,age,sex,bmi,alt (U/L)", *(f"{n},50,F,27,20" for n in range(9)), "slipped,54,F,30,9,31"]
    window.import_sheet("\n".join(rows))
    finish_import()
    records, _ = Records.create(home / "records", Login("Made-up Nurse", "a made-up password"))
    with closing(records):
        records.imports.store(workspace.cohort, Assessor(workspace.clinic, workspace.models, workspace.today))
        workspace.open_cohort(None)
        workspace.set_records(records, may_administer=True)
        finder = FindDialog(workspace, window)
        finder.search.field.setText("slipped")
        finder.new_visit.click()
        status = workspace.patient.status
        workspace.set_records(None, may_administer=False)
    assert status is Status.NEEDS_REVIEW


def test_a_sheets_row_about_a_stored_patient_is_read_with_their_earlier_visits(
    qtbot, imported, workspace, home
):
    assert statuses(imported("clean.csv"))[0] is Status.ASSESSED
    records, _ = Records.create(home / "records", Login("Made-up Nurse", "a made-up password"))
    entries = {
        "patient_id": "000101",
        "name": "Ana Ruiz",
        "visit_date": "2026-11-02",
        "fasting_glucose": "7.6",
    }
    assessor = Assessor(workspace.clinic, workspace.models, workspace.today)
    records.save({name: Entry(text) for name, text in entries.items()}, assessor)
    with qtbot.waitSignal(workspace.cohort_changed, timeout=30_000):
        workspace.set_records(records, may_administer=True)
    assert statuses(workspace.assessment)[0] is Status.DIABETES_RANGE
    workspace.set_records(None, may_administer=False)
    records.close()
