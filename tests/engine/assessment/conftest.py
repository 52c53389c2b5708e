"""Made-up models whose answers can be worked out by hand, so that these tests outlive any retraining."""

from datetime import date
from io import BytesIO

import numpy as np
import pytest

from engine.assessment.assessment import assess
from engine.clinic import Clinic
from engine.models.active import ActiveModels
from engine.models.card import InputProfile, ModelCard
from engine.models.links import AmountLink, CurveLink, ProbabilityLink, Question
from engine.models.manifest import OWN_POPULATION, Calibration, Manifest
from engine.models.saved import ARRAYS, SCORE_GRAPH, SavedModel
from engine.variables.entries import cohort_of
from engine.variables.visit import Entry

TODAY = date(2027, 1, 2)
BASICS = {"age": (50, 0.03), "sex": (0.5, 0.08), "bmi": (25, 0.1)}
FUTURE = BASICS | {"fasting_glucose": (5.2, 1.8), "waist": (88, 0.025), "systolic_bp": (125, 0.005)}


def linear_model(question, terms, intercept, *, horizon=5, extra=(), exact=True, attention=False, **manifest):
    """The score is `intercept` plus slope * (value - centre) for each of `terms`; a blank adds 0.02."""
    from engine.models.additive import Additive, ScorePart, TreeTables
    from engine.training.onnx.graphs import GraphBuilder

    centres, slopes = np.array(list(terms.values()), dtype=float).T
    graph = GraphBuilder(len(terms))
    filled = graph.filled(graph.inputs, centres + 0.02 / slopes)
    outputs = {"score": graph.linear(filled, slopes, intercept - centres @ slopes)}
    if attention:
        outputs["attention"] = graph.linear(filled, np.zeros((len(terms),) * 2), np.abs(slopes))
    knots, none = np.tile([-1e4, 1e4], (len(terms), 1)), np.zeros(0, dtype=int)
    heights = (knots - centres[:, None]) * slopes[:, None]
    trees = TreeTables(*np.zeros((4, 0, 1), dtype=int), np.zeros((0, 2, 1)))
    part = ScorePart(
        none,
        none,
        np.array(intercept),
        np.arange(len(terms)),
        knots,
        heights,
        np.full(len(terms), 0.02),
        trees,
    )
    arrays = BytesIO()
    np.savez(arrays, **(Additive((part,)).to_arrays() if exact else {"centres": centres[None].astype("f4")}))

    calibrations = {OWN_POPULATION: Calibration(link=ProbabilityLink())}
    if question is Question.GLUCOSE:
        calibrations = {OWN_POPULATION: Calibration(link=AmountLink((0, 20), (0.7, 0.7), (1.1, 1.1)))}
    elif question is Question.FUTURE:
        # A steady hazard, of exp(score) over five years.
        years = (0.5, float(horizon))
        table = tuple(tuple(score + np.log(year / 5).item() for year in years) for score in (-9.0, 3.0))
        link = CurveLink((-9.0, 3.0), years, table)
        levels = {OWN_POPULATION: 0.0} if manifest.get("local") else {"china": 0.0, "japan": -0.7, "us": -0.9}
        calibrations = {name: Calibration(link=link, intercepts=(shift,)) for name, shift in levels.items()}
    said = dict.fromkeys(
        ("purpose", "population", "data", "outcome", "method", "missing_data", "validation"), "Made up."
    )
    card = ModelCard(
        **said, profile={name: InputProfile(centre, 1, 0) for name, (centre, _) in terms.items()}
    )
    described = Manifest(
        name="Made-up model",
        question=question,
        recipe="test",
        inputs=tuple(terms),
        extra_variables=extra,
        calibrations=calibrations,
        card=card,
        **manifest,
    )
    return SavedModel.sealed(
        described, {SCORE_GRAPH: graph.finish(outputs).SerializeToString(), ARRAYS: arrays.getvalue()}
    )


@pytest.fixture(scope="session")
def future_model():
    """Makes a `future` model, with more terms or other options."""
    return lambda terms={}, intercept=-3.5, **options: linear_model(
        Question.FUTURE, FUTURE | terms, intercept, **options
    )


@pytest.fixture(scope="session")
def made_up_models(future_model):
    saved = [
        future_model(),
        linear_model(Question.UNDIAGNOSED, BASICS | {"hdl": (1.4, -0.5)}, -3.5),
        linear_model(Question.GLUCOSE, BASICS | {"alt": (25, 0.01)}, 5.4),
        linear_model(Question.QUESTIONNAIRE, BASICS | {"general_health": (1.5, 0.5)}, -2.2),
    ]
    return ActiveModels("china").replaced_by(saved)


@pytest.fixture(scope="session")
def assessed(made_up_models):
    """Assesses a cohort on `TODAY`. Other keywords are the clinic's settings."""

    def run(cohort, model=None, history=None, population="china", **settings):
        models = made_up_models
        if model or population != "china":
            models = ActiveModels(population, models.replacements).replaced_by([model] if model else [])
        return assess(cohort, Clinic(population=population, **settings), models, TODAY, history)

    return run


@pytest.fixture(scope="session")
def typed():
    """A woman of 50 with a BMI of 24, but for the entries given. A pair is a value and its unit."""

    def cohort(extra=(), **entries):
        entries = {"age": 50, "sex": "female", "bmi": 24} | entries
        pairs = {name: each if isinstance(each, tuple) else (each, "") for name, each in entries.items()}
        visit = {name: Entry(str(text), unit) for name, (text, unit) in pairs.items() if text is not None}
        return cohort_of([visit], extra)

    return cohort


@pytest.fixture(scope="session")
def patient(assessed, typed):
    return lambda **entries: assessed(typed(**entries)).patient(0)
