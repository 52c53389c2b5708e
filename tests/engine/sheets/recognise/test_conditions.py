"""Lists of diagnoses and medicines."""

import pytest

from engine.text.languages import say


def yeses(imported, row=0):
    columns = imported.cohort.columns.items()
    return {name for name, each in columns if each.variable.kind == "yes_no" and each.values[row] == 1}


@pytest.mark.parametrize(
    ("diagnoses", "expected"),
    [
        ("sickle cell anemia D57.1", "hemoglobin_disorder anemia"),
        ("ESRD on hemodialysis", "dialysis kidney_failure"),
        ("prediabetes R73.03", "prediabetes_history"),
        ("Cystic fibrosis; CKD stage 5", "other_cause kidney_failure"),
        ("Renal transplant; polydipsia", "symptoms other_cause"),
        ("Thalassaemia", "hemoglobin_disorder"),
        ("PCOS; chronic pancreatitis; HIV", "pcos pancreatitis hiv"),
        ("I10, I25.1, I63.9, K76.0", "hypertension heart_disease stroke fatty_liver"),
        ("高血压、脂肪肝", "hypertension fatty_liver"),
        ("Prediabetes that progressed to type 2 diabetes", "prediabetes_history known_diabetes"),
        ("Pre-existing type 2 diabetes in pregnancy", "known_diabetes"),
        ("Diabetes without hypertension", "known_diabetes"),
        ("Hypertension without heart disease", "hypertension"),
        ("Familial hypercholesterolaemia, diabetes", "high_cholesterol known_diabetes"),
        ("Z83.3 Family history of diabetes E11.9 Type 2 diabetes", "family_history known_diabetes"),
        ("Type 2 diabetes (father too)", "known_diabetes"),
        ("无症状糖尿病", "known_diabetes"),
        ("non_diabetic", ""),
        ("Diabetes (mother)", "family_history"),
        ("Anaemia (resolved); diabetes resolved", "known_diabetes"),
        *(
            (each, "")
            for each in (
                "No hypertension or stroke",
                "denies HIV",
                "HIV negative",
                "HIV test",
                "Family history of stroke",
                "FH: asthma, hypertension",
                "Mother had PCOS",
                "?PCOS",
                "Suspected I10",
                "rule out pancreatitis",
                "Pulmonary hypertension",
                "Heat stroke",
                "At risk of stroke",
                "Hearing aids",
                "否认高血压、冠心病",
                "高血圧の疑い",
            )
        ),
    ],
)
def test_only_the_patients_own_settled_diagnoses_are_a_yes(read, diagnoses, expected):
    assert yeses(read(f"age\tDiagnoses\n50\t{diagnoses}\n60\tAsthma")) == set(expected.split())


@pytest.mark.parametrize(
    ("header", "diabetes", "others"),
    [
        ("ICD9_CODE", ["25000", "3572", "250.83"], ["4019", "V5861", "E8490", "0389"]),
        ("diag_1", ["250.01", "250"], ["428", "V57", "276"]),
        ("Diagnosis", ["E119", "e11.65", "H36.0*"], ["I10", "T90.5", "C10.9", "J45"]),
        ("Diagnosis", ["C10F.", "C109.", "C10FJ"], ["E112.", "E1120", "H33..", "Eu32z"]),
        ("Read code", ["C10F", "C10F.00"], ["E112", "H33"]),
        ("Diagnosis", ["5A11", "5A10"], ["BA00", "CA23.0"]),
        ("ICPC-2", ["T90", "T89"], ["K86", "B20", "R96"]),
        ("Diagnosis", ["T90"], ["K86", "T93", "R96"]),
        ("SNOMED CT code", ["313436004"], ["38341003", "195967001"]),
        ("CTV3 code", ["X40J5", "XaELQ", "C109."], ["XE0Ub", "H33.."]),
    ],
)
def test_codes_are_judged_by_their_columns_system(read, said, header, diabetes, others):
    imported = read("\n".join([f"age\t{header}", *(f"50\t{code}" for code in diabetes + others)]))
    assert said(imported, "known_diabetes") == ["yes"] * len(diabetes) + ["no"] * len(others)


@pytest.mark.parametrize(
    ("header", "values", "name"),
    [
        ("Diagnosis", ["sykursýki", "háþrýstingur", "þunglyndi"], "known_diabetes"),
        ("Diagnosis", ["நீரிழிவு", "Asthma", "Migraine"], "known_diabetes"),
        ("Diagnosis code", ["314902007", "195967001", "24079001"], "known_diabetes"),
        ("Diagnosis code", ["101", "102", "103"], "known_diabetes"),
        ("Diagnosis code", ["1", "2", "3"], "known_diabetes"),
        ("Medication", ["860975", "197361", "314076"], "glucose_lowering_medication"),
        ("Medication", ["Сиофор", "Конкор", "Энап"], "glucose_lowering_medication"),
    ],
)
def test_what_is_not_understood_is_asked_once_with_its_values(read, said, header, values, name):
    sheet = "\n".join([f"age\t{header}", *(f"50\t{value}" for value in values)])
    (doubt,) = read(sheet).open_doubts
    assert values[0] in say(doubt.question)
    assert said(read(sheet, doubt.choices[-2].renames), name)[0] == "UNREADABLE"
    answered = read(sheet, doubt.choices[0].renames)
    for rest in answered.open_doubts:
        answered = read(sheet, rest.choices[-3].renames)
    assert said(answered, name) == ["yes", "no", "no"]


def test_an_unlisted_code_is_judged_by_the_words_beside_it(read, said):
    imported = read(
        "age,SNOMED code,Diagnosis\n50,314902007,Type 2 diabetes with angiopathy\n50,24079001,Eczema"
    )
    assert (imported.doubts, said(imported, "known_diabetes")) == ((), ["yes", "no"])


@pytest.mark.parametrize(
    "text", ["daibetes", "not controlled diabetes", "E11.9 V", "Z79.4", "on metformin", "#REF!"]
)
def test_what_may_be_diabetes_needs_review(read, said, text):
    assert said(read(f"age\tDiagnoses\n50\t{text}\n60\tAsthma"), "known_diabetes") == ["UNREADABLE", "no"]


@pytest.mark.parametrize(
    ("medicines", "expected"),
    [
        ("Metformin 500 mg, ramipril", "glucose_lowering_medication preventive_medication"),
        ("Wegovy; dapagliflozin; A10BA02", "glucose_lowering_medication preventive_medication"),
        *(
            (each, "glucose_lowering_medication")
            for each in (
                "metformin/sitagliptin",
                "Janumet",
                "Glycomet GP 2",
                "A10AE04",
                "拜唐苹",
                "자누비아정",
            )
        ),
        ("olanzapine 20 mg; Prednisolone 5mg", "antipsychotic steroids"),
        ("prednisone 10 mg, salbutamol inhaler", "steroids"),
        ("Hydrocortisone 10mg tablets", "steroids"),
        *(
            (each, "")
            for each in (
                "Hydrocortisone 1% cream",
                "Prednisolone, eye drops",
                "dexamethasone nasal spray",
                "Budesonide inhaler",
                "domperidone",
                "imatinib 格列卫",
                "teduglutide",
                "not on insulin",
                "allergic to metformin",
                "prednisolone (stopped)",
                "N05AN01",
            )
        ),
    ],
)
def test_what_a_list_of_medicines_says(read, medicines, expected):
    imported = read(f"age\tMedication\n50\t{medicines}\n60\tAtorvastatin")
    assert (yeses(imported), imported.doubts) == (set(expected.split()), ())


def test_one_medicines_row_does_not_deny_anothers(read, said):
    imported = read(
        "id,Drug,Drug 2\nA,Metformin,\nA,Ramipril,\nA,Gliclazide,\nB,Ramipril,\nC,Metformin,Lantus"
    )
    assert said(imported, "glucose_lowering_medication") == ["yes", None, "yes", "no", "yes"]
    assert said(imported, "preventive_medication") == [None, None, "no", None, "no"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("South Asian", "south_asian"),
        ("Asian or Asian British - Indian", "south_asian"),
        ("Chinese", "east_asian"),
        ("Southeast Asian", "asian"),
        ("Caucasian", "white"),
        ("American Indian", "other"),
        ("NonHispanicBlack", "black"),
        ("White, not of Hispanic origin", "white"),
        ("non_hispanic", None),
        ("No, not Spanish/Hispanic/Latino", None),
        ("Non-white", None),
    ],
)
def test_an_ethnicity_is_what_the_cell_says_and_not_what_it_denies(read, said, text, expected):
    assert said(read(f"age\tEthnicity\n50\t{text}"), "ethnicity") == [expected]


def test_a_few_unknown_names_among_known_ones_are_pointed_out(read):
    imported = read("age,Medication\n50,Ramipril\n50,Aspirin\n60,Zyxtra")
    assert any('"Zyxtra"' in note for note in map(say, imported.notes))
