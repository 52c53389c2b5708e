import pytest

from desktop.records.words import follow_up_labels
from desktop.worklist.cells import WorklistColumn
from desktop.worklist.source import WorklistOrigin
from engine.records.patients.assessor import Assessor
from engine.records.patients.follow_up import FollowUp
from engine.records.records import Records
from engine.records.vault.keys import Login
from engine.variables.visit import Entry
from engine.worklist.ranking import Group
from tests.engine.records.made_up import entries, latest_visit, sheet

PATIENTS = [
    {"patient_id": "1", "name": "Ana Ruiz", "visit_date": "2026-12-01", "fasting_glucose": "7.6"},
    {"patient_id": "2", "name": "Tom Baker", "visit_date": "2025-10-01", "fasting_glucose": "6.0"},
    {"patient_id": "3", "name": "Chen Wei", "visit_date": "2026-12-01", "fasting_glucose": "4.8"},
    {"patient_id": "4", "name": "Priya Nair", "visit_date": "2026-12-01", "bmi": "284"},
]


@pytest.fixture
def records(workspace, screen, settle, home):
    records, _code = Records.create(home / "records.db", Login("Made-up nurse", "a long made-up password"))
    for patient in PATIENTS:
        entries = {"age": "45", "sex": "female", "bmi": "22"} | patient
        visit = {name: Entry(text) for name, text in entries.items()}
        records.save(visit, Assessor(workspace.clinic, workspace.models, workspace.today))
    workspace.set_records(records, may_administer=True)
    settle()
    yield records
    settle()
    records.close()


@pytest.fixture
def mark(screen, settle):
    def marked(state):
        actions = {action.text(): action for action in screen.patients.mark.menu().actions()}
        actions[follow_up_labels()[state]].trigger()
        settle()

    return marked


def test_those_due_a_test_are_worked_through_by_marking_them(records, screen, cells, mark):
    patients = screen.patients
    patients.filters.follow_up.set_value("")
    patients.filters.test_due.click()
    assert cells(WorklistColumn.NAME) == ["Ana Ruiz", "Priya Nair", "Tom Baker"]
    mark(FollowUp.BOOKED)
    assert cells(WorklistColumn.NAME) == ["Priya Nair", "Tom Baker"]
    patients.filters.clear()
    assert (cells(WorklistColumn.GROUP)[0], cells(WorklistColumn.FOLLOW_UP)[0]) == (
        "Diabetes range",
        "Booked",
    )


def test_a_marked_patient_stays_selected_and_in_place(records, screen, cells, mark):
    screen.patients.table.select(1)
    before = cells(WorklistColumn.NAME)
    mark(FollowUp.CONTACTED)
    assert cells(WorklistColumn.NAME) == before
    assert cells(WorklistColumn.FOLLOW_UP)[screen.patients.table.current] == "Contacted"


def test_settling_a_result_asks_first(records, screen, dialogs, mark):
    mark(FollowUp.CONFIRMED)
    assert screen.patients.filters.tiles.of[Group.DIABETES_RANGE].count == 1
    dialogs.answers = ["Mark"]
    mark(FollowUp.CONFIRMED)
    assert screen.patients.filters.tiles.of[Group.NOT_ELIGIBLE].count == 1


def test_a_stored_patients_correction_is_saved_in_their_record(qtbot, records, screen, settle):
    screen.patients.filters.search.setText("priya")
    screen.patients.correction.start_typing()
    qtbot.keyClicks(screen.patients.correction.fields["bmi"].box, "28.4\r")
    settle()
    assert latest_visit(records, "4")["bmi"].text == "28.4"
    assert not screen.patients.correction.isVisible()


def test_an_imported_sheet_and_the_stored_patients_are_a_switch_apart(
    qtbot, workspace, records, screen, show, settle
):
    assert len(show("clean.csv").rows) == 10
    assert screen.origin.isVisible()
    screen.source.choose(WorklistOrigin.STORED)
    settle()
    with qtbot.waitSignal(workspace.opening_requested) as opened:
        screen.patients.open.click()
    assert (opened.args[0].visit["name"].text, opened.args[0].row) == ("Ana Ruiz", None)


def test_signing_out_takes_the_stored_patients_away(workspace, records, screen):
    screen.patients.filters.search.setText("ruiz")
    workspace.set_records(None, may_administer=False)
    assert screen.empty.isVisible()
    assert (screen.source.worklist, len(screen.patients.rows), screen.patients.filters.search.text()) == (
        None,
        0,
        "",
    )


def test_with_nobody_stored_the_screen_says_so(workspace, records, screen, settle):
    for patient in PATIENTS:
        records.erase(patient["patient_id"])
    workspace.records_changed.emit()
    settle()
    assert screen.empty.isVisible()
    assert screen.empty.title.text() == "No patients are stored yet"


def test_the_list_says_when_an_urgent_result_has_no_patient(workspace, records, screen, settle):
    records.imports.store(sheet(entries(patient_id="L-9", hba1c=12)), workspace.assessor)
    workspace.records_changed.emit()
    settle()
    assert "a patient: 1, of which urgent or in the diabetes range: 1" in screen.patients.caution.text()
