import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sksurv.metrics import brier_score, concordance_index_censored, cumulative_dynamic_auc
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv

from engine.training.evaluation import measures

approx = pytest.approx


def patients(size=600, seed=0):
    """Rounded, so that risks and times are tied."""
    random = np.random.default_rng(seed)
    risk = random.beta(1, 4, size).round(2).clip(0.01, 0.99)
    onset, lost = random.exponential(1 / risk), random.uniform(0.5, 8, size)
    return onset <= lost, np.minimum(onset, lost).round(1) + 0.1, risk


def test_auc_and_its_variance_are_those_of_delongs_pairwise_definition():
    is_case, _, risk = patients()
    wins = (np.sign(risk[is_case, None] - risk[~is_case]) + 1) / 2
    variance = sum(each.var(ddof=1) / len(each) for each in (wins.mean(axis=0), wins.mean(axis=1)))
    found = measures.auc(is_case, risk)
    assert (found.value, found.error**2) == approx((metrics.roc_auc_score(is_case, risk), variance))


def test_weighted_measures_match_scikit_learn():
    is_case, weight, risk = patients()
    flagged = risk >= 0.2
    for ours, theirs in (
        (measures.auc, metrics.roc_auc_score),
        (measures.log_loss, metrics.log_loss),
        (measures.brier, metrics.brier_score_loss),
    ):
        assert ours(is_case, risk, weight).value == approx(theirs(is_case, risk, sample_weight=weight))
    found = measures.classification(is_case, flagged, weight)
    for name in ("accuracy", "precision", "recall", "f1"):
        reference = getattr(metrics, f"{name}_score")
        assert found[name].value == approx(reference(is_case, flagged, sample_weight=weight))
    cleared, false_alarms, missed, caught = metrics.confusion_matrix(is_case, flagged).ravel()
    assert measures.confusion(is_case, flagged) == measures.Confusion(caught, missed, false_alarms, cleared)


@pytest.mark.parametrize("seed", range(3))
def test_c_index_matches_scikit_survival_with_tied_times_and_scores(seed):
    is_case, years, risk = patients(seed=seed)
    assert measures.c_index(is_case, years, risk).value == approx(
        concordance_index_censored(is_case, years, risk)[0]
    )


def test_standard_errors_match_the_spread_over_repeated_samples():
    def estimates(seed):
        is_case, years, risk = patients(seed=seed)
        return (
            measures.c_index(is_case, years, risk),
            measures.c_index(is_case, years, risk) - measures.c_index(is_case, years, risk.round(1)),
            measures.auc(is_case, risk) - measures.auc(is_case, risk.round(1)),
            measures.calibration_slope(is_case, risk),
            measures.rmse(years, risk),
        )

    for repeats in zip(*map(estimates, range(200)), strict=True):
        spread = np.std([each.value for each in repeats])
        assert np.mean([each.error for each in repeats]) == approx(spread, rel=0.15)


def test_repeating_every_person_does_not_narrow_an_interval():
    is_case, _, risk = patients()
    person = np.repeat(np.arange(len(risk)), 3)
    repeated = measures.auc(is_case[person], risk[person]).by_person(person)
    assert repeated.error == approx(measures.auc(is_case, risk).error, rel=0.01)


def test_ece_of_a_worked_example():
    risk = np.array([0.05, 0.05, 0.35, 0.31, 1.0])
    is_case = np.array([False, False, True, False, True])
    assert measures.ece(is_case, risk).value == approx((0.10 + 0.34 + 0) / 5)


@pytest.mark.parametrize("observed", [0, 5, 200])
def test_observed_over_expected_is_close_to_the_exact_poisson_interval(observed):
    found = measures.observed_over_expected(observed, 10)
    low = stats.chi2.ppf(0.025, 2 * observed) / 20 if observed else 0
    assert (found.low, found.high) == approx((low, stats.chi2.ppf(0.975, 2 * observed + 2) / 20), rel=0.01)


def test_calibration_slope_matches_logistic_regression():
    is_case, _, risk = patients()
    reference = LogisticRegression(C=np.inf, tol=1e-10).fit(np.log(risk / (1 - risk))[:, None], is_case)
    assert measures.calibration_slope(is_case, risk).value == approx(reference.coef_[0, 0], rel=1e-5)


def test_net_benefit_nri_and_idi_of_a_worked_example():
    is_case = np.array([True, True, False, False, False])
    new, old = np.array([0.6, 0.1, 0.3, 0.1, 0.1]), np.full(5, 0.2)
    assert measures.net_benefit(is_case, new, np.array([0.2, 0.5])) == approx([(1 - 0.25) / 5, 1 / 5])
    assert measures.reclassification(is_case, np.sign(new - old)).value == approx(0 + 1 / 3)
    assert measures.reclassification(is_case, new - old).value == approx(0.15 + 0.1 / 3)


def test_errors_in_an_amount_match_scikit_learn():
    _, actual, estimate = patients()
    assert measures.mae(actual, estimate).value == approx(metrics.mean_absolute_error(actual, estimate))
    assert measures.rmse(actual, estimate).value == approx(metrics.root_mean_squared_error(actual, estimate))
    assert measures.coverage(np.arange(4.0), np.ones(4), np.full(4, 2.5)).value == 0.5


def test_censored_measures_match_scikit_survival():
    is_case, years, risk = patients()
    times, free = kaplan_meier_estimator(is_case, years)
    assert measures.kaplan_meier(is_case, years, times) == approx(free)
    # scikit-survival counts those lost at a case's own time as lost before it, so these times are untied.
    years = years + np.random.default_rng(0).uniform(0, 0.01, len(years))
    outcome, weight = Surv.from_arrays(is_case, years), measures.censoring_weights(is_case, years, 3.05)
    by_then = is_case & (years <= 3.05)
    assert measures.auc(by_then, risk, weight).value == approx(
        cumulative_dynamic_auc(outcome, outcome, risk, [3.05])[0][0]
    )
    assert measures.brier(by_then, risk, weight).value == approx(
        brier_score(outcome, outcome, 1 - risk, [3.05])[1][0]
    )


def test_a_sample_without_cases_gives_no_figure_rather_than_a_wrong_one():
    _, years, risk = patients()
    nobody = np.zeros(len(risk), dtype=bool)
    found = (
        measures.auc(nobody, risk),
        measures.c_index(nobody, years, risk),
        measures.calibration_slope(nobody, risk),
    )
    assert np.isnan([each.value for each in found]).all()


@pytest.mark.parametrize(("size", "centre"), [(500, -1.0), (5000, -4.5), (5000, -2.0)])
def test_the_interval_for_ece_holds_zero_when_risks_are_right_and_not_when_they_are_wrong(size, centre):
    rng, weight, person = np.random.default_rng(0), np.ones(size), np.arange(size)
    risk = 1 / (1 + np.exp(-centre - 1.3 * rng.standard_normal(size)))

    def intervals(truth):
        return [
            measures.ece_with_interval(rng.random(size) < truth, risk, weight, person) for _ in range(300)
        ]

    assert np.mean([each.low > 0 for each in intervals(risk)]) < 0.05
    wrong = intervals(np.sqrt(risk))
    assert np.mean([0 < each.low <= np.mean(np.sqrt(risk) - risk) <= each.high for each in wrong]) > 0.93
