import numpy as np
import pytest

from engine.clinic import Clinic
from engine.errors import GlycastError
from engine.programme.activities import STOPS, ActivityKind
from engine.programme.letters import GAPS, check_template, mailing, template, template_name
from engine.records.patients.assessor import Assessor
from engine.sheets.write.export import export
from engine.sheets.write.programme import text_message_table
from engine.text.languages import languages

RESULT, TEXT = ActivityKind.RESULT_LETTER, ActivityKind.INVITATION_TEXT
REACHABLE = {"address": "1 Made-up Road, Nowhere", "phone": "+44 (0)7700 900001"}


def written(clinic, kind, own=None):
    register = clinic.register()
    return mailing(register, np.arange(len(register)), kind, own or {})


@pytest.mark.parametrize("kind", GAPS)
def test_the_dead_the_departed_and_those_not_to_be_contacted_get_nothing(clinic, kind):
    for patient in range(5):
        result = {"hba1c": 6.0} if kind is RESULT else {}
        clinic.store(
            "2026-12-01", patient, **REACHABLE, **result, contact_status="dead" if patient == 3 else None
        )
    for patient, stop in enumerate(STOPS):
        clinic.log(stop, patient=patient)
    made = written(clinic, kind)
    assert ([each.row for each in made.letters], made.unsent) == ([4], {"stopped": 4})


@pytest.mark.parametrize(
    ("earlier", "latest", "said"),
    [
        ({}, {"hba1c": 5.2}, "did not show raised"),
        ({}, {"hba1c": 6.0}, "above the usual range"),
        ({}, {"hba1c": 5.2, "fasting_glucose": 6.2}, "above the usual range"),
        ({}, {"hba1c": 7.0}, "this week"),
        ({"fasting_glucose": 7.5}, {"hba1c": 5.2}, "this week"),
        ({"fasting_glucose": 6.2}, {"hba1c": 5.2}, "go through"),
        ({}, {"hba1c": 5.2, "anemia": "yes"}, "go through"),
        ({}, {"random_glucose": 6}, "go through"),
        ({}, {"hba1c": 5.2, "random_glucose": 9}, "go through"),
        ({}, {"hba1c": 12}, None),
        ({}, {"hba1c": 5.2, "fasting_glucose": "7..8"}, None),
        ({}, {"hba1c": 8, "known_diabetes": "yes"}, None),
    ],
)
def test_a_result_letter_reassures_only_when_all_is_clear_and_names_no_diagnosis(
    clinic, earlier, latest, said
):
    clinic.store("2026-10-01", **earlier)
    clinic.store("2026-12-20", **latest)
    texts = [each.text for each in written(clinic, RESULT).letters]
    assert [said in text and "diabet" not in text.lower() for text in texts] == [True] * bool(said)


def test_a_converted_result_stays_on_its_side_of_the_limit(clinic):
    clinic.store("2026-12-20", hba1c=6.5, **REACHABLE)
    clinic.store("2026-12-20", 2, fasting_glucose=6.97, **REACHABLE)
    units = Clinic(population="china", units={"hba1c": "mmol/mol"})
    clinic.assessor = Assessor(units, clinic.assessor.models, clinic.assessor.today)
    first, second = written(clinic, RESULT).letters
    assert "HbA1c 48 mmol/mol (20 December 2026)" in first.text
    assert "6.9 mmol/L" in second.text


def test_a_text_is_in_the_patients_language_and_a_name_stays_text(clinic, tmp_path):
    clinic.store("2026-12-01", 1, **REACHABLE, language="Español")
    clinic.store("2026-12-01", 2, **REACHABLE, language="Polish", name="=[clinic] {0}")
    clinic.store("2026-12-01", 3, phone="ask her son")
    made = written(clinic, TEXT, {template_name(TEXT, "en"): "[name], ring us"})
    assert (made.unsent, made.untranslated) == ({"no_phone": 1}, [1])
    export(text_message_table(made, np.array(["1", "2"])), tmp_path / "texts.csv")
    _, spanish, own = (tmp_path / "texts.csv").read_text("utf-8-sig").splitlines()
    assert "Llámenos" in spanish
    assert own == '+447700900001,"\'=[clinic] {0}, ring us",en,2'


@pytest.mark.parametrize(
    "text", ["Dear [nmae], [advice]", "Dear [name]", "Your result is normal. [advice]", " "]
)
def test_a_template_that_could_mislead_is_refused(text):
    for language in languages():
        check_template(RESULT, template(RESULT, language, {}))
    with pytest.raises(GlycastError):
        check_template(RESULT, text)


def test_a_failed_sample_is_due_again_and_nobody_is_reassured(clinic):
    clinic.store("2026-09-10", **REACHABLE, hba1c=5.2)
    clinic.store("2026-12-29", hba1c="haemolysed")
    assert clinic.is_listed()
    assert "go through" in written(clinic, RESULT).letters[0].text
    clinic.store("2027-01-02", hba1c=5.2)
    assert not clinic.is_listed()
    assert "did not show raised" in written(clinic, RESULT).letters[0].text


def test_no_letter_goes_to_the_old_address_of_someone_who_came_back(clinic):
    for patient in (0, 1):
        clinic.store("2024-02-01", patient, **REACHABLE, contact_status="moved away" if patient else None)
        clinic.store("2026-12-20", patient, hba1c=7.5)
    made = written(clinic, RESULT)
    assert (made.unsent, clinic.register().due_within(7).all()) == ({"old_address": 1}, True)
    assert [each.reference for each in made.letters] == ["Date of birth: 2 March 1950  ·  Patient id: 0"]


def test_another_test_takes_nobody_off_the_prediabetes_register(clinic):
    clinic.store("2025-11-10", hba1c=6.2)
    clinic.store("2026-12-20", fasting_glucose=5.0)
    assert clinic.register().states["prediabetes"].all()
