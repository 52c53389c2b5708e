import numpy as np
import pytest

from build.made_up import made_up_cohort
from engine.assessment.answers import cohort_for, with_explanations
from engine.assessment.evidence.adjusted import adjusted
from engine.assessment.reasons.effects import attention_of, effects_of
from engine.assessment.reasons.explanation import Explanation, Reason
from engine.models.active import ActiveModels
from engine.models.links import Question
from engine.text.messages import verbatim
from engine.variables.catalogue import Unit, Variable
from engine.variables.cohort import Cohort
from engine.variables.wording import Wording

say = Wording()


@pytest.mark.parametrize("question", Question)
def test_effects_lead_from_the_typical_figure_to_the_one_shown_for_thousands(question):
    model, cohort = ActiveModels("us")[question], made_up_cohort(4000, seed=1, blanks=0.4)
    effects, whole = effects_of(model, cohort), adjusted(model)
    moved = effects.values.sum(axis=1) + effects.rest
    assert whole.figure_at(whole.contributions(cohort).typical) + moved == pytest.approx(
        whole.figure(cohort), abs=2e-4
    )
    assert effects.typical + moved == pytest.approx(effects.figures, abs=1e-12)
    but_age = np.array(whole.inputs) != "age"
    assert (effects.values * whole.contributions(cohort).values >= 0)[:, but_age].all()


def test_contributions_that_cancel_keep_their_sizes(made_up_models):
    cohort = Cohort.of(age=60, sex=0.5, bmi=22, fasting_glucose=5.2, waist=88, systolic_bp=125)
    effects = effects_of(made_up_models[Question.FUTURE], cohort)
    slope = np.exp(-3.5) * np.exp(-np.exp(-3.5))
    assert effects.values[0, 1:6] == pytest.approx([0, -0.3 * slope, 0, 0, 0], abs=1e-5)
    assert 0.9 < effects.values[0, 0] / (0.3 * slope) < 1


def test_every_waterfall_adds_up_as_printed():
    rng = np.random.default_rng(0)
    for _ in range(2000):
        effects = rng.normal(size=rng.integers(1, 15)) * 10 ** rng.uniform(-4, -1)
        reasons = tuple(Reason(verbatim("x"), each, ("age",) if n else ()) for n, each in enumerate(effects))
        explanation = Explanation(0.3, reasons, 0.3 + effects.sum())
        steps = explanation.waterfall(most=6)
        printed = [float(f"{each.effect:.{steps.decimals}f}") for each in steps.reasons]
        assert len(printed) <= 6
        assert steps.typical + sum(printed) == pytest.approx(steps.figure, abs=1e-9)
        assert steps.figure == pytest.approx(100 * explanation.figure, abs=0.0501)


def test_related_inputs_are_read_together_or_apart_in_the_clinics_units(patient):
    explanation = patient(bmi=31, waist=101.6, fasting_glucose=6.0).future.explanation
    us = Wording(units={"fasting_glucose": "mg/dL", "waist": "in"})
    together, apart = (
        [us(each.label) for each in explanation.waterfall(grouped=on).reasons] for on in (True, False)
    )
    assert together[:2] == ["Fasting glucose 108 mg/dL", "BMI 31.0, waist 40.0 in"]
    assert apart[1:3] == ["BMI 31.0", "Waist 40.0 in"]


def test_unknown_inputs_share_one_bar_and_are_never_a_finding(assessed, typed):
    result = assessed(typed(age=70))
    one = result.patient(0)
    unknown = [each for each in one.future.explanation.reasons if not each.inputs]
    assert [say(each.label) for each in unknown] == ["Not measured"]
    assert [say(each) for each in one.unknown] == ["Fasting glucose", "Waist", "Systolic pressure"]
    assert result.drivers[0].endswith("Raised by age 70. Lowered by BMI 24.0.")


def test_not_smoking_never_reads_as_if_smoking_lowered_the_risk(assessed, typed, future_model):
    model = future_model({"smoking": (1, 0.5), "ever_smoked": (0.5, 0.2)})
    result = assessed(typed(smoking="never", bmi=25), model)
    assert result.drivers[0] == "Lowered by smoking: never."
    assert say(result.patient(0).future.explanation.reasons[0].label) == "Smoking: never"


def test_a_clinics_own_input_is_explained_under_its_own_name(assessed, typed, future_model):
    own = Variable(name="neck", label="Neck {Girth}", group="own", units=(Unit("cm", 0),))
    result = assessed(typed([own], neck=45), future_model({"neck": (36, 0.2)}, extra=(own,), local=True))
    assert say(result.patient(0).future.explanation.reasons[0].label) == "Neck {Girth} 45 cm"
    assert result.drivers[0].startswith("Raised by Neck {Girth} 45 cm.")


def test_a_model_without_exact_reasons_gets_them_from_shap_on_request(assessed, typed, future_model):
    cohort = typed(bmi=31, waist=99, fasting_glucose=6.0, systolic_bp=140)
    sampled, exact = assessed(cohort, future_model(exact=False)), assessed(cohort)
    assert sampled.patient(0).future.explanation is None
    found = with_explanations(sampled.patient(0), sampled.models).future.explanation
    expected = exact.patient(0).future.explanation
    assert [each.effect for each in found.reasons] == pytest.approx(
        [each.effect for each in expected.reasons], abs=1e-5
    )
    assert sampled.drivers[0] == exact.drivers[0]
    moved = ActiveModels("us", sampled.models.replacements)
    assert with_explanations(sampled.patient(0), moved).future.explanation is None


def test_attention_is_shared_out_by_input_and_by_panel(assessed, typed, future_model):
    result = assessed(typed(waist=90, fasting_glucose=5), future_model(attention=True))
    model = result.models[Question.FUTURE]
    cohort = cohort_for(result.patient(0), model)
    inputs, panels = (
        {say(each.label): each.effect for each in attention_of(model, cohort, by_panel=on)}
        for on in (False, True)
    )
    assert sum(inputs.values()) == pytest.approx(1)
    assert panels["Weight and waist"] == pytest.approx(inputs["BMI"] + inputs["Waist"])
    assert "Systolic pressure" not in inputs
