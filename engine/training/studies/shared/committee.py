"""Several fits of one learner, each blind to one fold, that answer together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from onnx import ModelProto

from engine.arrays import Flags, Floats, Integers
from engine.training.evaluation.baseline import variables_of
from engine.training.onnx.graphs import GraphBuilder
from engine.training.sample import Sample
from engine.training.studies.shared.imputation import filling
from engine.training.studies.shared.learners.preparation import FittedLearner, Preparation, Prepared
from engine.variables.cohort import Cohort

FOLDS = 5


@dataclass(frozen=True)
class Averaged:
    """The members' mean score.

    A filled-in answer is a fraction, which a tree would take for a plain no or yes. So each member rounds it
    at a different point: if it is 0.3, three in ten of them hear yes.
    """

    members: Sequence[FittedLearner]
    is_answer: Flags

    def scores(self, matrix: Floats) -> list[Floats]:
        return [
            member.score(np.where(self.is_answer, np.floor(matrix + nudge), matrix))
            for member, nudge in zip(self.members, self._nudges, strict=True)
        ]

    def score(self, matrix: Floats) -> Floats:
        return np.asarray(np.mean(self.scores(matrix), axis=0))

    def graph(self) -> ModelProto:
        graph, scores = GraphBuilder(len(self.is_answer)), []
        is_answer = graph.constant(self.is_answer, bool)
        for member, nudge in zip(self.members, self._nudges, strict=True):
            rounded = graph.node("Floor", graph.node("Add", graph.inputs, graph.constant(nudge)))
            scores += graph.embed(member.graph(), graph.node("Where", is_answer, rounded, graph.inputs))
        return graph.finish({"score": graph.node("Mean", *scores)})

    @property
    def _nudges(self) -> Floats:
        return ((np.arange(len(self.members)) + 0.5) / len(self.members)).astype(np.float32)


@dataclass(frozen=True)
class Committee:
    """Member `n` never saw fold `n % FOLDS`, so every training row has an honest score to calibrate on."""

    inputs: tuple[str, ...]
    filler: Preparation
    averaged: Averaged

    @classmethod
    def of(
        cls, members: Sequence[FittedLearner], sample: Sample, inputs: tuple[str, ...], complete: Floats
    ) -> Self:
        """`complete` holds training rows with no blanks, from which filling them is learned."""
        is_answer = np.array([variable.kind != "number" for variable in variables_of(sample, inputs)])
        return cls(inputs, filling(complete), Averaged(tuple(members), is_answer))

    @property
    def whole(self) -> FittedLearner:
        return Prepared(self.filler, self.averaged)

    def score(self, cohort: Cohort) -> Floats:
        return self.whole.score(cohort.matrix(self.inputs))

    def filled(self, sample: Sample) -> Floats:
        return self.filler.apply(sample.cohort.matrix(self.inputs))

    def out_of_fold(self, matrix: Floats, folds: Integers) -> Floats:
        """Each training row's mean score from the members that did not see it."""
        filled, scores = self.filler.apply(matrix), np.empty(len(matrix))
        for fold in np.unique(folds):
            blind = Averaged(self.averaged.members[fold::FOLDS], self.averaged.is_answer)
            scores[folds == fold] = blind.score(filled[folds == fold])
        return scores
