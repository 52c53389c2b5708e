from datetime import date
from pathlib import Path

import pytest

from engine.sheets.importing import import_file
from engine.sheets.mapping import load_mapping
from engine.variables.days import day_of
from tests.paths import SHEETS

MAPPING = Path(__file__).with_name("mapping-1.toml")
SHEET = SHEETS / "ambiguous.csv"


def test_a_mapping_of_the_first_format_still_settles_its_sheet():
    cohort = import_file(SHEET, MAPPING).cohort
    assert load_mapping(MAPPING).diabetes_removed
    assert day_of(cohort.values("birth_date")[0]) == date(1970, 4, 3)
    assert day_of(cohort.values("visit_date")[0]) == date(2026, 6, 5)
    assert cohort.values("sex").tolist() == [1, 0, 1]
    assert cohort.values("weight")[0] == pytest.approx(49.9, abs=0.01)
    assert cohort.values("fasting_glucose").tolist() == [5.9, 5.1, 6.4]
    assert not cohort.known("bmi").any()
