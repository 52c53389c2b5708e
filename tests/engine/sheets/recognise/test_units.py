import pytest

from engine.text.languages import say


def column(header, *cells):
    return "\n".join([f"age;{header}", *(f"50;{cell}" for cell in cells)])


@pytest.mark.parametrize(
    ("header", "cells", "name", "expected"),
    [
        ("FPG", [4.4], "fasting_glucose", [4.4]),
        ("FPG", [108], "fasting_glucose", [5.99]),
        ("FPG", [0.9, 0.95, 1.08, 1.2, 0.88], "fasting_glucose", [5, 5.27, 5.99, 6.66, 4.88]),
        ("FPG", [5.1, 5.9, 108], "fasting_glucose", [5.1, 5.9, "IMPOSSIBLE"]),
        ("HbA1c", [41], "hba1c", [5.9]),
        ("HbA1c", [0.059, "6.1% H", 0.055], "hba1c", [5.9, 6.1, 5.5]),
        ("TG", [1.2, 2.4, 0.9, 45], "triglycerides", [1.2, 2.4, 0.9, "OTHER_UNIT"]),
        ("Height", [1.63], "height", [163]),
        ("Hct", [0.44], "hematocrit", [44]),
        ("Hct (%)", [0.44], "hematocrit", [44]),
        ("BUN", [14], "urea", [5]),
        ("BUN (mg/dL)", ["14", "14 mg/dL"], "urea", [5, 5]),
        ("Urea (mg/dL)", [30], "urea", [5]),
        ("Créatinine (mg/L)", [10], "creatinine", [88.4]),
        ("Urée (g/L)", [0.3], "urea", [5]),
        ("fasting_glucose", [2.5], "fasting_glucose", [2.5]),
        ("ALT", [20, 999, 999, 999], "alt", [20, None, None, None]),
        ("ALT", [20, 999], "alt", [20, 999]),
        ("FPG (mg/dL)", [999, 999, 999], "fasting_glucose", [55.45] * 3),
        ("WBC", ["6,500", "7,200"], "wbc", [6.5, 7.2]),
        ("Platelets (G/L)", [250], "platelets", [250]),
        ("HDL (mmol/L)", [1.2, 0], "hdl", [1.2, "IMPOSSIBLE"]),
        ("HDL (mmol/L)", [1.2, 0, 0, 0], "hdl", [1.2, None, None, None]),
        ("fasting_glucose (mg/dL)", [7.9], "fasting_glucose", ["IMPOSSIBLE"]),
    ],
)
def test_a_column_is_read_in_the_one_unit_that_its_values_allow(read, said, header, cells, name, expected):
    imported = read(column(header, *cells))
    assert (imported.doubts, said(imported, name)) == ((), pytest.approx(expected, abs=0.011))


def test_an_inferred_unit_is_reported(read):
    assert 'Inferred from the values: "Chol" as mg/dL.' in map(say, read(column("Chol", 209)).notes)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Weight", [110, 121, 118]),
        ("FPG", [5.1, 5.9, 99, 108]),
        ("FPG (mmol/L)", [90, 99, 108, 95, 130]),
        ("Weight (kg)", [180, 229, 175, 190, 212]),
        ("HbA1c (mmol/L)", [41]),
        ("BUN", [8]),
    ],
)
def test_a_unit_in_real_doubt_is_asked_about_and_each_answer_settles_it(read, header, cells):
    imported = read(column(header, *cells))
    (doubt,) = imported.doubts
    assert list(imported.cohort.columns) == ["age"]
    assert all(read(column(header, *cells), choice.renames).doubts == () for choice in doubt.choices)


@pytest.mark.parametrize(("bmi", "kg"), [(38.1, 110), (17.3, 49.9)])
def test_a_bmi_beside_height_and_weight_settles_kilograms_or_pounds(read, said, bmi, kg):
    assert said(read(f"height,weight,bmi\n170,110,{bmi}"), "weight") == [kg]


@pytest.mark.parametrize(("waist", "kg"), [(118, 125), (70, 56.7)])
def test_a_waist_settles_kilograms_or_pounds(read, said, waist, kg):
    assert said(read(f"weight,height (cm),waist (cm)\n125,178,{waist}"), "weight") == [kg]


def test_a_bmi_settles_the_unit_of_a_waist(read, said):
    assert said(read("waist,bmi\n58,17"), "waist") == [58]
    assert said(read("waist,bmi\n58,54"), "waist") == [147.32]


def test_an_odd_build_raises_no_question_where_only_one_unit_is_usual(read):
    assert read("waist,bmi\n85,45").doubts == read("height,weight,waist\n170,60,120").doubts == ()


@pytest.mark.parametrize(
    ("weights", "kg"), [((98, 101, 96, 104, 99), 98), ((142, 146, 140, 148, 144), 64.41)]
)
def test_a_unit_that_gives_a_whole_clinic_an_unheard_of_bmi_is_ruled_out(read, said, weights, kg):
    sheet = "\n".join(["height (cm),weight", *(f"164,{weight}" for weight in weights)])
    assert said(read(sheet), "weight")[0] == kg


@pytest.mark.parametrize(
    ("sheet", "urea"),
    [
        ("urea,creatinine,FPG\n14,160,5.5", 14),
        ("urea,creatinine,FPG\n14,0.6,99", 2.33),
        ("BUN,creatinine\n8,0.8", 2.86),
        ("BUN,FPG,cholesterol\n6.4,5.5,5.0", 6.4),
        ("BUN,creatinine\n" + "14,75\n" * 5, 5),
        ("urea,creatinine\n" + "18,230\n" * 5, 18),
    ],
)
def test_a_test_is_read_in_the_company_of_the_others(read, said, sheet, urea):
    assert said(read(sheet), "urea")[0] == urea


def test_one_low_count_beside_other_percentages_is_a_percentage(read, said):
    assert said(read("basophils,neutrophils\n0.1,60"), "basophils") == [0.1]


def test_very_heavy_patients_are_not_taken_for_light_ones_in_pounds(read):
    assert read("height (cm),weight\n165,128\n172,141\n160,117\n181,155\n168,133").open_doubts


def test_a_weight_in_pounds_among_kilograms_needs_review(read, said):
    imported = read("height (cm),weight\n165,61\n172,80\n160,58\n170,185")
    assert said(imported, "weight") == [61, 80, 58, "OTHER_UNIT"]


def test_kilograms_or_pounds_matters_only_where_bmi_must_be_derived(read):
    assert [doubt.harmless for doubt in read("bmi,weight\n29,110").doubts] == [True]
    assert [doubt.harmless for doubt in read("height,weight\n160,110").doubts] == [False]


def test_a_doubt_about_a_test_that_no_model_uses_stops_nothing(read):
    assert read(column("BUN", 8), inputs=["age"]).open_doubts == ()
    assert read(column("BUN", 8), inputs=["urea"]).open_doubts


def test_french_lipids_in_grams_are_not_taken_for_millimoles(read):
    imported = read("Glycémie à jeun (g/L);HDL\n0,95;0,62\n1,05;0,71")
    assert [doubt.headers for doubt in imported.doubts] == [("HDL",)]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Lymphocytes", [1.9, 2.4]),
        ("Neutrophils (10^9/L)", [4.1]),
        ("RDW", [42.5]),
        ("PDW", [45, 52, 48, 61, 55]),
        ("fbs", [0, 1] * 5),
        ("Cholesterol", ["High", "Normal"] * 3),
        ("Exercise", [0, 30, 45, 60, 90, 120, 150, 180, 200, 240]),
    ],
)
def test_a_column_that_holds_something_else_is_left_out_and_named(read, header, cells):
    imported = read(column(header, *cells))
    assert list(imported.cohort.columns) == ["age"]
    assert any(f'"{header}" is left out' in note for note in map(say, imported.notes))


def test_a_converted_result_stays_on_its_side_of_a_threshold(read):
    glucose = read(column("fasting_glucose (mmol/L)", 6.99378, 6.99)).cohort.columns["fasting_glucose"]
    assert (glucose.typed.tolist(), glucose.units.tolist()) == ([126, 6.99], [1, 0])


def test_one_variable_in_two_units_that_agree_is_no_doubt(read):
    imported = read("FPG (mmol/L),FPG (mg/dL)\n6.9938112,126\n5.2,\n")
    assert imported.doubts == ()
    assert imported.cohort.columns["fasting_glucose"].typed.tolist() == [126, 5.2]


def test_two_columns_that_differ_are_a_question(read, said):
    sheet = "HbA1c,A1c\n5.6,6.1\n5.9,6.6"
    (doubt,) = read(sheet).open_doubts
    assert said(read(sheet, doubt.choices[1].renames), "hba1c") == [6.1, 6.6]
