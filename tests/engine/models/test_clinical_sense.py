"""The bundled default models must behave as medicine expects, for anyone and in every population."""

import numpy as np
import pytest

from build.made_up import made_up_cohort
from engine.models.active import bundled
from engine.models.links import Question
from engine.models.model import Model
from engine.variables.catalogue import CATALOGUE
from engine.variables.cohort import Cohort, Column

POPULATIONS = ["china", "japan", "us"]
STEPS = {
    "fasting_glucose": np.arange(3.5, 6.95, 0.05),
    "hba1c": np.arange(4.2, 6.45, 0.05),
    "bmi": np.arange(16, 65, 0.25),
    "waist": np.arange(60, 170, 1.0),
}


def swept(name):
    """Sixty made-up people with gaps in their records, each at every step of one input."""
    people, steps = made_up_cohort(60, seed=8, blanks=0.4), STEPS[name]
    rng = np.random.default_rng(0)
    extra = {"fatty_liver": [0, 1, np.nan], "ggt": [15, 80, np.nan]}
    people = people.with_columns(
        Column.of(CATALOGUE[key], rng.choice(each, 60)) for key, each in extra.items()
    )
    repeated = people.take(np.repeat(np.arange(60), len(steps)))
    return repeated.with_columns([Column.of(CATALOGUE[name], np.tile(steps, 60))])


@pytest.mark.parametrize("population", POPULATIONS)
@pytest.mark.parametrize("name", STEPS)
def test_future_risk_never_falls_and_has_no_cliff(name, population):
    curves = Model(bundled("future"), population).curve(swept(name), range(1, 6)).reshape(60, -1, 5)
    assert (np.diff(curves, axis=2) > 0).all()
    assert np.diff(curves, axis=1).min() > -1e-6
    assert np.diff(curves[..., -1]).max() < 0.07
    assert np.diff(np.log(curves[..., -1])).max() < np.log(1.5)


@pytest.mark.parametrize("question", [Question.UNDIAGNOSED, Question.GLUCOSE, Question.QUESTIONNAIRE])
@pytest.mark.parametrize("name", ["bmi", "waist"])
def test_no_other_answer_falls_with_size(question, name):
    assert np.diff(Model(bundled(question)).figure(swept(name)).reshape(60, -1)).min() > -1e-5


@pytest.mark.parametrize("population", POPULATIONS)
@pytest.mark.parametrize("sex", [0, 1])
@pytest.mark.parametrize("age", [30, 50, 70])
@pytest.mark.parametrize(
    "tests", [{}, {"fasting_glucose": 5.3}, {"hba1c": 5.4}, {"waist": 88, "fatty_liver": 0}]
)
def test_future_risk_responds_across_each_range(population, sex, age, tests):
    def ratio(**varied):
        cohort = Cohort.of(**{"age": age, "sex": sex, "bmi": 26, **tests, **varied})
        lower, higher = Model(bundled("future"), population).figure(cohort)
        return higher / lower

    assert ratio(bmi=[22, 50]) >= 2
    assert ratio(fasting_glucose=[4.6, 6.9]) >= 2
    assert ratio(hba1c=[5.0, 6.4]) >= 2
    assert ratio(bmi=[40, 45]) > 1.02


@pytest.mark.parametrize("question", [Question.UNDIAGNOSED, Question.GLUCOSE, Question.QUESTIONNAIRE])
def test_every_other_answer_still_responds_at_a_bmi_of_45(question):
    lower, higher = Model(bundled(question)).figure(Cohort.of(age=50, sex=0, bmi=[40, 45]))
    assert higher > lower * 1.002


@pytest.mark.parametrize("population", POPULATIONS)
def test_an_hba1c_of_6_3_alone_is_a_high_risk(population):
    cohort = Cohort.of(age=[45, 45, 60], sex=[0, 1, 0], bmi=25, hba1c=6.3)
    assert (Model(bundled("future"), population).figure(cohort) >= 0.15).all()


@pytest.mark.parametrize("population", POPULATIONS)
def test_nobody_is_told_that_diabetes_is_certain(population):
    worst = Cohort.of(age=70, sex=1, bmi=55, fasting_glucose=6.9, hba1c=6.4, family_history=1, alt=120)
    assert Model(bundled("future"), population).figure(worst) < 0.95


def test_the_interval_holds_the_curve_and_is_wider_where_few_were_studied():
    model, cohort = Model(bundled("future"), "china"), Cohort.of(age=30, sex=0, bmi=[24, 45])
    (low, high), curve = model.curve_interval(cohort, [1, 3, 5]), model.curve(cohort, [1, 3, 5])
    assert ((low < curve) & (curve < high)).all()
    assert (high - low)[1, -1] > 5 * (high - low)[0, -1]


def test_the_questionnaire_leaves_out_the_effects_that_run_backwards():
    assert not {"heavy_drinking", "cholesterol_checked"} & set(bundled("questionnaire").manifest.inputs)
