"""These need the public cohorts, in the folder that GLYCAST_COHORTS names."""

import os
from dataclasses import replace

import pytest

from build.cohorts import load
from engine.models.card import Findings
from engine.models.model import Model
from engine.training.default.drafting import draft_model
from engine.training.evaluation import observed_over_expected
from engine.training.local.sample import LocalSample
from engine.training.local.shown import predict_shown
from engine.training.local.training import train
from engine.training.local.verdict import Verdict
from engine.training.onnx.export import export
from engine.training.run import Run
from engine.variables.cohort import Column

pytestmark = pytest.mark.skipif(not os.environ.get("GLYCAST_COHORTS"), reason="needs the public cohorts")


@pytest.fixture(scope="module")
def without_site_5():
    """A model of half the patients of the other sites, and the other half."""
    everyone, run = load("rich_healthcare"), Run(effort=0)
    learning, others = everyone.take(everyone.site != 5).split(0, one_in=2)
    return Model(export(draft_model(learning, run, 0, "", Findings()), learning, "default", run)), others


def before_and_after(current, sample, rows):
    learning, unseen = sample.split(0, one_in=2)
    learning = learning.at_most(rows, 0)
    trained = train(LocalSample(learning, len(learning), {}, 1, {}, ()), current, None, Run())
    ratios = (
        observed_over_expected(unseen, predict_shown(each, unseen))
        for each in (current, Model(trained.model))
    )
    return trained.verdict, *(each.value for each in ratios)


def test_a_site_left_out_of_the_base_model_ends_calibrated(without_site_5):
    everyone = load("rich_healthcare")
    verdict, before, after = before_and_after(without_site_5[0], everyone.take(everyone.site == 5), 12_000)
    assert verdict is Verdict.BETTER
    assert before > 1.15 and 0.85 < after < 1.15


def test_real_patients_whose_glucose_reads_low_end_calibrated(without_site_5):
    current, others = without_site_5
    glucose = others.cohort.columns["fasting_glucose"]
    low = others.cohort.with_columns([Column.of(glucose.variable, glucose.values - 0.35)])
    verdict, before, after = before_and_after(current, replace(others, cohort=low), 12_000)
    assert verdict is Verdict.BETTER
    assert before > 1.5 and 0.85 < after < 1.15


def test_real_patients_like_the_models_own_end_with_keep(without_site_5):
    assert before_and_after(*without_site_5, 12_000)[0] is Verdict.KEEP
