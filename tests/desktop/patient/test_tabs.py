import pytest
from PySide6.QtWidgets import QLabel

from desktop.patient.compare import CompareTab
from desktop.patient.help import HelpTab
from desktop.patient.why import WhyTab
from desktop.patient.why_reasons import ReasonsView
from engine.assessment.opinions import _other_models
from engine.models.links import Question

ANA = {"bmi": None, "height": 163, "weight": 82, "waist": 98, "fasting_glucose": 6.0, "active": "no"}


@pytest.fixture
def shown(qtbot, workspace, made_up_models, typed, monkeypatch):
    """Opens a tab on a patient, under the made-up models."""

    def show(kind, model=None, **entries):
        models = made_up_models.replaced_by([model] if model else [])
        monkeypatch.setattr(type(workspace), "models", models)
        tab = kind(workspace)
        qtbot.addWidget(tab)
        tab.resize(600, 400)
        tab.show()
        tab.show_patient(workspace.assess_one(typed(**entries)))
        return tab

    return show


def words_on(tab):
    return "\n".join(label.text() for label in tab.findChildren(QLabel) if label.isVisible())


@pytest.mark.parametrize("kind", [WhyTab, HelpTab, CompareTab])
def test_a_tab_keeps_no_figure_once_its_patient_has_none(shown, workspace, typed, kind):
    tab = shown(kind, **ANA)
    assert not tab.empty_state.isVisible()
    tab.show_patient(workspace.assess_one(typed(hba1c=7)))
    assert "Confirm with a second test" in words_on(tab)
    assert "in 100" not in words_on(tab)
    tab.show_patient(None)
    assert "Enter age, sex" in words_on(tab)


def test_why_explains_each_answer_and_keeps_the_choice_while_staff_type(shown, workspace, typed):
    tab = shown(WhyTab, bmi=31, waist=100, alt=40)
    assert tab.reasons.waterfall.chart.totals[-1] == pytest.approx(100 * tab.patient.future.figure, abs=0.05)
    assert "BMI 31.0, waist 100 cm" in tab.reasons.waterfall.chart.labels
    tab.reasons.grouped.click()
    assert "Waist 100 cm" in tab.reasons.waterfall.chart.labels
    tab.question.setCurrentIndex(2)
    tab.show_patient(workspace.assess_one(typed(bmi=33, alt=40)))
    assert tab.reasons.waterfall.chart.figures[-1] == f"{tab.patient.others[1].figure:.2f} mmol/L"


def test_why_works_out_a_networks_reasons_in_the_background(qtbot, shown, future_model):
    tab = shown(WhyTab, future_model(exact=False, attention=True), **ANA, systolic_bp=130)
    assert tab.reasons.waterfall.chart is None
    assert tab.reasons.attention.chart.labels[0] == "Fasting glucose"
    qtbot.waitUntil(lambda: tab.reasons.waterfall.chart is not None, timeout=180_000)
    assert tab.reasons.waterfall.chart.totals[-1] == pytest.approx(100 * tab.patient.future.figure, abs=0.05)


def test_sliders_move_the_curve_within_the_limits_and_leave_the_patient_alone(shown):
    tab, drawn = shown(HelpTab, **ANA), []
    tab.plan_shown.connect(drawn.append)
    before, weight = dict(tab.patient.values), tab.what_if.controls["weight"]
    weight.setValue(-14)
    assert drawn[-1].curve == pytest.approx(tab.patient.plans[0].curve)
    weight.setValue(-1000)
    assert drawn[-1].amounts == {"weight": 15}
    weight.setValue(10)
    assert drawn[-1].figure > tab.patient.future.figure
    assert "Gaining 4 kg (5% of weight)" in words_on(tab)
    assert "86.1 kg" in words_on(tab)
    tab.what_if.controls["activity"].click()
    assert drawn[-1].amounts == {"weight": -5, "activity": 1}
    tab.plans.rows[1].button.click()
    assert (drawn[-1], weight.value(), tab.patient.values) == (tab.patient.plans[1], 0, before)


@pytest.mark.parametrize("entries", [{"bmi": 23}, {"bmi": 31, "age": 80}])
def test_no_slider_offers_weight_loss_to_the_lean_or_the_old(shown, entries):
    tab = shown(HelpTab, **entries, waist=95)
    controls = tab.what_if.controls
    assert controls["weight"].minimum() == controls["waist"].minimum() == 0
    assert not controls["fasting_glucose"].isVisible()


def test_a_search_answers_in_both_directions_and_never_for_the_next_patient(qtbot, shown, workspace, typed):
    tab = shown(HelpTab, **ANA)
    search = tab.search

    def finished(button):
        button.click()
        qtbot.waitUntil(lambda: not search.jobs.busy, timeout=120_000)
        return [plan.figure for plan in search.found.plans]

    assert search.under.value() == 15
    assert max(finished(search.find_under)) < 0.15
    assert min(finished(search.find_over)) >= search.over.value() / 100
    search.under.setValue(1)
    assert finished(search.find_under) == []
    assert "None found" in words_on(tab)
    search.find_over.click()
    tab.show_patient(workspace.assess_one(typed()))
    assert not search.jobs.busy
    assert not search.found.plans


def test_compare_flags_a_second_opinion_and_says_what_a_score_lacks(qtbot, shown, future_model, monkeypatch):
    doubter = future_model(intercept=-2).with_manifest(name="<b>Doubter</b>")
    monkeypatch.setattr("engine.assessment.opinions._other_models", _other_models.__wrapped__)
    monkeypatch.setattr("engine.assessment.opinions.bundled", lambda question: future_model())
    monkeypatch.setattr("engine.assessment.opinions.second_opinions", lambda question: [doubter])
    tab = shown(CompareTab, **ANA)
    qtbot.waitUntil(lambda: "Disagrees: higher" in words_on(tab))
    ((opinion,),) = tab.opinions
    assert opinion.model.manifest.question is Question.FUTURE
    assert "<b>Doubter</b>" in words_on(tab)
    assert "Not entered: systolic pressure and parent or sibling with diabetes" in words_on(tab)

    dialog = tab.explain(opinion.model)
    view = dialog.findChild(ReasonsView).waterfall
    qtbot.waitUntil(lambda: view.chart is not None)
    assert view.chart.totals[-1] == pytest.approx(100 * opinion.figure, abs=0.05)
    dialog.reject()
