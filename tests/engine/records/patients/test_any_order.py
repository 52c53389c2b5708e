"""Neither the order of rows, files and repeated imports, nor the clock, changes what the records say."""

import random
from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta

import pytest

from engine.assessment.assessment import assess
from engine.records.records import Records
from engine.sheets.write.results import results_table
from engine.timeline.sheet import View, judged
from engine.variables.derived import with_derived
from tests.engine.records.made_up import ADA, ADMINISTRATOR, TODAY, entries, sheet, standings

CHOICES = {
    "hba1c": (5.2, 5.9, 6.2, 6.8, ("48", "mmol/mol"), "5..2"),
    "fasting_glucose": (5.0, 5.8, 7.4, "<3"),
    "random_glucose": (6, 12, 22),
    "weight": (60, 82, 95, 820),
    "height": (160, 161),
    "bmi": (24, 31),
    "hemoglobin": (95, 140),
    "known_diabetes": ("no", "no", "no", "no", "yes", "ask GP"),
    "glucose_lowering_medication": ("no", "no", "no", "yes"),
    "symptoms": ("no", "yes"),
    "smoking": ("never", "former", "current"),
    "phone": ("555-0101", "555-0102"),
}


def made_up_rows(chance):
    """Registers, visits and bare results: dated, undated, dated ahead, and often on the same day."""
    days = [str(TODAY - timedelta(days=ago)) for ago in (-200, 0, 3, 20, 200, 364, 366, 900, 2000)]
    rows = []
    for number in range(60):
        patient_id = f"P{number:03}"
        who = {
            "name": f"Made-up{number}",
            "birth_date": f"{1940 + number}-03-02",
            "sex": ("female", "male")[number % 2],
        }
        for row in range(chance.randint(1, 7)):
            values = {name: chance.choice(each) for name, each in CHOICES.items() if chance.random() < 0.2}
            when = {
                chance.choice(("visit_date", "visit_date", "test_date")): chance.choice([*days, None, None])
            }
            rows.append(
                entries(
                    patient_id=patient_id,
                    **(who if not row or chance.random() < 0.4 else {}),
                    **when,
                    **values,
                )
            )
    return rows


def as_exported(known, assessor):
    order = known.cohort.text("patient_id").argsort()
    table = results_table(assess(known.cohort, assessor.clinic, assessor.models, TODAY, known.history), order)
    (part,) = table.parts
    columns = zip(table.headings, part, strict=True)
    cells = {
        heading.title: ["" if each != each else each for each in values.tolist()]
        for heading, values in columns
    }
    return {title: each for title, each in cells.items() if any(cell != "" for cell in each)}


@pytest.mark.parametrize("seed", (0, 2, 19))
def test_the_records_say_what_one_sheet_of_all_the_rows_says(tmp_path, assessor, seed):
    chance = random.Random(seed)
    rows = made_up_rows(chance)
    expected = as_exported(judged(with_derived(sheet(*rows), TODAY), View.BY_PATIENT, ADA, TODAY), assessor)
    assert len(set(expected["status"])) >= 4
    for attempt in range(3):
        chance.shuffle(rows)
        count = chance.randint(1, 5)
        files = [rows[start::count] for start in range(count)]
        files += [*chance.choices(files, k=2), chance.sample(rows, 30)]
        with closing(Records.create(tmp_path / str(attempt), ADMINISTRATOR)[0]) as records:
            for file in chance.sample(files, len(files)):
                clock = chance.choice([TODAY, date(1990, 1, 1), date(2026, 5, 1), date(2041, 1, 1)])
                records.imports.store(
                    with_derived(sheet(*file), clock), replace(assessor, today=clock), unasked=True
                )
            found = as_exported(standings(records), assessor)
            assert found.keys() == expected.keys()
            for title in reversed(expected):
                assert found[title] == expected[title], title
            assert (records.waiting.count(), len(records.visits())) == (
                0,
                len({tuple(sorted(each.items(), key=str)) for each in rows}),
            )
