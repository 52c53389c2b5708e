import zipfile

import msgspec
import numpy as np
import onnx
import pytest

from engine.clinic import Clinic
from engine.errors import GlycastError
from engine.models import library
from engine.models.active import bundled
from engine.models.links import Question
from engine.models.manifest import FORMAT
from engine.models.saved import SCORE_GRAPH, SavedModel

CLINIC = Clinic(population="china")


@pytest.fixture
def model(recalibrated):
    return recalibrated.model


def answering():
    return library.active_models(CLINIC)[Question.FUTURE].saved.version


def test_adding_a_model_changes_no_answer_until_it_is_activated(model):
    library.add(model)
    assert answering() == bundled("future").version
    library.activate(Question.FUTURE, model.version)
    assert answering() == model.version
    assert library.choices()[Question.FUTURE].previous == library.DEFAULT


def test_a_model_in_use_cannot_be_deleted_and_a_deleted_one_is_no_way_back(model):
    library.add(model)
    library.activate(Question.FUTURE, model.version)
    with pytest.raises(GlycastError, match="in use"):
        library.delete(model.version)
    library.activate(Question.FUTURE, library.DEFAULT)
    library.delete(model.version)
    assert (library.local_models(), library.choices()[Question.FUTURE].previous) == ({}, None)


@pytest.mark.parametrize(
    ("question", "changes", "cause"),
    [
        (Question.GLUCOSE, {}, "another question"),
        (Question.FUTURE, {"prediabetes_only": True}, "prediabetes"),
    ],
)
def test_a_model_is_never_activated_for_patients_that_it_is_not_for(model, question, changes, cause):
    library.add(model.with_manifest(**changes))
    with pytest.raises(GlycastError, match=cause):
        library.activate(question, model.version)


def test_a_damaged_model_in_use_is_reported_and_not_quietly_replaced(model, home):
    library.add(model)
    library.activate(Question.FUTURE, model.version)
    next(home.glob("models/*.glycast")).write_bytes(b"damaged")
    with pytest.raises(GlycastError, match="Models screen"):
        answering()


def test_importing_writes_one_file_in_the_models_folder_whatever_the_file_says(model, home, tmp_path):
    path = tmp_path / "theirs.glycast"
    model.with_manifest(name="../../elsewhere").write_file(path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("../stray.txt", "stray")
    library.import_model(path)
    assert [each for each in home.rglob("*") if each.is_file()] == [
        home / "models" / f"{model.version}.glycast"
    ]
    assert not [*home.parent.glob("stray.txt"), *home.parent.glob("elsewhere*")]


def with_weights_in_another_file(model, folder):
    graph = onnx.load_from_string(model.files[SCORE_GRAPH])
    onnx.save(
        graph,
        folder / "graph.onnx",
        save_as_external_data=True,
        location="weights.bin",
        convert_attribute=True,
    )
    assert (folder / "weights.bin").stat().st_size
    return SavedModel.sealed(
        model.manifest, {**model.files, SCORE_GRAPH: (folder / "graph.onnx").read_bytes()}
    )


def with_pickled_arrays(model, folder):
    np.savez(folder / "arrays.npz", centres=np.array([{}], dtype=object))
    return SavedModel.sealed(
        model.manifest, {**model.files, "arrays.npz": (folder / "arrays.npz").read_bytes()}
    )


def with_no_whole_year(model, folder):
    (calibration,) = model.manifest.calibrations.values()
    short = msgspec.structs.replace(
        calibration.link, years=tuple(year / 10 for year in calibration.link.years)
    )
    return model.with_manifest(calibrations={"own": msgspec.structs.replace(calibration, link=short)})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda model, folder: model.to_bytes()[:-200], "damaged"),
        (lambda model, folder: b"patient_id,age\n", "not a Glycast model"),
        (lambda model, folder: model.with_manifest(format=FORMAT + 1).to_bytes(), "newer Glycast"),
        (
            lambda model, folder: SavedModel(model.manifest, {**model.files, SCORE_GRAPH: b""}).to_bytes(),
            "checksums",
        ),
        (lambda model, folder: model.with_manifest(question=Question.GLUCOSE).to_bytes(), "usable answers"),
        (
            lambda model, folder: model.with_manifest(inputs=("age", "unheard_of")).to_bytes(),
            "usable answers",
        ),
        (lambda model, folder: with_weights_in_another_file(model, folder).to_bytes(), "usable answers"),
        (lambda model, folder: with_pickled_arrays(model, folder).to_bytes(), "usable answers"),
        (lambda model, folder: with_no_whole_year(model, folder).to_bytes(), "usable answers"),
    ],
)
def test_a_file_that_is_no_sound_model_is_refused(model, home, tmp_path, monkeypatch, content, cause):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "theirs.glycast"
    path.write_bytes(content(model, tmp_path))
    with pytest.raises(GlycastError, match=cause):
        library.import_model(path)
    assert not list(home.iterdir())
