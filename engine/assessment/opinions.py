"""Second opinions: the studies' models on the same patient, flagged where they disagree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from engine.assessment.answers import cohort_for, figure_words, within_words
from engine.assessment.evidence.adjusted import adjusted, forecast_of
from engine.assessment.patient import Answer, Future, PatientAssessment
from engine.assessment.rules.criteria import has_prediabetes
from engine.assessment.rules.guideline_files import reference_guideline
from engine.models import library
from engine.models.active import ActiveModels, bundled, second_opinions
from engine.models.links import Question
from engine.models.manifest import OWN_POPULATION
from engine.models.model import Model
from engine.populations import POPULATIONS
from engine.text.messages import Listing, Message, message
from engine.variables.catalogue import REQUIRED
from engine.variables.cohort import Cohort
from engine.variables.wording import label_of

_TIMES_APART, _CHANCE_APART = 1.5, 0.03
"""Two chances disagree when they are both this many times, and this far, apart."""
_GLUCOSE_APART = 0.5
_NOTABLE = 1 / 3
"""The share of those distances by which a figure may rest on what a second opinion cannot know."""
_CALCULATOR_YEARS = (1, 3, 5)
_MOST_NAMED = 2


@dataclass(frozen=True)
class Opinion:
    model: Model
    figure: float | None
    """None where the model is not for this patient, or cannot be compared fairly."""
    words: Message | None
    verdict: Message
    disagrees: bool
    calculator: tuple[Message, ...] = ()
    """From a model of prediabetes: the risk at 1, 3 and 5 years, the percentile and the category."""


def opinions_on(patient: PatientAssessment, answer: Answer, models: ActiveModels) -> tuple[Opinion, ...]:
    others = (
        *_other_models(answer.question, models.population),
        *_calculators(answer.question, models.population),
    )
    return tuple(
        opinion_of(each, patient, answer, models[answer.question])
        for each in others
        if each.saved.version != answer.model.version
    )


def opinion_of(model: Model, patient: PatientAssessment, answer: Answer, current: Model) -> Opinion:
    """Like is compared with like: the model is left out if the answer rests on more than it can know."""
    cohort, question = cohort_for(patient, model), answer.question
    if model.manifest.prediabetes_only and not (
        patient.prediabetes or has_prediabetes(cohort, reference_guideline())[0]
    ):
        return Opinion(model, None, None, Message("opinion.prediabetes_only"), disagrees=False)
    ours, years = answer.figure, 0
    if isinstance(answer, Future):
        # Neither curve is read past its end, so the two are compared where both reach.
        years = min(answer.horizon, int(model.curve_link.horizon), int(current.curve_link.horizon))
        ours = float(np.interp(years, answer.curve.years, answer.curve.risk))

    def figure_of(each: Model, without: Sequence[str] = ()) -> float:
        shown = cohort_for(patient, each).without(*without)
        return float(
            (forecast_of(each).curve(shown, [years])[0] if years else adjusted(each).figure(shown))[0]
        )

    unread = [
        name
        for name in adjusted(current).inputs
        if name in patient.values and name not in (*adjusted(model).inputs, *REQUIRED)
    ]
    figure, alike = figure_of(model), figure_of(current, unread)
    # A figure that is all but the same can mislead nobody, whatever it rests on.
    differs = _are_apart(question, figure, ours, _NOTABLE)
    if differs and _are_apart(question, alike, ours, _NOTABLE):
        moves = {name: abs(figure_of(current, [name]) - ours) for name in unread}
        named = [
            name
            for name in sorted(moves, key=lambda name: -moves[name])
            if 3 * moves[name] >= max(moves.values())
        ]
        labels = Listing(tuple(label_of(adjusted(current).variables[name]) for name in named[:_MOST_NAMED]))
        # With nothing unread, the answer was given by a model that is no longer in use.
        why = (
            message("opinion_left_out.unread", inputs=labels)
            if named
            else Message("opinion_left_out.other_model")
        )
        return Opinion(model, None, None, why, disagrees=False)
    if differs and current.manifest.local and not model.manifest.local:
        bundled_level = figure_of(_default(question, model.chosen_population), unread)
        if _are_apart(question, bundled_level, ours, _NOTABLE):
            return Opinion(model, None, None, Message("opinion_left_out.level"), disagrees=False)
        alike = bundled_level

    words = figure_words(question, figure)
    if isinstance(answer, Future) and years < answer.horizon:
        words = message("opinion.figure", figure=words, within=within_words(years))
    disagrees = _are_apart(question, figure, ours) and _are_apart(question, figure, alike)
    verdict = "agrees" if not disagrees else "higher" if figure > ours else "lower"
    calculator = tuple(_calculator(model, cohort)) if model.manifest.prediabetes_only else ()
    return Opinion(model, figure, words, Message(f"opinion.{verdict}"), disagrees, calculator)


def _are_apart(question: Question, first: float, second: float, share: float = 1) -> bool:
    low, high = sorted((first, second))
    if question is Question.GLUCOSE:
        return high - low >= share * _GLUCOSE_APART
    return high - low >= share * _CHANCE_APART and high >= low * _TIMES_APART**share


def _calculator(model: Model, cohort: Cohort) -> Iterator[Message]:
    """The progression study's. Its high-risk group is the upper half of the people with prediabetes."""
    forecast = forecast_of(model)
    years = [year for year in _CALCULATOR_YEARS if year < forecast.horizon] + [forecast.horizon]
    risks = (
        message(
            "opinion.figure", figure=figure_words(Question.FUTURE, float(risk)), within=within_words(year)
        )
        for year, risk in zip(years, forecast.curve(cohort, years)[0], strict=True)
    )
    yield message("calculator.risks", risks=Listing(tuple(risks)))
    # A population's published level carries no percentiles of people with prediabetes. Its cohort's do.
    percentile = forecast_of(_as_studied(model)).percentile(cohort)
    if percentile is not None:
        category = "upper" if percentile[0] >= 50 else "lower"
        yield message(f"calculator.{category}", percentile=int(percentile[0]))


@lru_cache(maxsize=8)
def _as_studied(model: Model) -> Model:
    stored = model.manifest.calibrations
    studied = {OWN_POPULATION: stored.get(OWN_POPULATION) or stored[model.setting.calibration]}
    return Model(model.saved.with_manifest(calibrations=studied), model.chosen_population)


def _calculators(question: Question, population: str | None) -> Iterator[Model]:
    """A clinic's own models of prediabetes, which cannot answer for everyone and so are never in use."""
    if question is Question.FUTURE:
        yield from (Model(each, population) for each in library.prediabetes_models())


@cache
def _default(question: Question, population: str | None) -> Model:
    return Model(bundled(question), population)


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
