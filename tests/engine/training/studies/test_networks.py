import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from engine.models.graph import Graph
from engine.training.studies.shared.learners.networks import FT_TRANSFORMER, TABNET

pytest.importorskip("torch")


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    matrix = random.normal(50, 10, (1200, 6)).astype(np.float32)
    amount = 5 + (matrix[:, 0] - 50) / 10 + random.normal(0, 0.3, len(matrix))
    matrix[random.random(matrix.shape) < 0.1] = np.nan
    return matrix, amount


@pytest.mark.parametrize("learner", [TABNET, FT_TRANSFORMER.using(blocks=2)], ids=lambda each: each.title)
def test_an_exported_network_matches_torch_at_any_batch_size(learner, rows):
    matrix, amount = rows
    fitted = learner.using(rounds=60).fit(matrix, (amount > 5).astype(float))
    graph, network = Graph(fitted.graph().SerializeToString()), fitted.fitted
    assert roc_auc_score(amount > 5, fitted.score(matrix)) > 0.85
    assert ("attention" in graph.outputs) == (learner is TABNET)
    for size in (1, 2, 7, 129, len(matrix)):
        for output in graph.outputs:
            in_torch = network.output(output, fitted.preparation.apply(matrix[:size]))
            np.testing.assert_allclose(graph.run(output, matrix[:size]), in_torch, atol=2e-4)


def test_columns_under_one_mask_get_equal_attention_and_an_amount_keeps_its_unit(rows):
    matrix, amount = rows
    fitted = TABNET.using(rounds=80, huber_delta=0.5, masks=[0, 1, 1, 1, 4, 5]).fit(matrix, amount)
    attention = Graph(fitted.graph().SerializeToString()).run("attention", matrix)
    np.testing.assert_allclose(attention.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(attention[:, 1], attention[:, 3], atol=1e-6)
    assert attention.mean(axis=0).argmax() == 0
    assert np.abs(fitted.score(matrix) - amount).mean() < 0.5


def test_the_same_seed_gives_the_same_network(rows):
    matrix, amount = rows
    first, again = (TABNET.using(rounds=10, huber_delta=0.5).fit(matrix, amount, seed=3) for _ in range(2))
    np.testing.assert_array_equal(first.score(matrix), again.score(matrix))
