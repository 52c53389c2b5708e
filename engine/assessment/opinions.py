"""Second opinions: the studies' models on the same patient, flagged where they disagree."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from engine.assessment.answers import cohort_for, figure_words, within_words
from engine.assessment.evidence.adjusted import adjusted, forecast_of
from engine.assessment.patient import Answer, Future, PatientAssessment
from engine.assessment.rules.criteria import has_prediabetes
from engine.assessment.rules.guideline_files import reference_guideline
from engine.models.active import ActiveModels, bundled, second_opinions
from engine.models.links import Question
from engine.models.manifest import OWN_POPULATION
from engine.models.model import Model
from engine.populations import POPULATIONS
from engine.text.messages import Message, message

_TIMES_APART, _CHANCE_APART = 1.5, 0.03
"""Two chances disagree when they are both this many times, and this far, apart."""
_GLUCOSE_APART = 0.5


@dataclass(frozen=True)
class Opinion:
    model: Model
    figure: float | None
    """None where the model is not for this patient."""
    words: Message | None
    verdict: Message
    disagrees: bool


def opinions_on(patient: PatientAssessment, answer: Answer, models: ActiveModels) -> tuple[Opinion, ...]:
    others = _other_models(answer.question, models.population)
    return tuple(
        opinion_of(each, patient, answer) for each in others if each.saved.version != answer.model.version
    )


def opinion_of(model: Model, patient: PatientAssessment, answer: Answer) -> Opinion:
    cohort = cohort_for(patient, model)
    if model.manifest.prediabetes_only and not (
        patient.prediabetes or has_prediabetes(cohort, reference_guideline())[0]
    ):
        return Opinion(model, None, None, Message("opinion.prediabetes_only"), disagrees=False)
    if isinstance(answer, Future):
        # Neither curve is read past its end, so the two are compared where both reach.
        years = min(answer.horizon, int(model.curve_link.horizon))
        figure = float(forecast_of(model).curve(cohort, [years])[0, 0])
        ours = float(np.interp(years, answer.curve.years, answer.curve.risk))
        words = figure_words(answer.question, figure)
        if years < answer.horizon:
            words = message("opinion.figure", figure=words, within=within_words(years))
    else:
        figure, ours = float(adjusted(model).figure(cohort)[0]), answer.figure
        words = figure_words(answer.question, figure)
    low, high = sorted((figure, ours))
    if answer.question is Question.GLUCOSE:
        disagrees = high - low >= _GLUCOSE_APART
    else:
        disagrees = high - low >= _CHANCE_APART and high >= low * _TIMES_APART
    verdict = "agrees" if not disagrees else "higher" if figure > ours else "lower"
    return Opinion(model, figure, words, Message(f"opinion.{verdict}"), disagrees)


@cache
def _other_models(question: Question, population: str | None) -> tuple[Model, ...]:
    """The bundled default is one of them, for a clinic that has replaced it with its own."""
    saved = (bundled(question), *second_opinions(question))
    return tuple(
        Model(each, population)
        for each in saved
        if {OWN_POPULATION, population and POPULATIONS[population].calibration}
        & each.manifest.calibrations.keys()
    )
