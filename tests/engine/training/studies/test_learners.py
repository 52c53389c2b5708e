import pickle

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from engine.models.graph import Graph
from engine.training.run import Run
from engine.training.studies.shared.learners import learners
from engine.training.studies.shared.learners.preparation import clamping, scaling
from engine.training.studies.shared.learners.tuning import Range, tune

TREES = (learners.LIGHTGBM, learners.XGBOOST, learners.DART, learners.CATBOOST)
ALL = (*TREES, learners.HIST_BOOSTING, learners.RANDOM_FOREST, learners.LOGISTIC, learners.NEIGHBOURS)


def lab_results(size, seed, blank_columns=(0, 1)):
    """Rounded as a laboratory rounds, so that many values sit exactly on a threshold."""
    random = np.random.default_rng(seed)
    matrix = np.round(random.lognormal(1, 0.4, (size, 5)), 1).astype(np.float32)
    target = random.random(size) < expit(matrix[:, 0] - matrix[:, 2])
    for column in blank_columns:
        matrix[random.random(size) < 0.15, column] = np.nan
    return matrix, target.astype(float)


@pytest.mark.parametrize("learner", ALL, ids=lambda each: each.title)
def test_a_learner_learns_silently_and_its_graph_agrees_on_every_row(learner, tmp_path, monkeypatch, capfd):
    (folder := tmp_path / "current").mkdir()
    monkeypatch.chdir(folder)
    matrix, target = lab_results(1500, 0)
    matrix[:, 4] = np.nan
    fitted = pickle.loads(pickle.dumps(learner.using(rounds=30).fit(matrix, target)))
    unseen, outcomes = lab_results(10_000, 1, blank_columns=range(5))
    graph = Graph(fitted.graph().SerializeToString())
    for size in (1, 7, len(unseen)):
        assert graph.run("score", unseen[:size])[:, 0] == pytest.approx(fitted.score(unseen[:size]), abs=2e-4)
    assert roc_auc_score(outcomes, fitted.score(unseen)) > 0.7
    assert not list(folder.iterdir())
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("learner", TREES, ids=lambda each: each.title)
def test_contributions_add_up_to_the_score_less_a_constant(learner):
    matrix, target = lab_results(600, 0)
    fitted = learner.using(rounds=20, **({"rate_drop": 0.5} if learner is learners.DART else {})).fit(
        matrix, target
    )
    assert np.ptp(fitted.score(matrix) - fitted.contributions(matrix).sum(axis=1)) < 1e-4


def test_saved_neighbours_are_centres_and_never_patients():
    matrix, target = lab_results(900, 0, blank_columns=())
    fitted = learners.NEIGHBOURS.fit(matrix, target)
    patients, centres = fitted.preparation.apply(matrix), fitted.fitted.centres
    assert 1 < len(centres) <= len(matrix) / learners.FEWEST_SUMMARISED
    assert np.abs(patients[:, None] - centres).max(axis=2).min() > 0.01


def test_scaling_puts_a_blank_between_no_and_yes_and_straightens_a_skewed_result():
    random = np.random.default_rng(0)
    matrix = np.column_stack([random.random(2000) < 0.2, random.lognormal(2, 1, 2000)])
    no, blank, yes = scaling(matrix).apply(np.array([[0, 0], [np.nan, np.nan], [1, np.exp(3)]]))
    assert no[0] < blank[0] == 0 < yes[0]
    assert (no[1], blank[1], yes[1]) == pytest.approx((-5, 0, 1), abs=0.1)


def test_clamping_holds_a_wild_value_to_the_usual_range_and_keeps_a_blank():
    clamped = clamping(np.arange(101.0)[:, None]).apply(np.array([[-50], [40], [np.nan], [500]]))
    np.testing.assert_array_equal(clamped[:, 0], [1, 40, np.nan, 99])


def test_tuning_finds_a_minimum_and_reports_every_trial():
    shares = []
    run = Run(progress=lambda share, doing: shares.append(share))
    space = {"rate": Range(0.001, 1.0, log=True), "depth": Range(1, 8)}
    best = tune(lambda tried: np.log10(tried["rate"] / 0.03) ** 2 + abs(tried["depth"] - 3), space, 40, run)
    assert best["depth"] == 3
    assert 0.01 < best["rate"] < 0.1
    assert shares == [number / 40 for number in range(40)]
