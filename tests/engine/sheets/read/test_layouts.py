"""Sheets shaped as clinics' systems shape them."""

import pytest

from engine.text.languages import say
from engine.variables.catalogue import Variable


def test_titles_totals_footnotes_and_page_headers_are_passed_over(read, said):
    imported = read("""
        Screening list,,,,
        Printed:,16/10/2026,,,
        ,,,,
        Name,Age,Sex,BMI,FPG
        Max Mean,50,M,25,5.1

        Name,Age,Sex,BMI,FPG
        Sum,60,F,30,5.6
        Ana Ruiz,,,,
        Average,55,,27.5,5.35
        Total: 3,,,,
        * Confidential. Not to leave the practice,,,,
        """)
    assert said(imported, "name") == ["Max Mean", "Sum", "Ana Ruiz"]
    assert imported.cohort.source_rows.tolist() == [5, 8, 9]
    assert "Passed over as totals, notes or repeated headers: rows 7, 10, 11, 12." in map(say, imported.notes)


def test_ids_stay_as_typed_and_the_first_id_column_is_taken(read, said):
    imported = read(
        'No.,MRN,NHS number,age\n1,007,1,50\n2,NA,2,50\n3,1e5,3,50\n4,"=""0012""",4,50\n5,SD-1,,\n6,007,6,9'
    )
    assert said(imported, "patient_id") == ["007", "NA", "1e5", "0012", "SD-1", "007"]


def test_units_may_stand_in_a_second_header_row(read, said):
    imported = read("""
        ID,Sex,Weight,Fasting glucose,HbA1c
        ,1=M 2=F,(lb),mg/dl,%
        a,2,110,108,5.9
        """)
    assert [said(imported, name) for name in ("sex", "weight", "fasting_glucose")] == [
        ["female"],
        [49.9],
        [5.99],
    ]


def test_labels_merged_over_columns_qualify_them(read, said):
    imported = read("""
        ID,Age,Blood pressure,,Fasting,Urine,,Family history,
        ,,Systolic,Diastolic,Glucose,Glucose,Albumin,Diabetes,Hypertension
        a,50,138,86,5.9,0,12,yes,yes
        """)
    assert set(imported.cohort.columns) == {
        *(
            "patient_id",
            "age",
            "systolic_bp",
            "diastolic_bp",
            "fasting_glucose",
            "urine_albumin",
            "family_history",
        )
    }
    assert imported.doubts == ()


def test_a_practice_systems_report_has_a_date_value_and_unit_under_each_test(read, said):
    imported = read("""
        Patient Details,,,,HbA1c,,,,BMI,,Cholesterol,,
        EMIS Number,Name,Age,Gender,Code Term,Date,Value,Unit of Measure,Date,Value,Date,Value,Unit
        501,"RUIZ, Ana",54,Female,IFCC,14-Mar-2026,44,mmol/mol,02-Jan-2026,31.2,14-Mar-2019,5.4,mmol/L
        502,"BAKER, Tom (Mr)",58,Male,HbA1c DCCT,01-Feb-2011,5.6,%,09-Sep-2025,28.7,,,
        """)
    assert imported.doubts == ()
    assert said(imported, "hba1c") == [6.18, 5.6]
    assert said(imported, "hba1c_date") == ["2026-03-14", "2011-02-01"]
    assert said(imported, "total_cholesterol_date") == ["2019-03-14", None]
    assert said(imported, "bmi") == [31.2, 28.7]
    assert "visit_date" not in imported.cohort.columns


def test_each_date_beside_a_result_is_that_results(read, said):
    imported = read("age,HbA1c,Date,BMI,Date\n50,44,2024-03-14,31,2026-01-02")
    assert (imported.doubts, said(imported, "hba1c_date")) == ((), ["2024-03-14"])


def test_one_thing_may_be_spread_over_two_columns(read, said):
    imported = read(
        "First name,Surname,Age/Sex,Height (ft),Height (in),Weight (st),Weight (lb)\nAna,Ruiz,54Y/F,5,4,12,4"
    )
    names = ("name", "age", "sex", "height", "weight")
    assert [said(imported, name)[0] for name in names] == ["Ana Ruiz", 54, "female", 162.56, 78.02]


def test_a_fasting_column_times_each_glucose(read, said):
    imported = read("age,Glucose,Fasting?\n50,5.9,Y\n50,7.4,N\n50,6.1,")
    assert said(imported, "fasting_glucose") == [5.9, None, None]
    assert said(imported, "random_glucose") == [None, 7.4, 6.1]


def test_a_lab_export_becomes_one_row_for_each_visit(read, said):
    imported = read("""
        Patient ID,Sex,DOB,Collected,Test,LOINC,Specimen,Result,Units,Flag
        007,F,1972-03-14,2026-10-15 08:01,Glucose,1558-6,Plasma,108,mg/dL,H
        012,M,1961-11-02,2026-10-15 08:20,Glucose,1558-6,Plasma,6.5,mmol/L,H
        007,F,1972-03-14,2026-10-15 08:04,HbA1c,4548-4,Blood,5.9,%,H
        007,F,1972-03-14,2026-10-15 08:04,Glucose,,Urine,250,mg/dL,
        007,F,1972-03-14,2026-10-15 08:04,Sodium,2951-2,Serum,140,mmol/L,
        007,F,1972-03-14,2025-09-01 09:00,HbA1c,4548-4,Blood,39,mmol/mol,
        012,M,1961-11-02,2026-10-15 08:20,HDL,,Serum,0.9,mmol/L,L
        012,M,1961-11-02,2026-10-15 08:25,HDL,,Serum,1.9,mmol/L,
        """)
    assert imported.doubts == ()
    assert said(imported, "patient_id") == ["007", "012", "007"]
    assert said(imported, "age") == [54, 64, 53]
    assert said(imported, "fasting_glucose") == [5.99, 6.5, None]
    assert said(imported, "hba1c") == [5.9, None, 5.72]
    assert said(imported, "hdl") == [None, "UNREADABLE", None]


def test_a_question_about_one_of_a_lab_exports_tests_can_be_answered(read, said):
    sheet = "patient,date,test,value,unit\nP1,2026-10-15,Glucose,5.9,mmol/L\nP1,2026-10-15,Age,54,years"
    (doubt,) = read(sheet).doubts
    answered = read(sheet, doubt.choices[0].renames)
    assert [said(answered, name) for name in ("patient_id", "age", "fasting_glucose")] == [
        ["P1"],
        [54],
        [5.9],
    ]


def test_a_row_with_a_stray_separator_is_not_read_into_the_wrong_columns(read, said):
    imported = read("age,FPG,HbA1c,LDL\n50,5.1,5.5,3\n60,5,9,,\n70,5.2\n70,5.2,5.4,3")
    assert said(imported, "hba1c") == [5.5, "SHIFTED", None, 5.4]


def test_a_sheet_without_a_header_loses_no_patient(read, said):
    imported = read("Ana Ruiz,54,F\nTom Baker,58,M", {"Column 2": "age"})
    assert (said(imported, "age"), imported.table.has_header) == ([54, 58], False)


@pytest.mark.parametrize(
    "sheet",
    [
        "受診者番号,生年月日,性別,健診日,身長,体重,血圧(収縮期),空腹時血糖,HbA1c(NGSP),中性脂肪,尿糖\n"
        "1,昭和47年3月14日,女,2026/10/15,163,82,138,108,5.9,186,(-)",
        "환자번호,나이,성별,신장,체중,수축기혈압,공복혈당,당화혈색소,중성지방\n1,54,여,163,82,138,108,5.9,186",
        "NHC;Edad;Sexo;Talla;Peso;TAS;Glucemia basal;Hb glicada A1c;Triglicéridos\n"
        "1;54;Mujer;1,63;82;138;108;5,9;186",
        "IPP;Âge;Sexe;Taille;Poids;Tension;Glycémie à jeun (g/L);HbA1c;Triglycérides (g/L)\n"
        "1;54 ans;F;1m63;82;138/86;1,08;5,9 %;1,86",
        "Pat.-Nr.;Geb.-Datum;Geschlecht;Größe;Gewicht;RR syst.;Nüchtern-BZ;HbA1c;Triglyzeride\n"
        "1;14.03.72;w;163;82;138;108;41;186",
        "PAT_MRN_ID|AGE|SEX|LAST_HEIGHT|LAST_WEIGHT_LBS|BP_SYSTOLIC|GLUCOSE_FASTING|HGBA1C_VALUE|TRIG\n"
        "1|54 y.o.|Female|5' 4.2\"|180.8|138|108|5.9|186",
    ],
)
def test_one_patient_in_many_clinics_words(read, said, sheet):
    imported = read(sheet)
    names = ("age", "bmi", "systolic_bp", "fasting_glucose", "hba1c", "triglycerides")
    assert (imported.doubts, said(imported, "sex"), said(imported, "patient_id")) == ((), ["female"], ["1"])
    assert [said(imported, name)[0] for name in names] == pytest.approx(
        [54, 30.86, 138, 6, 5.9, 2.1], rel=0.005
    )


def test_a_first_patient_who_is_all_words_is_no_second_header(read, said):
    assert said(read("id,sex,smoking,age\nA,male,smoker,\nB,female,never,54"), "patient_id") == ["A", "B"]


def test_units_and_normal_ranges_may_take_a_row_each(read, said):
    imported = read("""
        ID,Age,Glucose,,Cholesterol
        ,,Fasting,Random,
        ,years,mmol/L,mmol/L,mg/dL
        Reference range,,3.9-5.5,<7.8,<200
        1,54,5.9,7.0,209
        注：↑表示偏高
    """)
    assert (said(imported, "fasting_glucose"), said(imported, "total_cholesterol")) == ([5.9], [5.4])


def test_a_loinc_code_overrules_the_name_beside_it(read, said):
    imported = read("""
        ID,LOINC,Test,Result,Unit
        1,2161-8,Creatinine,9,mmol/L
        1,5792-7,Glucose,Negative,
        1,2345-7,Fasting glucose,5.5,mmol/L
    """)
    assert (imported.doubts, list(imported.cohort.columns)) == (
        (),
        ["patient_id", "fasting_glucose", "urine_creatinine"],
    )


@pytest.mark.parametrize(
    ("test", "results", "name", "expected"),
    [
        ("FPG,mmol/L", ["5.1,Final", "19,Final"], "fasting_glucose", 19),
        ("FPG,mmol/L", ["5.1,Final", "2.4,Final"], "fasting_glucose", 2.4),
        ("FPG,mmol/L", ["5.1,Final", "6.4,Final"], "fasting_glucose", "UNREADABLE"),
        ("HbA1c,%", ["9.9,Entered in error", "5.5,Corrected"], "hba1c", 5.5),
        ("Systolic BP,mmHg", ["140,Final", "134,Final"], "systolic_bp", 140),
    ],
)
def test_a_test_repeated_on_one_day(read, said, test, results, name, expected):
    sheet = "\n".join(["ID,Test,Unit,Result,Status", *(f"1,{test},{result}" for result in results)])
    assert said(read(sheet), name) == [expected]


def test_a_grouped_report_names_each_patient_once(read, said):
    imported = read("ID,Age,Test,Result\n1,54,HbA1c,5.9\n,,BMI,31\n2,60,BMI,28\n,,HbA1c,7.0")
    assert (said(imported, "hba1c"), said(imported, "bmi")) == ([5.9, 7], [31, 28])


def test_a_stray_result_with_no_patient_is_given_to_nobody(read, said):
    imported = read("ID,Test,Result\n1,HbA1c,5.9\n1,BMI,31\n,HDL,1.2")
    assert said(imported, "hdl") == [None, 1.2]


@pytest.mark.parametrize("header", ["hs-CRP (mg/L)", "HS CRP mg/l", "own_crp"])
def test_a_clinics_own_predictor_is_read_under_the_header_it_was_learned_from(read, said, header):
    own = [
        Variable(name=f"own_{name}", label=label, group="local")
        for name, label in (("crp", "hs-CRP (mg/L)"), ("hip", "Hip"))
    ]
    imported = read(f"age;{header}\n50;2,5", own=own)
    assert said(imported, "own_crp") == [2.5]
    assert any('uses "Hip", which the file lacks' in note for note in map(say, imported.notes))
