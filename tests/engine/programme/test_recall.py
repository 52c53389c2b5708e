import pytest

from engine.assessment.assessment import assess
from engine.programme.activities import CALLS, STOPS
from engine.programme.changes import changes_between
from engine.programme.register import StandingState
from engine.records.patients.follow_up import FollowUp
from engine.records.programme import register_of_sheet
from engine.sheets.importing import import_file
from engine.text.languages import say
from tests.engine.records.made_up import TODAY, sheet, visit


@pytest.mark.parametrize(
    ("kind", "until", "last_day_off", "back_on"),
    [
        ("no_answer", None, "2027-01-08", "2027-01-09"),
        ("call_back", "2027-01-04", "2027-01-03", "2027-01-04"),
        ("booked", "2027-01-10", "2027-01-23", "2027-01-24"),
        ("declined", None, "2028-01-01", "2028-01-02"),
        ("wrong_number", None, "2027-01-31", "2027-02-01"),
        ("invitation_letter", None, "2027-01-22", "2027-01-23"),
        ("recall", "2027-06-01", "2027-05-24", "2027-05-25"),
    ],
)
def test_a_patient_leaves_the_list_until_it_is_time_and_no_import_wipes_that(
    clinic, kind, until, last_day_off, back_on
):
    clinic.store("2025-06-01", hba1c=6.0)
    assert clinic.is_listed()
    clinic.log(kind, until=until)
    clinic.store("2027-01-02", weight=80, hba1c=6.0, hba1c_date="2025-06-01")
    clinic.store("2024-01-01", hba1c=5.9)
    assert [clinic.is_listed(each) for each in (last_day_off, back_on)] == [False, True]


@pytest.mark.parametrize("kind", [*CALLS, *STOPS, "recall", "invitation_text"])
@pytest.mark.parametrize("result", [{"hba1c": 7.1}, {"random_glucose": 22}])
def test_nothing_logged_before_an_alarming_result_hides_it_even_if_the_result_is_dated_earlier(
    clinic, kind, result
):
    clinic.store("2025-06-01", hba1c=6.0)
    clinic.log(kind, until="2027-03-01" if kind in ("booked", "call_back", "recall") else None)
    clinic.store("2026-12-28", **result)
    assert clinic.is_listed()
    assert clinic.register().stopped[0] == (kind in STOPS)


def test_a_decline_hides_the_diabetes_range_for_two_weeks_and_the_urgent_never(clinic):
    clinic.store("2026-12-28", hba1c=7.1)
    clinic.store("2026-12-28", 2, hba1c=12)
    for patient in (1, 2):
        clinic.log("declined", patient=patient)
    listed = [clinic.register(each).due_within(7).tolist() for each in ("2027-01-15", "2027-01-16")]
    assert listed == [[False, True], [True, True]]


def test_attempts_are_counted_until_the_patient_is_tested(clinic):
    clinic.store("2025-06-01", hba1c=6.0)
    for when in ("2026-12-01", "2026-12-10"):
        clinic.log("no_answer", when)
    assert say(clinic.register().state(0).words) == "No answer (2)"
    clinic.store("2026-12-20", hba1c=6.1)
    assert (clinic.register().state(0).words, clinic.is_listed()) == (None, False)
    clinic.log("no_answer")
    assert clinic.register().state(0).attempts == 1


def test_a_call_back_brings_up_someone_who_is_not_due(clinic):
    clinic.store("2026-12-01", hba1c=5.0)
    clinic.log("call_back", "2026-12-20", until="2027-01-02")
    assert clinic.is_listed()
    clinic.log("contacted")
    assert not clinic.is_listed()


def test_a_death_outweighs_later_calls_holds_in_a_sheet_and_can_be_taken_back(clinic, assessor):
    clinic.store("2025-06-01", hba1c=6.0)
    death = clinic.log("died")
    clinic.log("do_not_contact", token="second")
    rows = assess(sheet(visit(patient_id="2"), visit(), visit()), assessor.clinic, assessor.models, TODAY)
    assert register_of_sheet(clinic.records, rows).dead.tolist() == [False, True, True]
    clinic.log("void", token=death.token)
    register = clinic.register()
    assert (register.dead[0], register.stopped[0], clinic.is_listed()) == (False, True, False)
    clinic.log("resumed")
    assert clinic.is_listed()


def test_a_decline_that_was_closed_as_a_follow_up_outlasts_a_newer_visit(clinic):
    clinic.store("2025-06-01", hba1c=6.0)
    clinic.records.follow_up(["1"], FollowUp.DECLINED)
    clinic.store("2027-01-02", weight=80)
    assert (clinic.register().contacts[0], clinic.is_listed()) == ("declined", False)


def test_prediabetes_stands_whatever_the_next_step(clinic):
    for patient, later in enumerate(
        [{}, {"hba1c": 5.2}, {"pregnant": "yes"}, {"bmi": 284}, {"known_diabetes": "yes"}]
    ):
        clinic.store("2025-01-01", patient, hba1c=6.0)
        clinic.store("2026-12-01", patient, **later)
    assert clinic.register().states[StandingState.PREDIABETES].tolist() == [True, True, True, True, False]


def test_an_import_lists_what_it_changed(clinic, tmp_path):
    for patient, result in enumerate([5.2, 6.0, 5.2, 6.0, 5.2, 7.0, 6.0]):
        clinic.store("2026-01-01", patient, hba1c=result)
    rows = (
        f"{patient},2026-12-30,{each}" for patient, each in enumerate([12, 7, 6, 5.2, "haemolysed", 5.2, 6.1])
    )
    (tmp_path / "lab.csv").write_text("\n".join(["patient_id,visit_date,hba1c (%)", *rows]))
    before, results = clinic.register(), import_file(tmp_path / "lab.csv", today=TODAY).cohort
    clinic.records.imports.store(results, clinic.assessor)
    changes = {change: list(ids) for change, ids in changes_between(before, clinic.register()).items()}
    assert changes == {
        "urgent": ["0"],
        "diabetes_range": ["1"],
        "prediabetes": ["2"],
        "improved": ["3"],
        "failed": ["4"],
    }
