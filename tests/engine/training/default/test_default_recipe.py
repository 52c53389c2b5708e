from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import weibull_min

from build.made_up import made_up_cohort, made_up_sample, true_risk
from engine.models.card import Findings, key_of
from engine.models.links import Question
from engine.models.model import Model
from engine.training.default.drafting import draft_model
from engine.training.default.model import fit_model
from engine.training.default.second_stage import extend
from engine.training.evaluation import predict, summary
from engine.training.likelihood import Intervals, Shape
from engine.training.onnx.export import export
from engine.training.recipes import RECIPES
from engine.training.run import Run
from engine.variables.catalogue import CATALOGUE
from engine.variables.cohort import Column

YEARS = np.array([2, 3, 4, 5])


def true_curves(cohort):
    return true_risk(cohort, YEARS[:, None]).T


def test_the_interval_likelihood_equals_scipys_weibull():
    sample = made_up_sample(Question.FUTURE, 300, onset=True)
    score = np.random.default_rng(0).normal(-2, 1, 300)
    reference = weibull_min(1.4, scale=3 * np.exp(-score / 1.4))
    survives = reference.sf(sample.years)
    chance = np.where(sample.is_case, reference.sf(sample.healthy_at) - survives, survives)
    shape = Shape(np.array([-6.0, 0]), np.full(2, 1.4))
    assert Intervals(sample).under(shape)(score).value == pytest.approx(-np.log(chance))


def test_the_gradient_follows_a_shape_that_varies_with_risk():
    loss = Intervals(made_up_sample(Question.FUTURE, 300, onset=True)).under(
        Shape(np.array([-4.0, -2, 0]), np.array([1.8, 1.2, 0.6]), saturation=0.6)
    )
    score = np.random.default_rng(0).normal(-2, 2, 300)
    numerical = (loss(score + 1e-6).value - loss(score - 1e-6).value) / 2e-6
    assert loss(score).gradient == pytest.approx(numerical, abs=1e-5)


@pytest.mark.parametrize("onset", [False, True], ids=["status at a last visit", "yearly check-ups"])
def test_the_true_curve_is_recovered(onset):
    fitted = fit_model(made_up_sample(Question.FUTURE, 100_000, seed=1, onset=onset), seed=0, trees=0)
    people = made_up_cohort(2000, seed=9, blanks=0)
    curves = fitted.calibration.link.risk(fitted.score(people)[:, None], YEARS)
    assert curves.mean(axis=0) == pytest.approx(true_curves(people).mean(axis=0), rel=0.05)
    assert np.abs(curves - true_curves(people)).mean() < 0.01


def test_the_bootstrap_intervals_cover_the_true_curve():
    people, covered = made_up_cohort(300, seed=9, blanks=0), []
    for seed in range(3):
        sample, run = made_up_sample(Question.FUTURE, 4000, seed), Run(seed=seed)
        model = Model(export(draft_model(sample, run, 0, "None.", Findings()), sample, "default", run))
        low, high = model.curve_interval(people, YEARS)
        covered.append((low <= true_curves(people)) & (true_curves(people) <= high))
    assert 0.85 <= np.mean(covered) < 1


def test_learning_hba1c_leaves_the_mean_risk_unchanged():
    base = fit_model(made_up_sample(Question.FUTURE, 6000), seed=0, trees=0)
    second = made_up_sample(Question.FUTURE, 6000, seed=2, onset=True)
    noise = np.random.default_rng(0).normal(0, 0.3, 6000)
    hba1c = Column.of(CATALOGUE["hba1c"], np.clip(5.3 + 0.3 * second.target + noise, 4, 6.4))
    others = made_up_cohort(6000, seed=2, blanks=0).columns
    cohort = second.cohort.with_columns([hba1c, others["waist"]])
    extended = extend(base, replace(second, cohort=cohort))

    for hidden in (("waist",), ("waist", "fasting_glucose"), ()):
        people = cohort.without(*hidden)
        before, after = (each.calibration.link.figure(each.score(people)) for each in (base, extended))
        assert after.mean() == pytest.approx(before.mean(), rel=1e-3)
        assert np.corrcoef(after - before, hba1c.values)[0, 1] > 0.4


def test_a_test_that_only_one_site_does_is_no_finding_when_blank():
    sample = made_up_sample(Question.FUTURE, 20_000)
    riskier_site = np.random.default_rng(1).random(20_000) < np.where(sample.is_case, 0.7, 0.4)
    alt = Column.of(CATALOGUE["alt"], np.where(riskier_site, np.nan, sample.cohort.values("alt")))
    fitted = fit_model(
        replace(sample, cohort=sample.cohort.with_columns([alt]), site=riskier_site * 1), 0, trees=0
    )
    with_alt, without = (fitted.score(each).mean() for each in (sample.cohort, sample.cohort.without("alt")))
    assert abs(without - with_alt) < 0.15


def test_cases_that_went_unseen_do_not_lower_the_risk():
    whole = made_up_sample(Question.UNDIAGNOSED, 20_000)
    rng = np.random.default_rng(0)
    complete = rng.random(20_000) < 0.45
    seen = replace(whole, complete=complete, target=whole.target * (complete | (rng.random(20_000) < 0.5)))
    assert fit_model(seen, 0, trees=0).predict(whole).figure.mean() == pytest.approx(
        whole.target.mean(), rel=0.08
    )


@pytest.mark.parametrize("question", Question)
def test_the_recipe_stays_calibrated_whichever_inputs_are_missing(question):
    saved = RECIPES["default"].train(made_up_sample(question, 3000), Run(effort=0.1))
    unseen = made_up_sample(question, 20_000, seed=7)
    optional = [name for name in unseen.predictors if name not in ("age", "sex", "bmi")]
    for hidden in ([], optional[::2], optional):
        found = summary(unseen, predict(Model(saved), replace(unseen, cohort=unseen.cohort.without(*hidden))))
        if question is Question.GLUCOSE:
            assert found["coverage"].value == pytest.approx(0.9, abs=0.03)
        else:
            assert found["observed_expected"].value == pytest.approx(1, abs=0.15)
    assert "by_what_is_known" in {key_of(table.title) for table in saved.manifest.card.findings.tables}
