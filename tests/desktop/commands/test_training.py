import csv

import numpy as np
import pytest
from pypdf import PdfReader

from build.made_up_clinics import MadeUpClinic, sheet_columns, write_columns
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
    assert (
        glycast("train", sheet, *FUTURE, "--predictor", "Marker", "--sampling", "everyone", "-o", model) == 0
    )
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
    assert glycast("validate", MadeUpClinic(shift=1.0).write_sheet(tmp_path / "few.csv", 70), *FUTURE) == 0
    said = capsys.readouterr()
    assert "too few patients" in said.out and "At least 20 cases" in said.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (FUTURE, "At least 20 cases"),
        (FUTURE[:-2], "--population"),
        ([*FUTURE, "--outcome", "outcom"], 'Did you mean "outcome"'),
        ([*FUTURE, "--recipe", "magic"], "default, progression, reliability"),
        ([*FUTURE, "--recipe", "gadmp"], "answers only: glucose"),
        ([*FUTURE, "--sampling", "case-control"], "--prevalence"),
        ([*FUTURE, "--sampling", "case-control", "--prevalence", "2"], "0.02 or 2%"),
        ([*FUTURE, "--onset", "--last-check"], "not allowed with"),
        ([*FUTURE, "--no-outcomes"], "takes no --outcome"),
        (["--question", "future"], "required: --outcome"),
        ([*FUTURE, "--dossier", "card.csv"], "does not end in .pdf"),
    ],
)
def test_train_refuses_with_the_cause_and_writes_nothing(tmp_path, capsys, options, cause):
    sheet = MadeUpClinic().write_sheet(tmp_path / "few.csv", 80)
    assert glycast("train", sheet, *options, "-o", tmp_path / "ours.glycast") == 2
    assert cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [sheet]


def test_a_recipe_whose_package_is_absent_says_how_to_get_it(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("engine.training.recipes.find_spec", lambda name: None)
    options = ["--question", "glucose", "--outcome", "outcome", "--recipe", "gadmp"]
    assert glycast("train", tmp_path / "any.csv", *options, "-o", tmp_path / "ours.glycast") == 2
    assert "pip install" in capsys.readouterr().err


def text_of(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


@pytest.mark.parametrize("rows", [1, 12, 60, 1500])
def test_a_validation_report_is_written_at_any_size(qapp, tmp_path, rows):
    sheet = MadeUpClinic().write_sheet(tmp_path / "history.csv", rows)
    assert glycast("validate", sheet, *FUTURE, "-o", tmp_path / "report.pdf") == 0
    text = text_of(tmp_path / "report.pdf")
    assert all(
        words in text for words in ("history.csv", "Sampling:", "Deaths:", "Who was counted", "Signature")
    )
    assert ("too few patients" in text) == (rows < 1500)


def test_training_writes_a_dossier_its_tables_and_its_held_out_predictions(qapp, tmp_path, capsys):
    observed = MadeUpClinic(shift=0.8).patients(1500)[0]
    days = np.datetime64("2015-01-01") + np.arange(1500)
    columns = {"outcome": observed.target, "years": observed.years, "visit_date": days.astype(str)}
    columns |= {"site": ["North", "South", "=East"] * 500, "insurer": ["A", "B"] * 750}
    sheet = write_columns(tmp_path / "history.csv", sheet_columns(observed.cohort) | columns)
    files = {"-o": "m.glycast", "--dossier": "d.pdf", "--tables": "t.csv", "--predictions": "p.csv"}
    options = [word for option, name in files.items() for word in (option, tmp_path / name)]
    assert glycast("train", sheet, *FUTURE, "--subgroup", "insurer", *options) == 0

    assert "Not recognised" not in capsys.readouterr().err
    text, tables = text_of(tmp_path / "d.pdf"), (tmp_path / "t.csv").read_text(encoding="utf-8-sig")
    titles = ["Baseline by outcome", "By site", "By period", "By insurer", "At another time or site"]
    assert all(
        title in text and title in tables for title in (*titles, "Who changes band", "Net benefit of both")
    )
    assert all(
        words in text
        for words in ("2015-01 to 2019-02", "Effect of fasting glucose", "Comparator", "Signature")
    )
    assert ",=East" not in tables
    with (tmp_path / "p.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["outcome"]) for row in rows] == [
        observed.target[int(row["source_row"]) - 2] for row in rows
    ]
    assert sum(float(row["new_risk_3y"]) for row in rows) > 1.3 * sum(
        float(row["current_risk_3y"]) for row in rows
    )
