import pytest


@pytest.mark.parametrize(
    "sheet",
    [
        "age,sex\n50,1\n60,2",
        "age,sex\n50,0\n60,1",
        'age,"Sex, 1:Men, 2:Women"\n50,0\n60,1',
        "age,Sexo\n50,M\n60,M",
        "age,hypertension\n50,1\n60,2",
        "age,smoking\n50,1\n60,3",
        "age,Glucose\n50,5.9",
        "age,BP\n50,72",
        "Key,Test,Result\nP1,HbA1c,5.9",
        "Age,GenHlth\n9,2\n13,4",
        "age,Diabetes,Follow-up\n50,yes,phone",
        "DOB,bmi\n01/02/1970,25",
        "age,visit date,HbA1c date,HbA1c\n50,05/06/2026,06/05/2025,5.5",
        "DOB,bmi\n25/03/1970,25\n" + "".join(f"1970-0{month}-01,25\n" for month in range(1, 7)),
        "DOB (MM/DD/YYYY),bmi\n25/03/1970,25\n01/09/1970,25",
    ],
)
def test_a_real_doubt_is_asked_and_each_answer_settles_it(read, sheet):
    (doubt,) = read(sheet).open_doubts
    assert len(doubt.choices) > 1
    assert all(read(sheet, choice.renames).doubts == () for choice in doubt.choices)


def test_m_is_mujer_beside_hombre_and_masculino_beside_femenino(read, said):
    assert said(read("Edad,Sexo\n50,M\n60,H"), "sex") == ["female", "male"]
    assert said(read("Edad,Sexo\n50,M\n60,F"), "sex") == ["male", "female"]


def test_not_smoking_means_never_only_beside_a_word_for_having_stopped(read, said):
    assert said(read("age,Smoker\n50,No\n60,Yes"), "smoking") == [None, "current"]
    assert said(read("age,Smoker\n50,No\n60,Ex"), "smoking") == ["never", "former"]


def test_a_stray_code_needs_review_without_holding_up_the_sheet(read, said):
    assert said(read("age,stroke\n50,0\n60,1\n70,9\n70,0"), "stroke") == ["no", "yes", "UNREADABLE", "no"]


def test_age_bands_become_their_middles(read, said):
    assert said(read("Age,GenHlth\n1,2\n9,4", {"Age": "age (BRFSS bands)"}), "age") == [21, 62]


def test_one_telling_date_settles_the_order_for_the_whole_sheet(read, said):
    imported = read("DOB,Visit,bmi\n03/25/1970,05/06/2026,25\n03/04/70,05/06/2026,25")
    assert said(imported, "birth_date") == ["1970-03-25", "1970-03-04"]
    assert said(imported, "visit_date") == ["2026-05-06"] * 2


def test_dates_that_give_the_same_ages_either_way_are_left_out_not_guessed(read, said):
    imported = read("DOB,Visit,bmi\n03/04/1970,05/06/2020,25")
    assert (imported.open_doubts, said(imported, "age")) == ((), [50])
    assert imported.cohort.unsettled == {"birth_date", "visit_date"}
    assert not imported.cohort.unsettled & set(imported.cohort.columns)


def test_an_age_is_counted_to_a_visit_whose_date_is_left_out(read, said):
    assert said(read("DOB,Visit,bmi\n1970-01-20,05/06/2020,25"), "age") == [50]


def test_a_year_of_birth_gives_an_age_and_no_made_up_date(read, said):
    imported = read("DOB,visit date,bmi\n1970,2026-10-15,25")
    assert said(imported, "age") == [56]
    assert "birth_date" not in imported.cohort.columns


@pytest.mark.parametrize(
    ("diagnoses", "expected"),
    [
        ("E11.9; I10", "yes"),
        ("I10 E119", "yes"),
        ("250.00", "yes"),
        ("Hypertension, T2DM", "yes"),
        ("Type 2 diabetes mellitus without complications", "yes"),
        ("Type 2 diabetes mellitus without diabetic retinopathy", "yes"),
        ("Type 2 diabetes with high risk foot", "yes"),
        ("No asthma but has diabetes", "yes"),
        ("Diabetes: no", "no"),
        ("2型糖尿病", "yes"),
        ("R73.03", "no"),
        ("Pre-diabetes", "no"),
        ("O24.410", "no"),
        ("Gestational diabetes", "no"),
        ("Z83.3", "no"),
        ("Family history of diabetes mellitus", "no"),
        ("FH: diabetes", "no"),
        ("Non-diabetic hyperglycaemia", "no"),
        ("At high risk of diabetes", "no"),
        ("Diabetes insipidus", "no"),
        ("No history of diabetes", "no"),
        ("否认高血压、糖尿病", "no"),
        ("Z83.3 E11.9", "yes"),
        ("Diabetes mellitus, gestational", "no"),
        ("Grandmother had diabetes", "no"),
        ("FH: hypertension, diabetes", "UNREADABLE"),
        ("E03.9", "no"),
        ("?diabetes", "UNREADABLE"),
        ("", None),
    ],
)
def test_a_list_of_diagnoses_says_who_has_diabetes(read, said, diagnoses, expected):
    assert said(read(f"age\tProblem list\n50\t{diagnoses}\n60\tAsthma"), "known_diabetes") == [expected, "no"]


def test_diagnoses_in_several_columns_add_up(read, said):
    imported = read("age,Dx1,Dx2,Family history\n50,I10,E11.9,no\n60,Z86.32,Z83.3,")
    assert said(imported, "known_diabetes") == ["yes", "no"]
    assert said(imported, "gestational_diabetes") == [None, "yes"]
    assert said(imported, "family_history") == ["no", "yes"]


def test_a_pregnancy_in_the_list_of_diagnoses_counts(read, said):
    imported = read("age\tDiagnoses\n30\tZ34.90\n30\tAsthma; pregnant\n30\tNot pregnant")
    assert said(imported, "pregnant") == ["yes", "yes", None]


def test_not_smoking_now_is_not_never_in_a_column_that_has_a_word_for_never(read, said):
    imported = read("age,smoking\n50,never\n50,former\n50,not current")
    assert said(imported, "smoking") == ["never", "former", None]


def test_race_and_hispanic_origin_make_one_ethnicity(read, said):
    imported = read("Race,Ethnicity\nWhite,Hispanic or Latino\nAsian,Not Hispanic or Latino")
    assert said(imported, "ethnicity") == ["hispanic", "asian"]


def test_hours_of_fasting_say_which_glucose_it_is(read, said):
    imported = read("Glucose (mmol/L),Hours fasted\n7.2,8\n7.3,2.5\n7.4,")
    assert said(imported, "fasting_glucose") == [7.2, None, None]
    assert said(imported, "random_glucose") == [None, 7.3, 7.4]


def test_a_list_of_medicines_says_who_takes_one_that_lowers_glucose(read, said):
    imported = read("age\tMedications\n50\tRamipril; Metformin 500mg\n60\tAtorvastatin\n70\t")
    assert said(imported, "glucose_lowering_medication") == ["yes", "no", None]
    assert not imported.cohort.may_hold_diabetes


def test_a_diabetes_column_may_hold_a_type_or_a_date(read, said):
    imported = read("age,Diabetes\n50,Type 2\n50,Prediabetes\n50,2019-05-01\n50,No\n50,")
    assert said(imported, "known_diabetes") == ["yes", "no", "yes", "no", None]


def test_a_studys_outcome_is_not_known_diabetes(read):
    assert "known_diabetes" not in read("age,diabetes,yr_f\n50,1,3.2").cohort.columns
    imported = read("age,diabetes,FPG\n50,1,5.1", reserved=["diabetes", "FPG"])
    assert (list(imported.cohort.columns), list(imported.extras)) == (["age"], ["diabetes", "FPG"])


def test_the_time_of_an_appointment_does_not_make_diabetes_an_outcome(read, said):
    assert said(read("Time,age,Diabetes\n09:30,50,yes"), "known_diabetes") == ["yes"]


def test_a_yes_to_medicines_in_general_says_nothing_about_diabetes(read):
    assert read("age,Medication,Diagnosis\n50,Yes,1\n60,No,0").cohort.may_hold_diabetes


def test_a_familys_other_illnesses_are_not_a_family_history_of_diabetes(read, said):
    imported = read("年龄,家族史\n50,父亲糖尿病\n50,母亲高血压\n50,无")
    assert said(imported, "family_history") == ["yes", None, "no"]


def test_deaths_and_departures_may_be_marked_by_their_dates(read, said):
    imported = read("age,Date of death,Deduction date\n50,,\n50,,01 Jan 2026\n50,2026-02-01,01 Mar 2026")
    assert said(imported, "contact_status") == [None, "moved away", "dead"]
