from datetime import date

import pytest
from PySide6.QtWidgets import QMenu

from desktop.importing.columns import MEANING, UNIT
from desktop.importing.review import review_of
from engine.assessment.codes import Status
from engine.sheets.importing import import_file


@pytest.fixture
def answer(qtbot):
    def answer(dialog, *choices):
        for place, choice in enumerate(choices):
            dialog.questions.boxes[place].activated.emit(choice)
            qtbot.waitUntil(lambda: not dialog.jobs.busy)

    return answer


def texts(table):
    return [[cell.text for cell in row] for row in table.rows]


@pytest.mark.parametrize(
    "name", ["clean.csv", "us_clinic.xlsx", "european_windows.csv", "chinese_checkup.csv"]
)
def test_a_clean_file_takes_one_click(opened, samples, name):
    dialog = opened(samples / name)
    counts = dialog.review.counts
    assert (counts[Status.ASSESSED], counts[Status.DIABETES_RANGE]) == (9, 1)
    dialog.import_button.click()
    assert dialog.result() == dialog.DialogCode.Accepted
    assert len(dialog.imported.cohort) == 10


def test_the_dialog_flags_just_what_the_results_will(read):
    sheet = read("age,sex,bmi,hba1c (%),known_diabetes\n50,F,,7.5,no\n50,F,,5.2,yes\n,F,24,5.2,no")
    flagged = review_of(sheet, "ada", date(2027, 1, 2)).problems
    assert [(each.row, each.header) for each in flagged] == [(2, "age")]


def test_statuses_are_counted_and_the_offending_cells_listed(opened, samples):
    dialog = opened(samples / "edge_cases.csv")
    expected = dialog.review.imported.extras["expected_status"].texts().tolist()
    assert dialog.review.counts == {status: expected.count(status) for status in Status}
    assert [
        "11",
        "A slipped decimal point",
        "bmi",
        "284",
        "Column “bmi”: “284” is not possible (expected 10 to 100). Check the number and its unit.",
    ] in texts(dialog.problems)
    assert texts(dialog.preview)[15][2] == "<b>Bold</b> & Co"


def test_nothing_is_imported_until_the_questions_are_answered(opened, answer, samples, said):
    dialog = opened(samples / "ambiguous.csv")
    dialog.accept()
    assert dialog.isVisible() and not dialog.import_button.isEnabled()
    answer(dialog, 0, 0, 0, 0)
    answer(dialog, 1)
    dialog.import_button.click()
    names = ("birth_date", "sex", "weight", "fasting_glucose")
    assert [said(dialog.imported, name)[0] for name in names] == ["1970-03-04", "male", 110, 5.9]


def test_answers_are_remembered_without_patient_data_and_can_be_dropped(qtbot, opened, answer, samples, home):
    dialog = opened(samples / "ambiguous.csv")
    answer(dialog, 0, 0, 0, 0)
    dialog.import_button.click()
    (kept,) = (home / "mappings").iterdir()
    assert not any(cell in kept.read_text() for cell in ("1970", "5.9", "110", "ambiguous"))
    again = opened(samples / "ambiguous.csv")
    assert again.ready
    again.forget_button.click()
    qtbot.waitUntil(lambda: len(again.questions) == 4)


def test_a_saved_mapping_serves_the_command_line(opened, answer, dialogs, samples, tmp_path, said):
    dialog = opened(samples / "ambiguous.csv")
    answer(dialog, 0, 1, 1, 1)
    dialogs.paths.append(tmp_path / "clinic.toml")
    dialog.save_button.click()
    imported = import_file(samples / "ambiguous.csv", tmp_path / "clinic.toml")
    assert (said(imported, "sex")[0], said(imported, "random_glucose")[0]) == ("female", 5.9)


def test_whether_patients_with_diabetes_were_removed_is_asked_once(opened, samples):
    dialog = opened(samples / "clean.csv")
    assert "removed" in dialog.diabetes.label.text()
    dialog.anyway_button.click()
    assert dialog.imported.cohort.may_hold_diabetes
    again = opened(samples / "clean.csv")
    assert again.anyway_button.isHidden() and "do not apply" in again.diabetes.label.text()
    assert opened(samples / "edge_cases.csv").diabetes.isHidden()


def test_a_columns_meaning_and_unit_can_be_changed(qtbot, opened, said):
    dialog = opened("age\tsex\tbmi\tColumn X\n50\tF\t25\t70\n")
    for column, label in ((MEANING, "Weight"), (UNIT, "lb")):
        menu = dialog.columns.menu_for("Column X", column)
        actions = (action for each in (menu, *menu.findChildren(QMenu)) for action in each.actions())
        next(action for action in actions if action.text() == label).trigger()
        qtbot.waitUntil(lambda: dialog.ready)
    assert texts(dialog.columns)[3][:3] == ["Column X", "Weight", "lb"]
    assert said(dialog.review.imported, "weight") == [31.75]


def test_a_file_that_cannot_be_read_says_why(opened, tmp_path):
    dialog = opened(tmp_path / "gone.csv")
    assert "does not exist" in dialog.waiting.text.text()
    assert not dialog.import_button.isEnabled()


def test_the_demo_remembers_nothing(opened, workspace, samples, home):
    workspace.demo = True
    opened(samples / "clean.csv").import_button.click()
    assert not (home / "mappings").exists()


def test_the_encoding_is_shown_in_the_preview_and_can_be_changed(qtbot, opened, tmp_path):
    (tmp_path / "a.csv").write_bytes("name,age,sex\nАнна Пробная,50,F".encode("cp1251"))
    dialog = opened(tmp_path / "a.csv")
    assert (dialog.encoding.value(), texts(dialog.preview)[0][1]) == ("cp1251", "Анна Пробная")
    dialog.encoding.set_value("cp1252")
    dialog.encoding.activated.emit(0)
    qtbot.waitUntil(lambda: dialog.ready)
    assert texts(dialog.preview)[0][1] == "Àííà Ïðîáíàÿ"


def test_an_added_files_answers_are_remembered_under_its_headers_and_not_its_name(
    qtbot, opened, answer, dialogs, tmp_path, home, said
):
    (tmp_path / "people.csv").write_text("MRN,age,sex,bmi\nA,50,F,25")
    for name in ("jan.csv", "feb.csv"):
        (tmp_path / name).write_text("MRN,Glucose\nA,9.4")
    dialog = opened(tmp_path / "people.csv")
    dialogs.paths.append(tmp_path / "jan.csv")
    dialog.add_button.click()
    qtbot.waitUntil(lambda: len(dialog.questions) == 1)
    answer(dialog, 0)
    dialog.part.activated.emit(1)
    assert texts(dialog.columns)[1][:2] == ["Glucose", "Fasting glucose"]
    assert dialog.review.counts[Status.DIABETES_RANGE] == 1
    dialog.import_button.click()
    assert not any("jan" in kept.read_text() for kept in (home / "mappings").iterdir())
    assert said(
        opened([tmp_path / "people.csv", tmp_path / "feb.csv"]).review.imported, "fasting_glucose"
    ) == [None, 9.4]
