"""Nothing that might decide a status is dropped or guessed in silence, and one question settles a column."""

from datetime import date

import pytest

from engine.sheets.importing import interpret
from engine.sheets.mapping import ColumnMapping
from engine.sheets.read.table import read_table
from engine.text.languages import say


def with_column(header, *cells):
    return "\n".join([f"id\tage\tsex\t{header}", *(f"P{n}\t50\tF\t{cell}" for n, cell in enumerate(cells))])


@pytest.mark.parametrize(
    ("header", "cells", "name", "expected"),
    [
        *(
            (header, ["8.2"], "hba1c", 8.2)
            for header in (
                "HB1AC",
                "HbA1",
                "lab_hba1c_pct_v",
                "Glyc. Hb",
                "Hb glic. A1",
                "Previous HbA1c",
                "A1C POCT",
            )
        ),
        ("HbA1c screening", ["8.2", "Normal", "High"], "hba1c", 8.2),
        ("Zucker", ["ja", "nein"], "known_diabetes", "yes"),
        ("Langtidsverdi", ["66 mmol/mol"], "hba1c", 8.19),
        ("X17", ["8.2", "5.4", "5.6", "5.9", "6.1", "5.2"], "hba1c", 8.2),
        *(
            (header, ["9.4"], "fasting_glucose", 9.4)
            for header in ("Glucoze", "CBG", "Nuchtere glucose", "Açlık kan şekeri", "Глюкоза", "指尖血糖")
        ),
        *(
            (header, ["1", "0"], "known_diabetes", "yes")
            for header in (
                "Diabetis",
                "DIABET",
                "cm_dm_cx",
                "Diyabet",
                "糖尿病有无既往",
                "Daibetes",
                "T2D at entry",
            )
        ),
        ("Date of diagnosis", ["2019-03-14", ""], "known_diabetes", "yes"),
        ("Insulin", ["Yes", "No"], "glucose_lowering_medication", "yes"),
        ("Remarks", ["known diabetic", "came late"], "known_diabetes", "yes"),
        ("Remarks", ["takes metformin", "came late"], "glucose_lowering_medication", "yes"),
        ("KOD", ["E11.9", "I10"], "known_diabetes", "yes"),
    ],
)
def test_a_column_that_resembles_a_deciding_one_is_asked_about(read, said, header, cells, name, expected):
    sheet = with_column(header, *cells)
    (doubt,) = read(sheet).open_doubts
    assert cells[0] in say(doubt.question)
    answered = read(sheet, doubt.choices[0].renames)
    assert (answered.doubts, said(answered, name)[0]) == ((), expected)
    assert read(sheet, doubt.choices[-1].renames).doubts == ()


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Urine glucose", ["250"]),
        ("HbA1c target", ["7"]),
        ("Diabetes risk score", ["12"]),
        ("Mother's diabetes", ["yes"]),
        ("Insulin", ["12.5"]),
        ("Room", ["E11", "E12"]),
        ("Remarks", ["no diabetes", "mother has diabetes"]),
        ("Diabetic foot", ["no", ""]),
    ],
)
def test_a_column_that_can_decide_nothing_raises_no_question(read, header, cells):
    assert read(with_column(header, *cells)).doubts == ()


def test_the_years_with_diabetes_say_who_has_it(read, said):
    sheet = with_column("Diabetes duration", "12", "", "0")
    (doubt,) = read(sheet).doubts
    assert said(read(sheet, doubt.choices[1].renames), "known_diabetes") == ["yes", None, "no"]


def test_an_unlisted_loinc_code_keeps_a_column_of_its_own(read, said):
    sheet = "id,LOINC,Test,Result\nA,1558-6,Glucose,5.1\nA,47620-0,Glucose,30\nA,71875-9,HbA1c,8.2"
    imported = read(sheet)
    assert said(imported, "fasting_glucose") == [5.1]
    assert [doubt.headers for doubt in imported.doubts] == [("HbA1c 71875-9",)]
    assert any("Glucose 47620-0" in note for note in map(say, imported.notes))


@pytest.mark.parametrize(
    ("header", "cells", "choice", "name", "expected"),
    [
        ("Height", ["5.11", "5.4", "6", "5.1"], 0, "height", [180.34, 162.56, 182.88, "UNREADABLE"]),
        ("Height (ft)", ["5.5", "6"], 1, "height", [167.64, 182.88]),
        ("Weight", ["2608", "3440"], 0, "weight", [73.94, 97.52]),
        ("Age group", ["10", "15"], 1, "age", [47, 72]),
        ("Age", ["624", "731"], 0, "age", [52, 60]),
        ("DOB", ["60/03/14", "49/07/22"], 1, "birth_date", ["1971-03-14", "1960-07-22"]),
        ("DOB", ["710314", "600722"], 0, "birth_date", ["1971-03-14", "1960-07-22"]),
        ("Hypertension", ["1", "1", "1"], 1, "hypertension", ["no"] * 3),
    ],
)
def test_one_question_settles_how_a_column_is_written(read, said, header, cells, choice, name, expected):
    sheet = "\n".join([f"Sex,{header}", *(f"F,{cell}" for cell in cells)])
    (doubt,) = read(sheet).open_doubts
    assert said(read(sheet, doubt.choices[choice].renames), name) == expected


@pytest.mark.parametrize(
    ("header", "cells", "name", "expected"),
    [
        (
            "Age",
            ["45-49", "[60-70)", "80+", "15-19", "18-64"],
            "age",
            [47, 64, 82, "UNREADABLE", "UNREADABLE"],
        ),
        ("Age (days)", ["19010"], "age", [52]),
        ("Umur", ["52 th 3 bln 2 hr"], "age", [52]),
        ("Weight (oz)", ["2608"], "weight", [73.94]),
        ("体重(斤)", ["140"], "weight", [70]),
        ("HbA1c (JDS)", ["6.1", "6.0"], "hba1c", [6.5, 6.4]),
        ("DOB", ["060/03/14", "0490722"], "birth_date", ["1971-03-14", "1960-07-22"]),
        ("DOB", ["民國60年3月14日", "2514-03-14"], "birth_date", ["1971-03-14"] * 2),
        (
            "Date of death",
            ["9999-12-31", "1899-12-30 00:00:00", "2026-01-01"],
            "contact_status",
            [None, None, "dead"],
        ),
        ("Race (choice=Asian)", ["Checked", "Unchecked"], "ethnicity", ["asian", None]),
        ("Family history (choice=Diabetes)", ["1", "0"], "family_history", ["yes", "no"]),
        ("Medications (choice=Insulin)", ["Checked"], "glucose_lowering_medication", ["yes"]),
        ("Gula darah puasa", ["108"], "fasting_glucose", [5.99]),
    ],
)
def test_what_a_column_proves_needs_no_question(read, said, header, cells, name, expected):
    imported = read("\n".join([f"Sex\t{header}", *(f"F\t{cell}" for cell in cells)]))
    assert (imported.doubts, said(imported, name)) == ((), expected)


def test_codes_with_too_many_possible_legends_are_asked_one_by_one(read, said):
    sheet, renames = with_column("Race", "1", "2", "1"), {}
    for choice in (3, 1):
        (doubt,) = read(sheet, renames).doubts
        renames = doubt.choices[choice].renames
    assert said(read(sheet, renames), "ethnicity") == ["white", "black", "white"]


def test_two_digit_years_put_a_birth_in_the_past_and_a_visit_near_today(said):
    table = read_table("DOB,Visit date,bmi\n25/12/26,15/01/27,25", ColumnMapping())
    imported = interpret(table, ColumnMapping(), date(2026, 12, 20))
    assert (said(imported, "birth_date"), said(imported, "visit_date")) == (["1926-12-25"], ["2027-01-15"])


def test_a_faulty_cell_that_nothing_uses_blocks_nothing(read, said):
    imported = read("age,MCV,HDL (mmol/L)\n50,900,90\n60,88,1.2", unused={"mcv"})
    assert (said(imported, "mcv"), said(imported, "hdl")) == ([None, 88], ["IMPOSSIBLE", 1.2])


@pytest.mark.parametrize(
    "sheet",
    ["Ana Ruiz,Female,Diabetes,Smoker,54\nTom Baker,Male,Asthma,Never,58", "Ana Ruiz,Gout\nTom Baker,Asthma"],
)
def test_a_first_patient_whose_cells_are_like_headers_is_still_a_patient(read, sheet):
    table = read(sheet).table
    assert (len(table), table.has_header) == (2, False)


def test_a_long_note_above_or_among_the_patients_hides_none(read, said):
    note = "seen 1, 2 (a) no mother " * 1400
    assert said(read(f"{note}\nage\tsex\tProblems\n50\tF\t{note}; diabetes"), "known_diabetes") == ["yes"]
