"""The checks of the retrain wizard, on made-up outcomes whose right verdict is known."""

import multiprocessing
import time
from pathlib import Path

import numpy as np

from desktop.self_test.patients import CLINIC, MODELS, demo, expect
from engine.assessment.codes import Status
from engine.models.links import Question
from engine.models.model import Model
from engine.models.saved import read_model
from engine.progress import unwatched
from engine.text.languages import say
from engine.text.messages import verbatim
from engine.training.local.child import train_in_child
from engine.training.local.outcome import Observed
from engine.training.local.sample import LocalSample, local_sample_of
from engine.training.local.verdict import Rung, Trained, Verdict
from engine.training.recipes import Recipe
from engine.training.run import Run
from engine.variables.cohort import Cohort

_PATIENTS = 2500
_INPUTS = (
    *("age", "sex", "bmi", "family_history", "hypertension", "active", "general_health"),
    *("systolic_bp", "fasting_glucose", "hdl", "triglycerides", "alt"),
)
_SMALL_EFFORT = 0.01
_CANCEL_SECONDS = 2


class _Cancel(Exception):
    pass


def recalibrate(_folder: Path) -> str:
    trained = _trained(_local_sample(Question.FUTURE))
    rung = trained.model.manifest.recipe
    expect(rung in (Rung.LEVEL, Rung.BASELINE, Rung.SLOPE), f"a doubled risk led to “{rung}”")
    return "a doubled risk was recalibrated, in a child process"


def refit(_folder: Path) -> str:
    trained = _trained(_local_sample(Question.FUTURE, alt_effect=1.5))
    rung = trained.model.manifest.recipe
    expect(rung == Rung.EXTEND, f"a new cause led to “{rung}”")
    return "a cause that the model does not know led to an extension"


def cancel(_folder: Path) -> str:
    asked: list[float] = []

    def once_under_way(share: float | None = None, _doing: object = None, /) -> None:
        if share is not None:
            asked.append(time.perf_counter())
            raise _Cancel

    try:
        train_in_child(_local_sample(Question.FUTURE), MODELS[Question.FUTURE], None, once_under_way)
    except _Cancel:
        seconds = time.perf_counter() - asked[0]
    else:
        seconds = np.inf
    expect(seconds < _CANCEL_SECONDS and not multiprocessing.active_children(), "training went on")
    return f"training stopped in {seconds:.2f} s"


def follow_recipe(recipe: Recipe, _folder: Path) -> str:
    """In this process, where a missing library can be named."""
    sample = _local_sample(recipe.questions[0]).sample
    saved = recipe.train(sample, Run(effort=_SMALL_EFFORT))
    figures = Model(read_model(saved.to_bytes()), CLINIC.population).figure(sample.cohort)
    expect(np.corrcoef(figures, sample.target)[0, 1] > 0.1, "the model learned nothing")
    return f"{say(recipe.title)}: trained small, saved and run"


def _trained(local: LocalSample) -> Trained:
    trained = train_in_child(local, MODELS[Question.FUTURE], None, unwatched)
    expect(trained.verdict is Verdict.BETTER, say(trained.headline))
    return trained


def _local_sample(question: Question, alt_effect: float = 0.0) -> LocalSample:
    """The demo's patients, at twice the model's hazard. `alt_effect` makes a high ALT a strong cause."""
    random = np.random.default_rng(0)
    assessed = demo().cohort.take(demo().statuses == Status.ASSESSED.code)
    # Each input is drawn by itself, so that the demo's 300 patients give thousands of different ones.
    cohort = Cohort.of(
        **{name: random.choice(assessed.values(name)[assessed.known(name)], _PATIENTS) for name in _INPUTS}
    )
    model, years = MODELS[question], None
    if question is Question.GLUCOSE:
        target = model.figure(cohort) + random.normal(0, 0.2, _PATIENTS)
    else:
        chance = model.figure(cohort)
        if question is Question.FUTURE:
            years = random.integers(2, 6, _PATIENTS).astype(float)
            chance = model.curve(cohort, np.arange(1, 6))[np.arange(_PATIENTS), years.astype(int) - 1]
        high_alt = cohort.values("alt") > np.median(cohort.values("alt"))
        hazard_ratio = 2 * np.exp(alt_effect * np.where(high_alt, 1, -1))
        target = (random.random(_PATIENTS) > (1 - chance) ** hazard_ratio).astype(float)
    observed = Observed(
        question=question, cohort=cohort, target=target, described=verbatim("Made up."), years=years
    )
    return local_sample_of(observed, model, CLINIC, demo().today)
