from desktop import cli
from desktop.self_test.run import CHECKS
from engine.files import home


def test_a_sound_installation_passes_and_the_clinic_s_folder_is_never_used(capsys):
    own = home()
    (own / "models").mkdir(parents=True)
    (own / "models" / "active.json").write_text("damaged")
    before = sorted(own.rglob("*"))
    assert cli.main(["self-test", "models", "assess", "window", "report"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[:2] for line in lines[1:-1]] == [
        ["ok", name] for name in ("models", "assess", "window", "report")
    ]
    assert home() == own and sorted(own.rglob("*")) == before


def test_a_failed_check_is_named_and_the_others_still_run(monkeypatch, capsys):
    monkeypatch.setitem(CHECKS, "models", lambda folder: (folder / "missing").read_text())
    assert cli.main(["self-test", "models", "assess"]) == 2
    printed = capsys.readouterr()
    assert "FAILED models" in printed.out and "ok     assess" in printed.out
    assert "These checks failed: models" in printed.err


def test_a_failure_that_the_window_would_show_in_a_dialog_fails_its_check(monkeypatch, capsys):
    def broken(*_):
        raise ValueError

    monkeypatch.setattr("engine.sheets.importing.import_file", broken)
    assert cli.main(["self-test", "window"]) == 2
    assert "Something went wrong" in capsys.readouterr().out


def test_an_unknown_check_is_refused_with_the_names_of_the_real_ones(capsys):
    assert cli.main(["self-test", "everything"]) == 2
    assert "recalibrate" in capsys.readouterr().err
