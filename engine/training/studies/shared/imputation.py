"""Multiple imputation for fitting, Rubin's rules for pooling, and filling blanks when predicting."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from engine.arrays import Floats
from engine.models.card import Measure
from engine.training.evaluation import measures
from engine.training.onnx.graphs import GraphBuilder
from engine.training.sample import Sample
from engine.training.studies.shared.learners.preparation import Preparation

_DONORS_A_SIDE = 2
_RIDGE = 1e-5
_FILLING_ROUNDS = 40
_FURTHEST = 4.0
"""In standard deviations: one extreme result should not drag the filled values with it."""


def impute(sample: Sample, names: Sequence[str], count: int, rounds: int, seed: int) -> list[Floats]:
    """Completed copies of the training matrix.

    The outcome helps to fill them, as a case flag and a cumulative hazard (White and Royston, 2009).
    Without it, a variable's effect would shrink by the share that is missing.
    """
    hazard = measures.negative_log_likelihood(
        measures.kaplan_meier(sample.is_case, sample.years, sample.years - 1e-9)
    )
    table = np.column_stack([sample.cohort.matrix(names), sample.target, hazard])
    random = np.random.default_rng(seed)
    return [
        chained_equations(table, rounds, random)[:, : len(names)].astype(np.float32) for _ in range(count)
    ]


def chained_equations(matrix: Floats, rounds: int, random: np.random.Generator) -> Floats:
    """One imputation by predictive mean matching (van Buuren, 2018), so every filled value is a real one."""
    blank, filled = np.isnan(matrix), np.array(matrix, dtype=np.float64)
    incomplete = np.flatnonzero(blank.any(axis=0))
    for column in incomplete:
        rows = blank[:, column]
        filled[rows, column] = random.choice(filled[~rows, column], rows.sum())
    centre, deviation = filled.mean(axis=0), deviations(filled)
    for column in np.tile(incomplete, rounds):
        rows, design = blank[:, column], (filled - centre) / deviation
        design[:, column] = 1
        filled[rows, column] = _matched(design[~rows], filled[~rows, column], design[rows], random)
    return filled


def _matched(seen: Floats, known: Floats, unseen: Floats, random: np.random.Generator) -> Floats:
    """For each unseen row, the value of a seen row with a like prediction, under a draw of the regression."""
    inverse = np.linalg.inv(seen.T @ seen + _RIDGE * len(seen) * np.eye(seen.shape[1]))
    weights = inverse @ (seen.T @ known)
    expected = seen @ weights
    noise = np.sqrt(((known - expected) ** 2).sum() / random.chisquare(max(1, len(seen) - len(weights))))
    wanted = unseen @ (weights + noise * np.linalg.cholesky(inverse) @ random.standard_normal(len(weights)))
    order = np.lexsort((random.random(len(seen)), expected))
    ranked = expected[order]
    # Every row tied with the nearest prediction may give its value, or a few would give them all.
    nearest = ranked[np.searchsorted((ranked[1:] + ranked[:-1]) / 2, wanted)]
    first = np.searchsorted(ranked, nearest, "left") - _DONORS_A_SIDE
    stop = np.searchsorted(ranked, nearest, "right") + _DONORS_A_SIDE
    donors = order[random.integers(first.clip(0), stop.clip(0, len(seen)))]
    return np.asarray(known[donors])


@dataclass(frozen=True)
class Pooled:
    value: float
    error: float
    degrees_of_freedom: float

    @property
    def p(self) -> float:
        return float(2 * stats.t.sf(abs(self.value) / self.error, self.degrees_of_freedom))

    def with_interval(self) -> Measure:
        reach = float(stats.t.ppf(0.975, self.degrees_of_freedom)) * self.error
        return Measure("pooled", self.value, self.value - reach, self.value + reach)

    def ratio(self) -> Measure:
        """For a value that is a logarithm."""
        logged = self.with_interval()
        with np.errstate(over="ignore"):
            return Measure("pooled", *np.exp(np.array([logged.value, logged.low, logged.high])).tolist())


def pool(values: Sequence[float] | Floats, errors: Sequence[float] | Floats) -> Pooled:
    """Rubin's rules (1987), for one estimate and its standard error from each imputation."""
    count = len(values)
    between = (1 + 1 / count) * float(np.var(values, ddof=1))
    total = float(np.mean(np.square(errors))) + between
    degrees_of_freedom = (count - 1) * (total / between) ** 2 if between > 1e-12 * total else np.inf
    return Pooled(float(np.mean(values)), total**0.5, degrees_of_freedom)


def filling(complete: Floats) -> Preparation:
    """Replace each blank by its linear prediction from whichever values are known. It needs no outcome."""
    rows = complete.astype(np.float64)
    width, centre, deviation = rows.shape[1], rows.mean(axis=0), deviations(rows)
    scaled = (rows - centre) / deviation
    precision = np.linalg.inv(scaled.T @ scaled / len(rows) + 0.01 * np.eye(width))
    # A graph cannot solve for each row's own blanks, but it can descend to the solution.
    descent = np.eye(width) - precision / np.linalg.eigvalsh(precision)[-1]

    graph = GraphBuilder(width)
    blank, step = graph.node("IsNaN", graph.inputs), graph.constant(descent)
    values = graph.linear(graph.filled(graph.inputs, centre), np.diag(1 / deviation), -centre / deviation)
    values = graph.node("Clip", values, graph.constant(-_FURTHEST), graph.constant(_FURTHEST))
    for _ in range(_FILLING_ROUNDS):
        values = graph.node("Where", blank, graph.node("MatMul", values, step), values)
    values = graph.linear(values, np.diag(deviation), centre)
    low, high = map(graph.constant, np.percentile(rows, [1, 99], axis=0))
    values = graph.node("Min", graph.node("Max", values, low), high)
    return Preparation(
        graph.finish({"prepared": graph.node("Where", blank, values, graph.inputs)}), np.arange(width)
    )


def deviations(matrix: Floats) -> Floats:
    """What to divide each column by to standardise it: 1 if it never varies."""
    return np.where(np.ptp(matrix, axis=0) > 0, matrix.std(axis=0), 1.0)
