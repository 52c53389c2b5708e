"""A local model that a released Glycast wrote must give the same answers in every later one."""

import json
from pathlib import Path

import pytest

from engine.clinic import Clinic
from engine.models import library
from engine.models.links import Question
from engine.models.manifest import FORMAT
from tests.formats.make_model import answers


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_model_of_each_format_is_imported_and_answers_as_it_did(number):
    path = Path(__file__).with_name(f"model-{number}.glycast")
    expected = json.loads(path.with_suffix(".json").read_text())
    # The library knows an active model by its version, so that must not change either.
    library.import_model(path)
    library.activate(Question.FUTURE, expected.pop("version"))
    found = answers(library.active_models(Clinic())[Question.FUTURE])
    assert found == {name: pytest.approx(each, abs=1e-5) for name, each in expected.items()}
