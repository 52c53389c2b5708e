import pytest

from build.made_up import made_up_sample
from engine.models.card import Findings
from engine.models.links import Question
from engine.training.default.drafting import draft_model
from engine.training.onnx.export import export
from engine.training.run import Run


@pytest.fixture(scope="session")
def people():
    return made_up_sample(Question.UNDIAGNOSED, 4000, seed=3)


@pytest.fixture(scope="session")
def saved(people):
    return export(draft_model(people, Run(), 40, "None.", Findings()), people, "default", Run())
