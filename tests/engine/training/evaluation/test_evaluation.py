from dataclasses import replace

import msgspec
import numpy as np
import pytest
from sklearn import metrics

from engine.models.card import Findings
from engine.models.links import Question
from engine.text.languages import say
from engine.training.evaluation import (
    Predictions,
    evaluate,
    loss,
    loss_difference,
    losses,
    observed_over_expected,
)
from engine.training.evaluation.figures import groups_by_rank
from engine.training.sample import Provenance, Sample
from engine.variables.cohort import Cohort

approx = pytest.approx


def sample_of(question, target, **given):
    random = np.random.default_rng(1)
    size = len(target)
    cohort = Cohort.of(age=random.uniform(20, 80, size), sex=random.integers(0, 2, size))
    return Sample.of(question, cohort, ("age", "sex"), target, Provenance("", "", ""), **given)


def followed(recorded, size=40_000, sicker_leave=1):
    """Made-up people with a common outcome, and their true curves. Those at higher risk leave sooner."""
    random = np.random.default_rng(0)
    rate = np.exp(random.normal(-3.2, 1, size))
    onset = (random.exponential(size=size) / rate) ** (1 / 1.4)
    last = random.uniform(1.5, 8 - sicker_leave * (rate > 0.05))
    if recorded == "last visit":
        sample = sample_of(Question.FUTURE, onset <= last, years=last)
    else:
        gap = {"onset date": 0.01, "yearly checks": 0.9}[recorded]
        last = np.floor(last / gap) * gap
        years = np.minimum(np.ceil(onset / gap) * gap, last)
        sample = sample_of(Question.FUTURE, onset <= last, years=years, healthy_at=years - gap)
    return sample, lambda scale=1, end=5: Predictions.of_curves(
        sample, lambda years: -np.expm1(-scale * rate * years**1.4), end
    )


@pytest.mark.parametrize("recorded", ["last visit", "onset date", "yearly checks"])
def test_true_curves_are_calibrated_at_every_year_and_have_the_lowest_loss(recorded):
    sample, curves = followed(recorded)
    for year in (None, 2, 3, 4, 5):
        assert observed_over_expected(sample, curves(), year).value == approx(1, abs=0.04)
        assert observed_over_expected(sample, curves(0.5), year).value > 1.5
    for scale in (0.85, 1.15):
        assert loss_difference(sample, curves(scale), curves()).low > 0


@pytest.mark.parametrize("recorded", ["last visit", "onset date"])
def test_true_curves_have_a_calibration_slope_of_one(recorded):
    sample, curves = followed(recorded, sicker_leave=0)
    assert evaluate(sample, curves()).measure("calibration_slope").value == approx(1, abs=0.05)


def test_status_at_a_last_visit_is_ranked_at_a_fixed_time_and_scored_at_the_visit():
    sample, curves = followed("last visit", 2000)
    predictions, within = curves(), sample.years < 6
    at_visit = -np.expm1(np.log1p(-predictions.figure) * (sample.years / 5) ** 1.4)
    findings = evaluate(sample, predictions)
    assert findings.measure("auc").value == approx(metrics.roc_auc_score(sample.target, predictions.figure))
    assert findings.measure("log_loss").value == approx(
        metrics.log_loss(sample.target[within], at_visit[within])
    )
    assert np.isnan(losses(sample, predictions)[~within]).all()


@pytest.mark.parametrize("recorded", ["last visit", "onset date"])
def test_a_curve_gains_nothing_by_ending_sooner(recorded):
    sample, curves = followed(recorded, 2000)
    assert loss(sample, curves(end=2)).value < loss(sample, curves()).value
    assert loss_difference(sample, curves(end=2), curves()).value == approx(0, abs=1e-9)


def test_predictions_filled_fold_by_fold_evaluate_as_a_whole_and_a_gap_is_refused():
    sample, curves = followed("onset date", 1000)
    pooled = Predictions.empty(len(sample))
    for _, test in sample.folds(3, 0):
        with pytest.raises(ValueError, match="no prediction"):
            evaluate(sample, pooled)
        pooled.fill(test, curves().take(test))
    assert evaluate(sample, pooled) == evaluate(sample, curves())


def test_calibration_ignores_people_whose_diabetes_could_go_unseen():
    random = np.random.default_rng(0)
    risk, complete = random.beta(1, 6, 20_000), random.random(20_000) < 0.5
    seen = random.random(20_000) < risk * np.where(complete, 1, 0.5)
    findings = evaluate(sample_of(Question.UNDIAGNOSED, seen, complete=complete), Predictions.of(risk), 0.2)
    assert findings.measure("observed_expected").value == approx(1, abs=0.05)
    assert findings.measure("f1").value == approx(metrics.f1_score(seen[complete], risk[complete] >= 0.2))
    groups = [say(row[0]) for row in findings.tables[0].rows]
    assert groups == ["Female", "Male", "Age under 40", "Age 40 to 59", "Age 60 and over"]


def test_estimates_are_judged_by_their_errors_and_coverage():
    actual = np.random.default_rng(0).normal(5.5, 1, 5000)
    estimate = np.full(5000, 5.5)
    findings = evaluate(
        sample_of(Question.GLUCOSE, actual), Predictions.of(estimate, (estimate - 1.645, estimate + 1.645))
    )
    assert findings.measure("rmse").value == approx(1, abs=0.03)
    assert findings.measure("coverage").value == approx(0.9, abs=0.02)


@pytest.mark.parametrize("recorded", ["last visit", "onset date"])
@pytest.mark.parametrize(("size", "cases"), [(5, 1), (25, 0), (25, 1), (25, 25), (60, 8)])
def test_findings_on_tiny_samples_can_be_saved(recorded, size, cases):
    sample, curves = followed(recorded, size)
    findings = evaluate(replace(sample, target=1.0 * (np.arange(size) < cases)), curves())
    assert msgspec.json.decode(msgspec.json.encode(findings), type=Findings) == findings


@pytest.mark.parametrize("size", [20, 39, 45, 1000])
def test_no_point_of_a_chart_stands_for_fewer_than_twenty_people(size):
    values = np.random.default_rng(size).exponential(size=size).round(1)
    assert np.bincount(groups_by_rank(values, 100)).min() >= 20
