"""The sheets of `tests/spreadsheets/field` and `clinical`, each judged as `expected.csv` says."""

import csv
import re
from datetime import date

import pytest

from desktop.cli import main
from engine.sheets.mapping import ColumnMapping, save_mapping
from tests.paths import SHEETS


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


FIELD, CLINICAL = SHEETS / "field", SHEETS / "clinical"
EXPECTED = rows_of(FIELD / "expected.csv")
NAMES = list(dict.fromkeys(row["file"] for row in EXPECTED))
ANSWERS = {
    "age_in_days.csv": {"age": "age (days)"},
    "age_in_five_year_codes.csv": {"연령대코드(5세단위)": "age (bands of 5 from 0)"},
    "header_misspelt_hba1c.csv": {"HB1AC": "hba1c"},
    "value_smoking_code_one.csv": {"흡연상태": "smoking (1 = never)"},
}
"""For the sheets that raise a question. No other may."""


class Today(date):
    @classmethod
    def today(cls):
        return date(2027, 1, 2)


def is_right(cell, right):
    if limits := re.fullmatch(r"([\d.]+)\.\.([\d.]+)", right):
        return bool(cell) and float(limits[1]) <= float(cell) <= float(limits[2])
    return bool(re.fullmatch(right, cell, re.IGNORECASE | re.DOTALL))


def wrong_cells(results, expected):
    patients = {row.get("patient_id"): row for row in results} | {
        f"#{n}": row for n, row in enumerate(results, 1)
    }
    for row in expected:
        cell, (right, _, other) = (
            patients[row["patient"]].get(row["column"], ""),
            row["right"].partition(" x "),
        )
        if other:
            cell = str(float(cell) / float(patients[other][row["column"]]))
        if not is_right(cell, right):
            yield row["patient"], row["column"], cell


@pytest.fixture
def command_for(tmp_path, monkeypatch):
    monkeypatch.setattr("desktop.commands.inputs.date", Today)
    return lambda path: [
        "assess",
        str(path),
        "--population",
        "us",
        "--per-patient",
        "-o",
        str(tmp_path / "out.csv"),
    ]


def test_the_hard_patients_get_their_results(command_for, tmp_path):
    assert main(command_for(CLINICAL / "patients.csv")) == 0
    assert list(wrong_cells(rows_of(tmp_path / "out.csv"), rows_of(CLINICAL / "expected.csv"))) == []


@pytest.mark.parametrize("name", NAMES)
def test_a_field_sheet_gives_its_result_on_the_command_line(name, command_for, tmp_path, capsys):
    command = command_for(FIELD / name)
    expected = [row for row in EXPECTED if row["file"] == name]
    if name in ANSWERS:
        assert main(command) == 2
        assert all(row["may_ask"] == "yes" for row in expected)
        told = capsys.readouterr().err
        assert all(f'"{old}" = "{new}"' in told for old, new in ANSWERS[name].items())
        save_mapping(ColumnMapping(ANSWERS[name]), tmp_path / "answers.toml")
        command += ["--mapping", str(tmp_path / "answers.toml")]
    assert main(command) == 0, capsys.readouterr().err
    assert list(wrong_cells(rows_of(tmp_path / "out.csv"), expected)) == []


@pytest.mark.parametrize("name", NAMES)
def test_a_field_sheet_gives_its_statuses_in_the_dialog(name, qtbot, opened, workspace):
    dialog = opened(FIELD / name)
    for place, doubt in enumerate(dialog.review.imported.open_doubts):
        dialog.questions.boxes[place].activated.emit(
            [each.renames for each in doubt.choices].index(ANSWERS[name])
        )
        qtbot.waitUntil(lambda: not dialog.jobs.busy)
    assert dialog.ready
    statuses = [row["right"] for row in EXPECTED if row["file"] == name and row["column"] == "status"]
    for right in set(statuses):
        counted = sum(count for status, count in dialog.review.counts.items() if is_right(status, right))
        assert counted >= statuses.count(right)
