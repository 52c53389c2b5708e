import pytest

from engine.sheets.headers import meaning_of, vocabulary
from engine.variables.catalogue import CATALOGUE
from engine.variables.units import unit_named


@pytest.mark.parametrize("variable", CATALOGUE.values(), ids=CATALOGUE)
def test_a_variable_is_known_by_its_own_name_in_each_of_its_units(variable):
    assert meaning_of(variable.name).name == meaning_of(variable.header).name == variable.name
    for unit in filter(lambda unit: unit.symbol, variable.units):
        assert unit_named(variable, meaning_of(f"{variable.name} ({unit.symbol})").unit) == unit


def test_no_synonym_is_taken_for_something_else():
    listed = [*vocabulary().names.items(), *vocabulary().loose_names.items()]
    read_as = {(name, each): meaning_of(each) for name, synonyms in listed for each in synonyms}
    assert [pair for pair, meaning in read_as.items() if not meaning or meaning.name != pair[0]] == []


@pytest.mark.parametrize(
    ("header", "name", "unit"),
    [
        ("Fasting Blood Sugar (mg/dl)", "fasting_glucose", "mg/dL"),
        ("glucose_fasting_mmol_l", "fasting_glucose", "mmol/L"),
        ("Fasting glucose (mmol/L) [3.9-6.1]", "fasting_glucose", "mmol/L"),
        ("Fasting glucose [Mass/volume] in Serum or Plasma", "fasting_glucose", ""),
        ("Glucose 1558-6", "fasting_glucose", ""),
        ("空腹血糖（GLU）", "fasting_glucose", ""),
        ("식전혈당(공복혈당)", "fasting_glucose", ""),
        ("Glycémie à jeun (g/L)", "fasting_glucose", "g/L"),
        ("Glucosa en ayunas", "fasting_glucose", ""),
        ("Nüchternblutzucker", "fasting_glucose", ""),
        ("Serum glucose", "glucose", ""),
        ("Haemoglobin A1c level - IFCC standardised", "hba1c", "mmol/mol"),
        ("HbA1c(NGSP値)%", "hba1c", "%"),
        ("Last A1c Date", "hba1c_date", ""),
        ("Height in cm", "height", "cm"),
        ("Age in years", "age", ""),
        ("Last HbA1c Dt", "hba1c_date", ""),
        ("Waist, in", "waist", "in"),
        ("WeightKg", "weight", "kg"),
        ("ALT/SGPT", "alt", ""),
        ("γ-GT(γ-GTP)", "ggt", ""),
        ("WBC (x10³/µL)", "wbc", "10^9/L"),
        ("年龄 Age", "age", ""),
        ("FHx of T2DM", "family_history", ""),
        ("History of gestational diabetes", "gestational_diabetes", ""),
        ("Dx2", "diagnoses", ""),
        ("Q3. What is your age?", "age", ""),
        ("Have you ever been diagnosed with diabetes?", "known_diabetes", ""),
        ("是否服用降糖药", "glucose_lowering_medication", ""),
        ("中性粒细胞比率", "neutrophils", "%"),
        ("Active patient", "contact_status", ""),
    ],
)
def test_headers_as_clinics_write_them(header, name, unit):
    meaning = meaning_of(header)
    assert (meaning.name, meaning.unit) == (name, unit)


@pytest.mark.parametrize(
    "header",
    [
        "LDL/HDL ratio",
        "Cholesterol/HDL",
        "Chol:HDL",
        "Non-HDL cholesterol",
        "VLDL",
        "urine glucose",
        "Glucose (urine)",
        "尿糖",
        "family hypertension",
        "Family history of heart disease",
        "高血压家族史",
        "Diabetes (mother)",
        "DiabetesPedigreeFunction",
        "Diabetes duration",
        "Diabetes test",
        "Incident DM 0/1",
        "FPG_final",
        "Follow-up HbA1c",
        "Previous HbA1c",
        "HbA1c target",
        "HbA1c > 6.5",
        "Estimated average glucose",
        "OGTT 1h",
        "Insulin",
        "Pregnancies",
        "Past pregnancy",
        "Birth weight",
        "Sitting height",
        "Last pregnancy",
        "Mean glucose",
        "is_active",
        "Weight loss",
        "Waist/hip ratio",
        "Age at diagnosis",
        "BMI>25",
        "Direct bilirubin",
        "Creatinine clearance",
        "Albumin/creatinine ratio",
        "AST/ALT",
        "NEUT#",
        "Smoking (years)",
        "Past smoker",
        "Stroke volume",
        "Doctor name",
        "Next visit",
        "glucose_estimate",
    ],
)
def test_a_near_match_is_not_the_variable_that_it_resembles(header):
    assert meaning_of(header) is None


@pytest.mark.parametrize(
    "header", ["Sex, 1:Men, 2:Women", "Gender(1, male; 2, female)", "性别(1男2女)", "Sex (male=1, female=2)"]
)
def test_a_legend_in_the_header_settles_the_codes(read, said, header):
    assert said(read(f"age\t{header}\n50\t2\n60\t1"), "sex") == ["female", "male"]
