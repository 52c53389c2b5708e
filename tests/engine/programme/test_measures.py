from datetime import date

import pytest

from engine.programme.measures import LEADING, Breakdown, Period
from engine.programme.progress import progress_of
from engine.records.programme import hindsight_of, programme_report
from engine.variables.entries import cohort_of
from engine.variables.wording import Wording
from tests.engine.records.made_up import ADA, TODAY, entries


@pytest.fixture
def year(clinic):
    """Seven made-up patients, few enough to count in the head."""
    for patient in (1, 2, 3, 6):
        clinic.store("2025-03-01", patient, hba1c=6.0)
    clinic.store("2025-03-01", 4, hba1c=5.0, sex="male")
    clinic.store("2025-03-01", 5, hba1c=6.0, known_diabetes="yes")
    clinic.store("2026-11-05", 7, hba1c=6.1, ethnicity="black")
    clinic.log("invitation_letter", "2026-02-20", patient=1)
    clinic.store("2026-03-10", 1, hba1c=6.1)
    for kind, when in (("referred", "2026-04-01"), ("completed", "2026-12-01")):
        clinic.log(kind, when, patient=1)
    clinic.store("2026-06-01", 2, hba1c=7.0)
    clinic.store("2026-07-01", 5, known_diabetes="yes")
    clinic.log("no_answer", "2026-05-01", patient=3)
    clinic.log("died", "2026-08-01", patient=6)
    return lambda first, last: programme_report(
        clinic.records, clinic.assessor, Period(date.fromisoformat(first), date.fromisoformat(last))
    )


def members(report):
    return {
        name: ("".join(report.ids[each.counted]), "".join(report.ids[each.among]))
        for name, each in report.tallies.items()
    }


def test_each_measure_holds_the_right_patients_and_its_parts_add_up(year):
    report = year("2026-01-01", "2026-12-31")
    assert members(report) == {
        "patients": ("123457", "1234567"),
        "due_in_period": ("123", "123457"),
        "invited": ("13", "123"),
        "tested_when_due": ("12", "123"),
        "due_test": ("23", "123457"),
        "tested": ("127", "123457"),
        "prediabetes": ("1237", "123457"),
        "prediabetes_retested": ("127", "1237"),
        "referred": ("1", "1237"),
        "completed": ("1", "1"),
        "progressed": ("2", "1237"),
    }
    for by in Breakdown:
        for name in LEADING:
            assert sum(line.tallies[name].count for line in report.lines(by)) == report.tallies[name].count
    months = {line.key: line.tallies for line in report.lines(Breakdown.TIME)}
    assert (months["before"]["prediabetes"].count, months["2026-06"]["progressed"].count) == (3, 1)


def test_an_earlier_period_knows_nothing_of_what_came_later(year):
    found = members(year("2025-01-01", "2025-12-31"))
    assert found["patients"] == ("123456", "123456")
    assert (found["progressed"], found["referred"][0], found["due_test"][0]) == (("", "1236"), "", "")


def progress(clinic, **typed):
    record = clinic.records.patient("1")
    known = record.known_with(cohort_of([record.next_visit(TODAY) | entries(**typed)]), ADA, TODAY)
    return progress_of(clinic.assessor.assess(known).patient(0), hindsight_of(record.visits, clinic.assessor))


@pytest.mark.parametrize("saved", [False, True])
def test_a_woman_who_lost_9_kg_and_left_the_range_is_told_so(clinic, saved):
    clinic.store("2026-01-05", weight=91, hba1c=6.1)
    then, now = clinic.register("2026-01-05").assessment.risk[0], {"weight": 82, "hba1c": 5.4}
    if saved:
        clinic.store("2027-01-02", **now)
    found, say = progress(clinic, **{} if saved else now), Wording()
    weight, hba1c, risk = ([say(each) for each in line] for line in found.compared)
    assert (weight, hba1c[2]) == (["Weight", "91.0 kg (5 January 2026)", "82.0 kg"], "5.4%")
    assert risk[1].startswith(f"{100 * then:.0f} in 100")
    assert " ".join(map(say, found.credits)).startswith(
        "You have lost 9 kg since 5 January 2026. Your blood sugar has"
    )


@pytest.mark.parametrize("now", [{"hba1c": 7.5}, {"hba1c": 6.2}, {"symptoms": "yes"}, {"weight": 45}])
def test_weight_loss_that_may_be_illness_gets_no_praise(clinic, now):
    clinic.store("2026-01-05", weight=91, hba1c=5.2)
    assert not progress(clinic, **{"weight": 82} | now).credits
