import csv

import pytest

from build.made_up_clinics import MadeUpClinic
from desktop.cli import main
from engine.models.links import Question

FUTURE = ["--question", "future", "--outcome", "outcome", "--years", "years", "--population", "china"]


def glycast(*words):
    return main([str(word) for word in words])


def assessed(sheet, column, *options):
    output = sheet.with_name("results.csv")
    assert glycast("assess", sheet, "-o", output, *options) == 0
    with output.open(encoding="utf-8-sig") as file:
        return [float(row[column] or 0) for row in csv.DictReader(file)]


def test_a_trained_model_answers_with_the_clinics_own_column_and_needs_no_population(tmp_path, capsys):
    clinic = MadeUpClinic(shift=1.0, marker=2.0)
    sheet, model = clinic.write_sheet(tmp_path / "history.csv", 2500), tmp_path / "ours.glycast"
    assert glycast("train", sheet, *FUTURE, "--predictor", "Marker", "-o", model) == 0
    assert "Verdict: better" in capsys.readouterr().out

    new = clinic.write_sheet(tmp_path / "new.csv", 100, seed=1)
    ranked = [
        risk
        for _, risk in sorted(
            zip(clinic.patients(100, 1)[1], assessed(new, "risk_3y", "--model", model), strict=True)
        )
    ]
    assert sum(ranked[-25:]) > 2 * sum(ranked[:25])


def test_the_verdict_keep_still_writes_a_model_with_the_current_answers(tmp_path, capsys):
    sheet = MadeUpClinic(Question.GLUCOSE).write_sheet(tmp_path / "history.csv", 200)
    model = tmp_path / "ours.glycast"
    assert glycast("train", sheet, "--question", "glucose", "--outcome", "outcome", "-o", model) == 0
    assert "Verdict: keep" in capsys.readouterr().out
    before = assessed(sheet, "glucose_high", "--population", "china")
    assert (
        all(before) and assessed(sheet, "glucose_high", "--population", "china", "--model", model) == before
    )


def test_validate_says_how_the_model_does_and_writes_nothing(tmp_path, home, capsys):
    sheet = MadeUpClinic(shift=1.0).write_sheet(tmp_path / "history.csv", 1500)
    assert glycast("validate", sheet, *FUTURE) == 0
    said = capsys.readouterr().out
    assert all(words in said for words in ("risks are too low", "Observed/expected", "AUC", "By sex"))
    assert [*tmp_path.iterdir(), *home.iterdir()] == [sheet]


def test_validate_gives_no_verdict_on_too_few_cases(tmp_path, capsys):
    assert glycast("validate", MadeUpClinic(shift=1.0).write_sheet(tmp_path / "few.csv", 300), *FUTURE) == 0
    said = capsys.readouterr()
    assert "too few patients" in said.out and "At least 100 cases" in said.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (FUTURE, "At least 100 cases"),
        (FUTURE[:-2], "--population"),
        ([*FUTURE, "--outcome", "outcom"], 'Did you mean "outcome"'),
        ([*FUTURE, "--recipe", "magic"], "default, progression, reliability"),
        ([*FUTURE, "--recipe", "gadmp"], "answers only: glucose"),
    ],
)
def test_train_refuses_with_the_cause_and_writes_nothing(tmp_path, capsys, options, cause):
    sheet = MadeUpClinic().write_sheet(tmp_path / "few.csv", 200)
    assert glycast("train", sheet, *options, "-o", tmp_path / "ours.glycast") == 2
    assert cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [sheet]


def test_a_recipe_whose_package_is_absent_says_how_to_get_it(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("engine.training.recipes.find_spec", lambda name: None)
    options = ["--question", "glucose", "--outcome", "outcome", "--recipe", "gadmp"]
    assert glycast("train", tmp_path / "any.csv", *options, "-o", tmp_path / "ours.glycast") == 2
    assert "pip install" in capsys.readouterr().err
