from datetime import date

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from desktop.patient.form import PatientForm
from engine.clinic import Clinic
from engine.variables.catalogue import CATALOGUE, Unit, Variable
from engine.variables.derived import with_derived
from engine.variables.entries import cohort_of
from engine.variables.visit import Entry

TODAY = date(2027, 1, 2)
FERRITIN = Variable(name="ferritin", label="<b>Ferritin</b>", group="own", units=(Unit("µg/L"),))


@pytest.fixture
def form(qtbot):
    form = PatientForm()
    form.add_fields()
    qtbot.addWidget(form)
    with qtbot.waitActive(form):
        form.show()
    return form


def read(form):
    form.show_reading(with_derived(cohort_of([form.visit()], form.extra_variables), TODAY), {}, TODAY)


def test_every_variable_has_one_named_field_and_all_start_unknown(form):
    names = [field.variable.name for section in form.sections for field in section.fields]
    assert sorted(names) == sorted(CATALOGUE)
    assert all(field.control.accessibleName() == field.variable.label for field in form.fields.values())
    assert form.visit() == {}


def test_the_keyboard_alone_fills_in_a_patient(qtbot, form):
    form.fields["name"].setFocus()
    for text in ("Ana", "0012", "4 Mar 1972", "", "f", "163", "82"):
        qtbot.keyClicks(QApplication.focusWidget(), text)
        qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
    read(form)
    assert form.visit() == {
        "name": Entry("Ana"),
        "patient_id": Entry("0012"),
        "birth_date": Entry("4 Mar 1972"),
        "sex": Entry("female"),
        "height": Entry("163", "cm"),
        "weight": Entry("82", "kg"),
    }
    assert form.fields["age"].box.placeholderText() == "54"
    assert form.fields["bmi"].box.placeholderText() == "30.9"


def test_an_answer_can_be_taken_back_to_unknown(qtbot, form):
    toggle = form.fields["symptoms"].toggle
    toggle.buttons["no"].click()
    assert form.visit() == {"symptoms": Entry("no")}
    toggle.buttons["no"].click()
    assert form.visit() == {}
    qtbot.keyClicks(toggle, "y")
    assert form.visit() == {"symptoms": Entry("yes")}
    qtbot.keyClick(toggle, Qt.Key.Key_Delete)
    assert form.visit() == {}


@pytest.mark.parametrize(
    ("name", "text", "unit"), [("fasting_glucose", "108", "mg/dL"), ("weight", "180", "lb")]
)
def test_a_unit_chosen_after_typing_says_what_the_number_is_in(qtbot, form, name, text, unit):
    field = form.fields[name]
    qtbot.keyClicks(field.box, text)
    qtbot.keyClick(field.box, Qt.Key.Key_Down)
    assert (field.box.text(), field.units.currentText()) == (text, unit)
    assert field.entry == Entry(text, unit)


def test_a_recorded_value_is_shown_in_another_unit_but_not_changed(qtbot, form):
    visit = {"fasting_glucose": Entry("6.98", "mmol/L"), "weight": Entry("82", "kg")}
    form.load(visit)
    for name, shown in (("fasting_glucose", "126"), ("weight", "181")):
        qtbot.keyClick(form.fields[name].box, Qt.Key.Key_Down)
        assert form.fields[name].box.text() == shown
    assert form.visit() == visit
    qtbot.keyClick(form.fields["fasting_glucose"].box, Qt.Key.Key_Up)
    assert form.fields["fasting_glucose"].box.text() == "6.98"


def test_a_unit_typed_with_the_number_is_the_one_shown(qtbot, form):
    field = form.fields["fasting_glucose"]
    qtbot.keyClicks(field.box, "108 mg/dL")
    assert field.units.currentText() == "mg/dL"
    assert cohort_of([form.visit()]).values("fasting_glucose") == pytest.approx(5.995, abs=0.001)


def test_a_change_of_the_clinics_units_leaves_entered_numbers_alone(qtbot, form):
    qtbot.keyClicks(form.fields["weight"].box, "82")
    form.set_units({"weight": "lb", "height": "in"})
    assert form.fields["weight"].units.currentText() == "kg"
    assert form.fields["height"].units.currentText() == "in"


def test_a_new_weight_replaces_the_bmi_that_came_with_the_record(qtbot, form):
    form.load({"height": Entry("160", "cm"), "weight": Entry("80", "kg"), "bmi": Entry("31.2")})
    form.fields["weight"].box.selectAll()
    qtbot.keyClicks(form.fields["weight"].box, "76.8")
    read(form)
    assert "bmi" not in form.visit()
    assert form.fields["bmi"].box.placeholderText() == "30.0"


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("hba1c", "59", "expected 3 to 20%"),
        ("hdl", "high", "cannot be read"),
        ("birth_date", "03/04/1972", "a date such as 2027-01-31"),
        ("family_history", "perhaps", "“perhaps”"),
    ],
)
def test_a_bad_value_is_marked_at_its_field_and_kept(form, name, text, said):
    form.load({name: Entry(text)})
    read(form)
    form.open_faulty()
    field = form.fields[name]
    assert said in field.problem and field.control.property("faulty") and field.isVisible()
    assert form.visit() == {name: Entry(text)}


def test_scrolling_over_a_list_changes_no_answer(form):
    for choice in (form.fields["weight"].units, form.fields["smoking"].list):
        at, turn = QPointF(4, 4), QPoint(0, -120)
        keys = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase)
        QApplication.sendEvent(choice, QWheelEvent(at, at, turn, turn, *keys, False))
        assert choice.currentIndex() == 0


def test_the_form_follows_the_active_models_and_loses_no_entry(qtbot, form):
    form.set_inputs((FERRITIN,), {"mpv"})
    qtbot.keyClicks(form.fields["ferritin"].box, "210")
    assert "Not used" in form.fields["mpv"].note and not form.fields["hdl"].note
    assert form.fields["ferritin"].label.textFormat() == Qt.TextFormat.PlainText
    form.set_inputs((), ())
    assert "ferritin" not in form.fields and not form.fields["mpv"].note
    assert form.visit() == {"ferritin": Entry("210", "µg/L")}


def test_going_to_a_field_unfolds_it_and_scrolls_to_it(form):
    form.go_to("basophils")
    box = form.fields["basophils"].box
    assert box.hasFocus() and not box.visibleRegion().isEmpty()


@pytest.mark.parametrize(
    ("population", "order", "read"),
    [
        ("uk", "", "1971-03-04"),
        ("us", "", "1971-04-03"),
        ("us", "day_first", "1971-03-04"),
        ("china", "", ""),
    ],
)
def test_a_typed_date_follows_the_clinics_order(workspace, screen, type_in, population, order, read):
    workspace.set_clinic(Clinic(population=population, date_order=order))
    type_in(birth_date="04/03/1971")
    field = screen.form.fields["birth_date"]
    assert (field.entry.text, field.box.text()) == 2 * (read or "04/03/1971",)
    assert bool(field.problem) == (not read)
