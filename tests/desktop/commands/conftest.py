import csv
from dataclasses import dataclass
from pathlib import Path

import pytest

from desktop.cli import main
from tests.paths import SHEETS


@dataclass
class Run:
    code: int
    told: str
    output: Path

    @property
    def rows(self):
        assert self.code == 0, self.told
        with self.output.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def sheets():
    return SHEETS


@pytest.fixture
def assess(tmp_path, capsys):
    """Runs `glycast assess` on a file, or on CSV text."""

    def run(sheet, *options, output="out.csv", population="china"):
        if isinstance(sheet, str):
            (tmp_path / "in.csv").write_text(sheet, encoding="utf-8")
            sheet = tmp_path / "in.csv"
        chosen = ["--population", population] if population else []
        code = main(["assess", str(sheet), "-o", str(tmp_path / output), *chosen, *map(str, options)])
        printed = capsys.readouterr()
        assert printed.out == ""
        assert "Traceback" not in printed.err
        return Run(code, printed.err, tmp_path / output)

    return run
