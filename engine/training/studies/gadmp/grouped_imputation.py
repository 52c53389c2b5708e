"""GADMP's two preparations, both built on groups of like patients that DBSCAN finds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import entropy
from sklearn.cluster import DBSCAN
from sklearn.metrics import pairwise_distances

from engine.arrays import Floats, Integers
from engine.models.graph import Graph
from engine.training.onnx.graphs import GraphBuilder
from engine.training.studies.shared.learners.learners import FEWEST_SUMMARISED, Learner
from engine.training.studies.shared.learners.preparation import Preparation, scaling

_CLUSTERED_ROWS = 2000
_CORE_NEIGHBOURS = 5
_RADIUS_QUANTILES = (0.1, 0.25, 0.5, 0.75)
_RARELY_MISSING = 0.05


@dataclass(frozen=True)
class Groups:
    """Summaries that place a new patient: in the nearest group that reaches them, or else among the rest."""

    centres: Floats
    reaches: Floats
    """The squared distance from each centre within which nearly all its members lie."""

    @classmethod
    def found(cls, points: Floats, seed: int) -> "Groups":
        """The study gives no radius. This takes the one that divides people most evenly."""
        points = np.random.default_rng(seed).permutation(points)[:_CLUSTERED_ROWS].astype(float)
        distances = pairwise_distances(points)
        nearest = np.partition(distances, _CORE_NEIGHBOURS, axis=1)[:, _CORE_NEIGHBOURS]

        def large_clusters(radius: float) -> list[Floats]:
            labels = DBSCAN(radius + 1e-6, min_samples=_CORE_NEIGHBOURS, metric="precomputed").fit_predict(
                distances
            )
            large = np.flatnonzero(np.bincount(labels[labels >= 0]) >= FEWEST_SUMMARISED)
            return [points[labels == label] for label in large]

        def evenness(clusters: list[Floats]) -> float:
            sizes = [len(members) for members in clusters]
            return float(entropy([*sizes, len(points) - sum(sizes)]))

        clusters = max(map(large_clusters, np.quantile(nearest, _RADIUS_QUANTILES)), key=evenness) or [points]
        spreads = [((members - members.mean(axis=0)) ** 2).sum(axis=1) for members in clusters]
        return cls(
            np.array([members.mean(axis=0) for members in clusters]),
            np.array([spread.mean() + 2 * spread.std() + 1e-3 for spread in spreads]),
        )

    def place(self, graph: GraphBuilder, points: str) -> str:
        """Each row's group number, where the last number is for the rest."""
        width = self.centres.shape[1]
        lengths = graph.linear(graph.node("Mul", points, points), np.ones(width))
        distances = graph.node(
            "Add", lengths, graph.linear(points, -2 * self.centres.T, (self.centres**2).sum(axis=1))
        )
        far = 2 * self.reaches.max()
        reached = graph.node("LessOrEqual", distances, graph.constant(self.reaches))
        among_groups = graph.node("Where", reached, distances, graph.constant(2 * far))
        rest = graph.linear(lengths, [0.0], far)
        return graph.node("ArgMin", graph.node("Concat", among_groups, rest, axis=1), axis=1, keepdims=0)

    def numbers(self, points: Floats) -> Integers:
        graph = GraphBuilder(points.shape[1])
        number = graph.node("Cast", self.place(graph, graph.inputs), to=1)
        return (
            Graph(graph.finish({"number": number}).SerializeToString())
            .run("number", points)[:, 0]
            .astype(int)
        )

    def means(self, numbers: Integers, values: Floats) -> Floats:
        """Of scaled `values`, one row a group. Where too few are known it is 0, the mean of everyone."""
        members = numbers == np.arange(len(self.centres) + 1)[:, None]
        counts = members.astype(float) @ ~np.isnan(values)
        return np.where(
            counts >= FEWEST_SUMMARISED, members @ np.nan_to_num(values) / np.maximum(counts, 1), 0
        )


def stepwise_imputation(matrix: Floats, panels: Sequence[str], learner: Learner, seed: int) -> Preparation:
    """Scale the columns, group people by those that are rarely missing, then fill the others one by one.

    Each is predicted from the rest, from those already filled and from its group's means.
    """
    scaled, blank = scaling(matrix), np.isnan(matrix)
    gaps = blank.mean(axis=0)
    basics = gaps <= max(_RARELY_MISSING, gaps.min())
    values = scaled.apply(matrix)
    groups = Groups.found(values[:, basics], seed)
    numbers = groups.numbers(values[:, basics])
    values[blank & ~basics] = np.nan
    means = groups.means(numbers, values)

    graph = GraphBuilder(len(panels))
    (filled,) = graph.embed(scaled.model, graph.inputs)
    group = groups.place(graph, graph.columns(filled, np.flatnonzero(basics)))
    group_means = graph.node("Gather", graph.constant(means), group)
    to_fill = graph.node("And", graph.node("IsNaN", graph.inputs), graph.constant(~basics, bool))
    current = graph.node("Where", to_fill, graph.constant(np.nan), filled)

    random, positions = np.random.default_rng(seed), np.arange(len(panels))
    for column in np.flatnonzero(~basics).tolist():
        known = ~blank[:, column]
        features = np.column_stack([values, means[numbers, column]]).astype(np.float32)
        features[:, column] = np.nan
        # A panel is mostly skipped whole, so the model must also learn to do without the rest of its own.
        later = np.flatnonzero((np.array(panels) == panels[column]) & (positions > column) & ~basics)
        examples = features[known]
        examples[np.ix_(random.random(len(examples)) < 0.5, later)] = np.nan
        estimate = own_mean = graph.columns(group_means, [column])
        if known.sum() >= FEWEST_SUMMARISED:
            fitted = learner.fit(examples, values[known, column], seed)
            values[~known, column] = fitted.score(features[~known])
            (estimate,) = graph.embed(fitted.graph(), graph.node("Concat", current, own_mean, axis=1))
        else:
            values[~known, column] = 0
        this_blank = graph.node("And", to_fill, graph.constant(positions == column, bool))
        current = graph.node("Where", this_blank, estimate, current)
    return Preparation(graph.finish({"prepared": current}), positions)


def with_group_means(filled: Floats, columns: Integers, seed: int) -> Preparation:
    """Group people by every column, and add their group's mean of each of `columns`."""
    groups = Groups.found(filled, seed)
    means = groups.means(groups.numbers(filled), filled[:, columns])
    graph = GraphBuilder(filled.shape[1])
    added = graph.node("Gather", graph.constant(means), groups.place(graph, graph.inputs))
    prepared = graph.finish({"prepared": graph.node("Concat", graph.inputs, added, axis=1)})
    return Preparation(prepared, np.concatenate([np.arange(filled.shape[1]), columns]))
