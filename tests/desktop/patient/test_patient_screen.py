import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt

from engine.assessment.assessment import assess
from engine.variables.cohort import Cohort

ANA = {"age": "54", "sex": "f", "height": "163", "weight": "82"}


def test_an_empty_form_invites_and_marks_nothing(screen, window, type_in):
    assert screen.waiting.isVisible() and not window.commands.print.isEnabled()
    type_in(age="54")
    assert screen.waiting.title.text() == "Still needed: Sex, BMI"
    assert not any(field.problem for field in screen.form.fields.values())


def test_the_figure_on_screen_is_the_engines_for_the_same_patient(screen, workspace, type_in):
    type_in(**ANA, fasting_glucose="6.4")
    same = Cohort.of(age=54, sex=0, height=163, weight=82, fasting_glucose=6.4)
    [risk] = assess(same, workspace.clinic, workspace.models, workspace.today).risk
    shown = screen.answer.headline.risk
    assert shown.isVisible() and shown.figure.text() == f"{round(100 * risk)} in 100"
    assert shown.people.chart.count == round(100 * risk)
    assert shown.curve.chart.curve.risk[-1] == pytest.approx(risk)
    assert screen.answer.why.patient is workspace.patient


def test_the_answer_follows_each_keystroke(qtbot, screen, workspace, type_in):
    type_in(**ANA)
    box, risks = screen.form.fields["fasting_glucose"].box, []
    for key in "6.8":
        qtbot.keyClicks(box, key)
        risks.append(workspace.patient.future.figure)
    assert risks[0] == risks[1] < risks[2]


def test_without_a_test_the_screen_leads_with_the_test(screen, type_in):
    type_in(**ANA)
    assert screen.answer.headline.step.title.text() == "Blood test first"
    assert screen.answer.headline.risk.isVisible()


@pytest.mark.parametrize(
    ("entries", "lead"),
    [
        ({"symptoms": "y"}, "A clinician should see this today"),
        ({"pregnant": "y"}, "Not for use in pregnancy"),
        ({"fasting_glucose": "126 mg/dL"}, "Confirm with a second test"),
        ({"hdl": "45"}, "Check the entries"),
    ],
)
def test_a_rule_takes_the_place_of_any_risk(screen, type_in, entries, lead):
    type_in(**ANA, hba1c="5.4")
    type_in(**entries)
    headline = screen.answer.headline
    assert headline.step.title.text() == lead and headline.isVisible()
    assert not headline.risk.isVisible()


def test_a_half_typed_value_is_marked_only_after_a_pause(qtbot, screen, workspace, type_in):
    type_in(**ANA)
    waist = screen.form.fields["waist"]
    qtbot.keyClicks(waist.box, "9")
    assert not waist.problem and "waist" not in workspace.patient.values
    qtbot.waitUntil(lambda: bool(waist.problem))
    assert workspace.patient.status == "needs_review"


def test_no_risk_is_shown_without_a_population(qtbot, screen, workspace, type_in):
    type_in(**ANA)
    workspace.set_clinic(replace(workspace.clinic, population=None))
    qtbot.waitUntil(lambda: screen.ready)
    assert workspace.patient is None and screen.choose_population.isVisible()


def test_another_population_changes_the_open_answer(qtbot, screen, workspace, type_in):
    type_in(**ANA, fasting_glucose="6.4")
    before = screen.answer.headline.risk.figure.text()
    workspace.set_clinic(replace(workspace.clinic, population="other"))
    assert workspace.patient is None
    qtbot.waitUntil(lambda: workspace.patient is not None)
    assert screen.answer.headline.risk.figure.text() == f"{workspace.patient.future.in_100} in 100" != before


def test_a_fault_in_assessing_keeps_the_entries_and_removes_the_old_answer(
    qtbot, screen, workspace, type_in, monkeypatch
):
    type_in(**ANA)
    monkeypatch.setattr(workspace, "assess_one", lambda *_: 1 / 0)
    with qtbot.captureExceptions() as raised:
        qtbot.keyClicks(screen.form.fields["hba1c"].box, "6")
    assert raised and not screen.answer.isVisible()
    assert screen.form.visit().keys() == {*ANA, "hba1c"}


def test_a_name_that_looks_like_markup_stays_text(screen, type_in):
    type_in(name="<b>Ana</b>")
    assert screen.title.text() == "<b>Ana</b>" and screen.title.textFormat() == Qt.TextFormat.PlainText


def test_edits_are_not_lost_without_asking(screen, window, dialogs, type_in):
    type_in(name="Ana Ruiz", **ANA)
    window.commands.new.trigger()
    assert not window.close()
    assert len(dialogs.shown) == 2 and "Ana Ruiz" in dialogs.shown[0] and screen.form.visit()
    dialogs.answers.append("Discard")
    window.commands.new.trigger()
    assert screen.form.visit() == {} and window.workspace.patient is None
    assert window.close() and len(dialogs.shown) == 3
