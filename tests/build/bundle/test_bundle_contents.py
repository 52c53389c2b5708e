"""What goes into the bundle. The bundle itself is tested by `python -m build.bundle.frozen_test`."""

import msgspec
import numpy
import pytest
from PySide6.QtGui import QImage

from build.bundle import Edition, contents
from build.bundle.__main__ import draw_icon
from build.bundle.notices import notices
from engine.text.languages import say
from engine.training.recipes import RECIPES


def test_every_recipe_is_bundled_though_it_is_loaded_by_name():
    assert {f"engine.training.{each.module}" for each in RECIPES.values()} <= set(contents.hidden_modules())


def test_the_standard_edition_leaves_out_what_is_merely_installed_beside_it():
    excluded = set(contents.excluded_modules(Edition()))
    assert {"pytest", "openpyxl", "matplotlib", "requests"} <= excluded
    assert excluded.isdisjoint({"engine", "desktop", "numba", "catboost", "google", "PySide6", "sqlcipher3"})


def test_only_the_neural_edition_holds_torch():
    if RECIPES["tabnet"].unavailable:
        pytest.skip(say(RECIPES["tabnet"].unavailable))
    assert "torch" in contents.excluded_modules(Edition())
    assert "torch" not in contents.excluded_modules(Edition(neural=True))


def test_the_models_the_font_and_the_manual_go_where_the_program_looks():
    folders = {folder.replace("\\", "/") for _, folder in contents.data()}
    assert {"trained_models/future", "resources/fonts", "resources/manual/images"} <= folders


def test_the_notices_hold_the_licence_of_each_bundled_library_and_of_no_other():
    text = notices([numpy.__file__, msgspec.__file__])
    assert f"numpy {numpy.__version__}" in text and "Redistribution and use" in text
    assert "Python Software Foundation" in text and "SIL Open Font License" in text
    assert "\npytest " not in text


def test_the_windows_icon_is_drawn_from_the_application_s(tmp_path):
    draw_icon(tmp_path / "glycast.ico")
    assert QImage(str(tmp_path / "glycast.ico")).pixelColor(30, 128).name() == "#1b5fc1"
