"""The rules of docs/architecture.md that import-linter cannot check."""

import ast
from collections import Counter

from tests.paths import ROOT

SOURCES = [path for package in ("engine", "desktop", "build") for path in (ROOT / package).rglob("*.py")]


def test_no_folder_holds_more_than_18_modules():
    counts = Counter(path.parent for path in SOURCES)
    assert {folder: count for folder, count in counts.items() if count > 18} == {}


def test_a_class_name_has_one_meaning():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in SOURCES)
    names = Counter(
        each.name.lstrip("_") for tree in trees for each in tree.body if isinstance(each, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []
