"""The bundled models, as shipped, on the cohorts they came from. Their cards hold the out-of-fold figures."""

import os

import pytest

from build.cohorts import load
from engine.models.active import bundled
from engine.models.model import Model
from engine.training.evaluation import observed_over_expected, predict, summary

pytestmark = pytest.mark.skipif(not os.environ.get("GLYCAST_COHORTS"), reason="needs the public cohorts")


@pytest.mark.parametrize(("cohort", "population"), [("rich_healthcare", "china"), ("nagala", "japan")])
def test_the_curve_is_calibrated_at_each_year(cohort, population):
    sample = load(cohort)
    predictions = predict(Model(bundled("future"), population), sample)
    assert summary(sample, predictions)["c_index"].value > 0.89
    for year in (2, 3, 4, 5):
        assert 0.8 < observed_over_expected(sample, predictions, year).value < 1.25


@pytest.mark.parametrize(
    ("question", "cohort"), [("undiagnosed", "nhanes_undiagnosed"), ("questionnaire", "brfss")]
)
def test_the_chances_match_the_real_prevalence(question, cohort):
    found = summary(load(cohort), predict(Model(bundled(question)), load(cohort)))
    assert found["observed_expected"].value == pytest.approx(1, abs=0.06)
    assert found["auc"].value > 0.82


def test_the_glucose_interval_covers_nine_in_ten():
    sample = load("nhanes_glucose")
    assert 0.87 < summary(sample, predict(Model(bundled("glucose")), sample))["coverage"].value < 0.93


def test_the_questionnaire_does_not_run_high_at_the_top():
    sample = load("brfss")
    risk = Model(bundled("questionnaire")).figure(sample.cohort)
    assert risk[risk > 0.4].mean() == pytest.approx(sample.target[risk > 0.4].mean(), abs=0.012)
