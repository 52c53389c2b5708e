"""Whatever an export says of a patient either counts, or holds their figure back. All are made up."""

import json
from datetime import date

import pytest

from engine.sheets.importing import import_files, interpret_all
from engine.sheets.mapping import ColumnMapping
from engine.sheets.read.table import read_tables
from engine.text.languages import say
from engine.variables.faults import fault_words

TODAY = date(2027, 1, 2)
PEOPLE = "MRN,DOB,Sex,BMI\nP1,1990-03-15,F,31\nP2,1990-03-15,F,31"


def told(imported, patient=None):
    """The questions that are answered yes, and with a "?" the variables that need review."""
    cohort = imported.cohort
    rows = cohort.text("patient_id") == patient if patient else slice(None)
    columns = cohort.columns.items()
    yeses = (
        name for name, each in columns if each.variable.kind == "yes_no" and (each.values[rows] == 1).any()
    )
    return {*yeses, *(f"{name}?" for name, each in columns if each.faults[rows].any())}


@pytest.fixture
def export(tmp_path):
    def export(renames=None, **files):
        for name, text in {"patients": PEOPLE, **files}.items():
            (tmp_path / f"{name}.csv").write_text(text)
        mapping = ColumnMapping(renames or {})
        return interpret_all(read_tables([tmp_path], mapping), mapping, TODAY)

    return export


@pytest.mark.parametrize(
    "sheet",
    [
        "MRN,Problem,Status\nP1,Type 2 diabetes,Active\nP2,Asthma,Active",
        "Problem,Status\nType 2 diabetes,Active\nAsthma,Active",
        "Key,Problem,Kind\nP1,Type 2 diabetes,Active\nP2,Asthma,Active\nP3,Gout,Active",
    ],
)
def test_a_first_patient_whose_cells_are_also_headers_is_kept(read, said, sheet):
    assert said(read(sheet), "known_diabetes")[:2] == ["yes", "no"]


DIAGNOSES = {
    "known_diabetes": [
        "Type 2 diabetes - at risk of falls",
        "Type 2 diabetes mellitus - high risk foot",
        "Diabetes mellitus - screening up to date",
        "Type 2 diabetes: risk assessment done",
        "Type 2 diabetes risk of hypoglycaemia",
        "Screening for diabetic retinopathy",
        "At risk of diabetic foot ulcer",
        "Diabetes - borderline control",
        "A diabetic",
        "GDM 2010 now type 2",
        "Prediabetes -> T2",
        "T2 on diet",
        "NODAT",
        "ĐTĐ type 2",
    ],
    "known_diabetes?": [
        "Type 2",
        "SD tip 2",
        "Lives with wife and has diabetes",
        "Type 2 diabetes - high risk",
        "HbA1c in the diabetes range",
        "HbA1c 66",
    ],
    "pregnant": [
        "Pregnancy - first trimester",
        "Twin pregnancy",
        "Antenatal care",
        "28 weeks gestation",
        "Supervision of normal first pregnancy",
        "Positive pregnancy test",
        "Pregnant with previous caesarean",
    ],
    "pregnant?": ["?pregnant", "Vomiting of pregnancy"],
    "anemia": ["Anaemia ?cause"],
    "gestational_diabetes": ["GDM in 2nd pregnancy"],
    "stroke": ["A stroke"],
    "prediabetes_history": ["Prediabetes (resolved)", "Prediabetes range"],
    "": [
        "Type 2 diabetes risk assessment",
        "Diabetes screening negative",
        "Diabetes - at risk",
        "Type 2 diabetes: no",
        "Type 2 respiratory failure",
        "HSV type 2",
        "Born at 28 weeks gestation",
        "Twin pregnancy 2009",
        "First trimester miscarriage",
        "Diabetes type 2 screening",
        "Gestational diabetes screening",
        "Previous ectopic pregnancy",
        "Pregnancy test negative",
    ],
}


@pytest.mark.parametrize(("text", "expected"), [(t, name) for name, all_ in DIAGNOSES.items() for t in all_])
def test_a_diagnosis_is_read_with_the_words_around_it(read, text, expected):
    imported = read(f"age\tProblems\n30\t{text}\n60\tAsthma")
    assert (told(imported), imported.doubts) == (set(expected.split()), ())


NOTES = {
    "known_diabetes?": [
        "HbA1c 8.4% at hospital",
        "fasting glucose 9.2",
        "BSL was 250",
        "a1c: 7,1",
        "HbA1c, 8.4%",
        "HbA1c in May was 8.4",
        "HbA1c 12/11/26: 8.4%",
        "HbA1c (Nov 2026) 66",
        "HbA1c 7.2/55",
        "sugars 15-20",
        "glucose 2.1",
    ],
    "hba1c?": ["HbA1c 6.1 last month"],
    "symptoms?": ["very thirsty, polyuria, losing weight"],
    "pregnant?": ["20 weeks pregnant"],
    "": [
        "HbA1c 5.2%",
        "HbA1c due in 12 months",
        "repeat HbA1c 12 weeks",
        "HbA1c 12/03/2026",
        "target HbA1c 48",
        "glucose 95",
        "glucose test 10:30",
        "HbA1c at 10.30am",
        "HbA1c 6-12 months",
        "HbA1c 6/12",
        "HbA1c 14 Jan",
        "HbA1c trimestral",
        "cut sugar, weight 85",
        "no thirst or polyuria",
        "weight loss advised",
        "not pregnant",
        "sister is pregnant",
    ],
}


@pytest.mark.parametrize(("text", "expected"), [(t, name) for name, all_ in NOTES.items() for t in all_])
def test_a_note_that_may_decide_a_status_needs_review_and_no_other_does(read, text, expected):
    imported = read(f"age\tsex\tComments\n30\tF\t{text}")
    assert (told(imported), imported.doubts) == (set(expected.split()), ())


def test_an_unclear_list_is_not_told_to_become_a_yes_or_no(read):
    column = read("age,Problems\n50,Possible diabetes\n60,Asthma").cohort.columns["known_diabetes"]
    assert "in doubt" in say(fault_words(column, 0))


def test_a_comment_stands_for_a_missing_result_and_standing_guidance_for_nothing(read, said):
    imported = read(
        "MRN\tTest\tResult\tComment\nA\tHbA1c\t\tResult 14.2, phoned to GP\n"
        "B\tHbA1c\t\tClotted, repeat in 14 days\n"
        "C\tHbA1c\t5.4\tHbA1c >=6.5% indicates diabetes"
    )
    assert (said(imported, "hba1c"), imported.doubts) == (["UNREADABLE", None, 5.4], ())


@pytest.mark.parametrize(
    "item", ["Omnipod 5 pods", "BD pen needles", "Freestyle Libre 2 sensor", "Glucagon 1mg"]
)
def test_what_goes_with_insulin_needs_review(read, item):
    assert told(read(f"age,Medication\n50,{item}\n60,Ramipril")) == {"glucose_lowering_medication?"}


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("EDD", ["2027-04-15", "2025-04-15", "n/a"], ["yes", None, None]),
        ("Gestation (weeks)", ["26+3", "0", "term"], ["yes", None, "UNREADABLE"]),
        ("HCG, URINE", ["Positive", "Negative", "Not detected"], ["yes", None, None]),
        ("hCG (mIU/mL)", ["4200", "<2", "3"], ["UNREADABLE", None, None]),
    ],
)
def test_other_columns_show_a_pregnancy(read, said, header, cells, expected):
    assert (
        said(read("\n".join([f"age\t{header}", *(f"30\t{cell}" for cell in cells)])), "pregnant") == expected
    )


@pytest.mark.parametrize(
    ("header", "asked"),
    [("FSBS", 1), ("GLUCOSE UA", 0), ("EST AVG GLUCOSE", 0), ("GTT 2HR", 0), ("GLYCOSYLATED HGB", 0)],
)
def test_a_test_is_asked_about_only_if_it_may_be_an_unread_blood_glucose(read, header, asked):
    value = "8.0\t%" if "HGB" in header else "250\tmg/dL"
    assert len(read(f"MRN\tTest\tResult\tUnit\nA\tHDL\t45\tmg/dL\nA\t{header}\t{value}").doubts) == asked


def test_a_previous_result_is_kept_beside_the_latest(read, said):
    imported = read("ID,Age,HbA1c,,\n,,Previous,Latest,Date\nA,55,7.8,5.6,2026-11-20")
    assert (said(imported, "hba1c"), said(imported, "hba1c_date")) == ([7.8, 5.6], [None, "2026-11-20"])
    assert said(read("Age,Previous HbA1c,Latest HbA1c\n55,7.8,5.6"), "hba1c") == [7.8]


@pytest.mark.parametrize(
    ("title", "table", "expected"),
    [
        ("on_insulin", "MRN,Started\nP1,2020-01-15", "glucose_lowering_medication"),
        ("Antenatal", "MRN\nP1", "pregnant"),
        ("Antenatal", "MRN,EDD\nP1,2020-01-15", ""),
        ("Prediabetes register", "MRN,Date\nP1,2020-01-15", "prediabetes_history"),
        ("HIV", "MRN,Outcome\nP1,negative", ""),
        ("appointments", "MRN,Date\nP1,2020-01-15", ""),
        ("family_history", "MRN,Condition\nP1,Type 2 diabetes\nP1,Hypertension", "family_history"),
        ("history", "MRN,Relative,Condition\nP1,Mother,E11.9\nP1,Self,I10", "family_history hypertension"),
        ("history", "MRN,Relative,Condition\nP1,Aunt,Diabetes", ""),
        ("problems", "MRN,Problem,Type\nP1,Diabetes,Family history\nP2,Gout,Own", "family_history"),
        ("claims", "MRN,Relationship,Diagnosis\nP1,Spouse,E11.9\nP2,Self,J45", "known_diabetes"),
        ("allergies", "MRN,Drug,Reaction\nP1,Metformin,rash", ""),
        ("drugs", "MRN,Drug,Category\nP1,Metformin,Allergy\nP2,Ramipril,Repeat", ""),
        ("drugs", "MRN,Drug,Reaction\nP1,Metformin,nausea", "glucose_lowering_medication?"),
        ("drugs", "MRN,Drug,Start,Stop\nP1,Olanzapine,2012-01-15,2013-01-20", ""),
        ("drugs", "MRN,Drug,Start,End date\nP1,Olanzapine,2026-11-25,2026-12-23", "antipsychotic"),
        ("drugs", "MRN,Drug,Start,End date\nP1,Prednisolone,2026-12-15,2026-12-20", ""),
        ("drugs", "MRN,Drug,Start,Stop\nP1,Gliclazide,2012-01-15,2013-01-20", "glucose_lowering_medication?"),
        ("problems", "MRN,Problem,Onset date,End date\nP1,Pregnancy,2026-08-15,2026-09-20", ""),
        ("problems", "MRN,Problem,Onset date,End date\nP1,Diabetes,2020-08-15,2021-09-20", "known_diabetes"),
        ("admissions", "MRN,Diagnosis,Start,End\nP1,Pregnancy,2026-12-15,2026-12-20", "pregnant"),
    ],
)
def test_a_table_beside_the_patients_is_read_by_its_title_and_its_other_columns(
    export, title, table, expected
):
    imported = export(**{title: table})
    assert (told(imported, "P1"), imported.doubts) == (set(expected.split()), ())


def test_a_list_of_the_dead_says_so(export, said):
    assert said(export(Deceased="MRN,Date,Cause\nP1,2026-01-15,Fall"), "contact_status")[0] == "dead"


@pytest.mark.parametrize("title", ["Type 2", "List B", "QOF DM_REG"])
def test_a_list_of_ids_with_an_unclear_title_raises_a_question(export, title):
    (doubt,) = export(**{title: "MRN\nP1"}).doubts
    answered = [export(dict(choice.renames), **{title: "MRN\nP1"}) for choice in doubt.choices]
    assert [told(each, "P1") for each in answered[:2]] == [{"known_diabetes"}, {"prediabetes_history"}]
    assert not any(each.doubts for each in answered)


GUIDANCE = (
    "NTE|1||Prediabetes: 5.7 - 6.4\nNTE|2||Diabetes: >6.4\nNTE|3||Glycemic control for adults with diabetes"
)


@pytest.mark.parametrize(
    ("order", "segments", "expected", "result"),
    [
        ("4548-4^HbA1c^LN", "OBX|1|NM|RES^Result^L||8.1|%", "", {"hba1c": 8.1}),
        ("GF^Glucose fasting", "OBX|1|NM|2345-7^Glucose^LN||8.2|mmol/L", "", {"fasting_glucose": 8.2}),
        ("P^Panel", "OBX|1|TX|REP^Report^L||HbA1c 8.9 %", "known_diabetes?", {}),
        ("P^Panel", "OBX|1|NM|4548-4^HbA1c^LN||5.6|%\nNTE|1||Known type 2 diabetic", "known_diabetes", {}),
        ("P^Panel|||||||||Type 2 diabetes", "OBX|1|NM|4548-4^HbA1c^LN||5.6|%", "known_diabetes", {}),
        (
            "P^Panel|||||||||Fasting blood sugar",
            f"OBX|1|NM|4548-4^HbA1c^LN||5.6|%\n{GUIDANCE}",
            "",
            {"hba1c": 5.6},
        ),
        ("P^Panel", "OBX|1|NM|4548-4^HbA1c^LN|||%||HH", "hba1c?", {}),
    ],
)
def test_an_hl7_order_and_its_comments_count(tmp_path, said, order, segments, expected, result):
    (path := tmp_path / "a.hl7").write_text(
        "MSH|^~\\&|LAB||||20261120||ORU^R01|1|P|2.5\nPID|1||P1||Doe^Jan||19700315|M\n"
        f"OBR|1|||{order}\n{segments}"
    )
    imported = import_files([path])
    assert told(imported) == set(expected.split())
    assert {name: said(imported, name)[0] for name in result} == result


HBA1C = {
    "resourceType": "Observation",
    "code": {"coding": [{"system": "http://loinc.org", "code": "4548-4"}]},
}


@pytest.mark.parametrize(
    ("resource", "expected"),
    [
        ({"resourceType": "Encounter", "reasonCode": [{"text": "Type 2 diabetes"}]}, "known_diabetes"),
        ({"resourceType": "DiagnosticReport", "conclusion": "Consistent with diabetes"}, "known_diabetes?"),
        ({**HBA1C, "valueRange": {"low": {"value": 8}, "high": {"value": 9}}}, "hba1c?"),
        ({**HBA1C, "interpretation": [{"coding": [{"code": "HH"}]}]}, "hba1c?"),
        ({**HBA1C, "dataAbsentReason": {"text": "Not performed"}}, ""),
        (
            {"resourceType": "MedicationRequest", "medicationReference": {"reference": "Medication/lost"}},
            "glucose_lowering_medication?",
        ),
    ],
)
def test_what_a_fhir_resource_says_outside_its_value_counts(tmp_path, resource, expected):
    patient = {"resourceType": "Patient", "id": "1", "gender": "male", "birthDate": "1970-03-15"}
    (path := tmp_path / "a.json").write_text(
        json.dumps([patient, {**resource, "subject": {"reference": "Patient/1"}}])
    )
    assert told(import_files([path])) == set(expected.split())
