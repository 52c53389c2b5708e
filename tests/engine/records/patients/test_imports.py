from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from engine.assessment.assessment import assess
from engine.errors import GlycastError
from engine.records.exports import conflict_table
from engine.sheets.importing import import_file
from engine.timeline.sheet import View, judged
from engine.variables.entries import visit_of
from tests.engine.records.made_up import ADA, TODAY, entries, sheet, standings, visit
from tests.paths import SHEETS


@pytest.mark.parametrize("name", ["clean.csv", "edge_cases.csv"])
def test_a_stored_sheet_gives_the_results_that_it_gave_as_a_sheet(records, assessor, name):
    cohort = import_file(SHEETS / name, today=assessor.today).cohort
    records.imports.store(cohort, assessor)
    stored = standings(records)
    order = [list(stored.cohort.text("patient_id")).index(each) for each in cohort.text("patient_id")]
    settings = (assessor.clinic, assessor.models, assessor.today)
    alone = judged(cohort, View.BY_PATIENT, ADA, TODAY)
    before, after = (
        assess(alone.cohort, *settings, alone.history),
        assess(stored.cohort, *settings, stored.history).take(order),
    )
    np.testing.assert_array_equal(after.steps, before.steps)
    np.testing.assert_array_equal(after.risks, before.risks)
    np.testing.assert_array_equal(after.next_test_due, before.next_test_due)
    for row, patient_id in enumerate(cohort.text("patient_id")):
        assert visit_of(records.patient(patient_id).visits.entries, 0) == visit_of(cohort, row)


def test_the_same_file_adds_nothing_on_another_day_or_in_another_order(records, assessor):
    anonymous = entries(age=50, sex="male", bmi=30)
    rows = [visit(), visit(None, patient_id="2", name=None), anonymous, anonymous]
    first = records.imports.store(sheet(*rows), assessor)
    assert (len(first.new), first.new_patients, first.without_id) == (4, 4, 2)
    again = sheet(*reversed(rows))
    again = replace(again, columns=dict(reversed(again.columns.items())))
    second = records.imports.store(again, replace(assessor, today=date(2027, 6, 1)))
    assert (second.new, second.repeated) == ([], 4)
    assert (len(records.visits()), len(records.imports.all())) == (4, 1)


def test_row_numbers_never_join_two_sheets_people(records, assessor):
    def numbered(**typed):
        return sheet(*(entries(patient_id=number, sex="male", bmi=30, **typed) for number in (1, 2, 4)))

    records.save(visit(fasting_glucose=7.5), assessor)
    last_year, this_year = numbered(age=70, fasting_glucose=8), numbered(age=30)
    assert records.imports.store(last_year, assessor).new_patients == 3
    assert not records.judged(this_year, View.BY_ROW, ADA, TODAY).cohort.known("fasting_glucose").any()
    assert records.imports.store(this_year, assessor).new_patients == 3
    assert records.imports.store(last_year, assessor).new == []


def test_a_repeated_id_is_one_patient_with_every_distinct_row(records, assessor):
    rows = sheet(visit(weight=80), visit("2025-01-01"), visit(weight=80), visit(weight=81))
    assert records.imports.store(rows, assessor).repeated == 1
    assert records.visits().values("weight").tolist() == [82, 80, 81]


def test_an_id_with_another_name_or_birth_date_is_raised_and_not_merged(records, assessor):
    records.save(visit("2025-01-01"), assessor)
    rows = sheet(
        visit(name="Zebedia Married"),
        visit(birth_date="1999-01-01"),
        visit(patient_id="2", name="First Made-up"),
        visit(patient_id="2", name="Second Made-up"),
    )
    review = records.imports.store(rows, assessor)
    assert ([each.row for each in review.conflicts], review.new) == ([0, 1, 3], [2])
    assert review.conflicts[2].known.identity.name == "First Made-up"
    assert conflict_table(rows, review.conflicts).size == records.waiting.count() == 3

    records.imports.store(rows, assessor, same_person=[0])
    assert (records.patient("1").identity.name, records.waiting.count()) == ("Zebedia Married", 2)
    assert [each.row for each in records.imports.review(rows, TODAY).conflicts] == [1, 3]
    assert records.imports.review(sheet(visit(weight=70)), TODAY).conflicts == []


def test_sex_and_age_tell_strangers_apart(records, assessor):
    records.imports.store(sheet(entries(patient_id="1", age=71, sex="male", bmi=30, hba1c=7.5)), assessor)
    for other in ({"age": 71, "sex": "female"}, {"age": 24, "sex": "male"}):
        her = sheet(entries(patient_id="1", bmi=22, **other))
        assert not records.judged(her, View.BY_ROW, ADA, TODAY).cohort.known("hba1c")[0]
        assert records.imports.store(her, assessor).waiting == [0]


def test_an_undated_sheet_falls_due_from_the_day_that_it_was_said_to_be_of(records, assessor, now):
    records.imports.store(sheet(visit(None, hba1c=6.1, symptoms="yes")), assessor, dated=date(2026, 3, 1))
    records.imports.store(sheet(visit(None, hba1c=6.1, weight=80)), assessor, dated=date(2026, 12, 1))
    assert (now().status, now().next_test_due) == ("assessed", date(2027, 3, 1))


def test_undo_puts_everything_back(records, assessor, now):
    records.save(visit("2026-06-01", fasting_glucose=5.2), assessor)
    before = now()
    records.imports.store(sheet(visit(hba1c=9), visit(patient_id="2")), assessor)
    (stored,) = records.imports.all()
    assert records.imports.undo(stored.key, TODAY) == stored.visits == 2
    assert (now(), records.count(), records.imports.all()) == (before, 1, [])
    with pytest.raises(GlycastError, match="undone already"):
        records.imports.undo(stored.key, TODAY)


def test_undo_keeps_what_was_corrected_since_or_came_in_another_sheet(records, assessor):
    shared, corrected, alone, other = (visit(patient_id=each) for each in "abcd")
    records.imports.store(sheet(shared, corrected, alone), assessor)
    records.imports.store(sheet(shared, other), assessor)
    records.save(corrected | entries(weight=70), assessor, corrects=records.patient("b").latest(TODAY))
    second, first = records.imports.all()
    records.imports.undo(first.key, TODAY)
    assert sorted(standings(records).cohort.text("patient_id")) == ["a", "b", "d"]
    records.imports.undo(second.key, TODAY)
    assert records.imports.review(sheet(corrected), TODAY).new == []
    assert standings(records).cohort.values("weight").tolist() == [70]


@pytest.mark.parametrize("at", [0.2, 1])
def test_a_cancelled_import_stores_nothing(records, assessor, at):
    def cancel(share):
        if share == at:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        records.imports.store(sheet(visit()), assessor, progress=cancel)
    assert (records.count(), len(records.visits()), records.imports.all()) == (0, 0, [])


def test_dates_in_doubt_are_not_stored_as_today(records, assessor):
    with pytest.raises(GlycastError, match="day or the month first"):
        records.imports.store(replace(sheet(visit(None)), unsettled=frozenset({"visit_date"})), assessor)
