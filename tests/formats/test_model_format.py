"""A local model that a released Glycast wrote must give the same answers in every later one."""

import json
import zipfile
from pathlib import Path

import pytest
from msgspec.structs import replace

from engine.clinic import Clinic
from engine.errors import GlycastError
from engine.models import library
from engine.models.card import NOT_BETTER, is_local_limit, key_of, term
from engine.models.links import Question
from engine.models.manifest import decode_manifest
from engine.models.saved import read_model
from engine.text.languages import say
from engine.text.messages import Message
from tests.formats.make_model import answers

FIRST = Path(__file__).with_name("model-1.glycast")


@pytest.mark.parametrize("path", sorted(FIRST.parent.glob("model-*.glycast")), ids=lambda path: path.stem)
def test_a_model_of_each_released_format_is_imported_and_answers_as_it_did(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    # The library knows an active model by its version, so that must not change either.
    library.import_model(path)
    library.activate(Question.FUTURE, expected.pop("version"))
    found = answers(library.active_models(Clinic())[Question.FUTURE])
    assert found == {name: pytest.approx(each, abs=1e-5) for name, each in expected.items()}


def first_manifest():
    with zipfile.ZipFile(FIRST) as archive:
        return json.loads(archive.read("manifest.json"))


def test_a_card_of_the_first_format_gains_keys_and_reads_as_it_was_written():
    written, model = first_manifest()["card"], read_model(FIRST)
    card, old = model.manifest.card, written["findings"]
    assert [say(term(each.key)) for each in card.findings.measures] == [m["name"] for m in old["measures"]]
    titles = [each.title for each in card.findings.tables + card.findings.figures]
    assert [say(title) for title in titles] == [each["title"] for each in old["tables"] + old["figures"]]
    assert all(isinstance(title, Message) for title in titles) and card.findings.figures_of("importance")
    assert [say(limit) for limit in card.limits] == written["limits"]
    assert read_model(model.to_bytes()).manifest == model.manifest


def test_the_first_formats_limits_keep_their_kinds():
    manifest = first_manifest()
    manifest["card"]["limits"] = written = [
        "Locally, it did no better than the model that was then in use.",
        "Locally, 45% of the patients studied were cases.",
        "From the original study: Adults only.",
        "Adults only.",
    ]
    limits = decode_manifest(json.dumps(manifest).encode(), 1).card.limits
    assert [say(limit) for limit in limits] == written
    assert (limits[0], key_of(limits[2])) == (NOT_BETTER, "inherited")
    assert [is_local_limit(limit) for limit in limits] == [True, True, False, False]


def test_a_card_with_a_phrase_that_this_version_lacks_is_refused_on_import(tmp_path):
    model = read_model(FIRST)
    card = replace(model.manifest.card, limits=(Message("local_limit.yet_to_come"),))
    model.with_manifest(card=card).write_file(tmp_path / "later.glycast")
    with pytest.raises(GlycastError, match="Update Glycast"):
        library.import_model(tmp_path / "later.glycast")
