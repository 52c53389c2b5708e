import signal

import pytest

from desktop import cli
from desktop.commands import assess as assess_command
from desktop.commands.training_arguments import QUESTIONS
from engine.models.links import Question
from engine.sheets.write import results

ONE = "age,sex,bmi\n54,female,31\n"


@pytest.mark.parametrize("command", ["assess", "report", "train", "validate"])
def test_every_command_explains_the_shared_options(command, capsys):
    assert cli.main([command, "--help"]) == 0
    shown = capsys.readouterr().out
    assert all(option in shown for option in ("--population", "--mapping", "--model"))


def test_the_questions_on_offer_are_the_engines():
    assert tuple(Question) == QUESTIONS


def test_with_no_command_the_window_opens(monkeypatch, sheets):
    opened = []
    monkeypatch.setattr(cli, "_open_window", lambda *given: opened.append(given) or 0)
    assert [cli.main(words) for words in ([], ["--demo"], [str(sheets / "clean.csv")])] == [0, 0, 0]
    assert opened == [(None, False), (None, True), (sheets / "clean.csv", False)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("asses", "neither a file nor one of the commands"),
        ("asses a.csv -o b.csv", "invalid choice"),
        ("assess a.csv", "-o"),
        ("assess a.csv -o b.csv --population mars", "china"),
        ("--demo assess a.csv -o b.csv", "takes no command"),
        ("validate a.csv --question future --outcome x --onset", "--years"),
        ("train a.csv --question later --outcome x -o m", "undiagnosed"),
    ],
)
def test_a_mistyped_line_exits_2_and_names_the_mistake(line, cause, capsys):
    assert cli.main(line.split()) == 2
    assert cause in capsys.readouterr().err.splitlines()[-1]


def test_an_unexpected_error_quotes_no_patient_data(assess, monkeypatch):
    monkeypatch.setattr(assess_command, "results_table", lambda *_, **__: int("Ana Ruiz"))
    run = assess(ONE)
    assert run.code == 2
    assert "ValueError" in run.told
    assert "Ana" not in run.told


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_command_leaves_no_half_file(assess, monkeypatch, tmp_path, stop):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(results, "_results", lambda _part: signal.raise_signal(stop))
    try:
        assert assess(ONE).code == 130
    finally:
        signal.signal(signal.SIGINT, before)
    assert [each.name for each in tmp_path.iterdir()] == ["in.csv"]
