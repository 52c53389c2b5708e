"""Ids, merges and rows that wait. All patients are made up."""

import pytest

from engine.assessment.codes import Status
from engine.errors import GlycastError
from engine.records.patients.follow_up import FollowUp
from tests.engine.records.made_up import ADA, NURSE, TODAY, entries, sheet, standings, visit


def result(patient_id, hba1c=7.5):
    return entries(patient_id=patient_id, test_date="2026-12-01", hba1c=hba1c)


def ids(records):
    return standings(records).cohort.text("patient_id").tolist()


@pytest.mark.parametrize("typed", [False, True])
def test_a_bare_result_waits_until_its_patient_arrives(records, assessor, now, typed):
    assert records.imports.store(sheet(result("1")), assessor).waiting == [0]
    assert (records.count(), records.waiting.all(ADA, TODAY).alarming) == (0, 1)
    records.save(visit(), assessor) if typed else records.imports.store(sheet(visit()), assessor)
    assert (now().status, records.waiting.count()) == (Status.DIABETES_RANGE, 0)


def test_a_result_waits_again_when_its_patients_import_is_undone(records, assessor):
    records.imports.store(sheet(visit()), assessor)
    records.imports.store(sheet(result("1")), assessor)
    records.imports.undo(records.imports.all()[-1].key, TODAY)
    assert (records.count(), records.waiting.count()) == (0, 1)


def test_a_waiting_result_is_given_to_the_patient_who_is_chosen(records, assessor, now):
    records.imports.store(sheet(visit(), result("LAB-9"), result("LAB-9", 7.7)), assessor)
    key = records.waiting.all(ADA, TODAY).keys[0]
    with pytest.raises(GlycastError, match="cannot make a new one"):
        records.waiting.assign(key, None, TODAY)
    records.waiting.assign(key, "1", TODAY)
    assert (now().values, records.waiting.count(), records.patient("1").other_ids) == ({}, 0, ["LAB-9"])


def test_a_stranger_under_a_known_id_can_become_a_patient_of_their_own(records, assessor, now):
    records.save(visit(hba1c=5), assessor)
    records.imports.store(sheet(visit(name="Tom Other", sex="male", hba1c=8)), assessor)
    given = records.waiting.assign(records.waiting.all(ADA, TODAY).keys[0], None, TODAY)
    assert (now(given).name, now(given).status, now().status) == ("Tom Other", "diabetes_range", "assessed")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("lab_id", ["LAB-9", None])
def test_a_national_number_finds_the_patient_under_another_id(records, assessor, now, order, lab_id):
    for row in [visit(national_id="943 476 5919"), result(lab_id) | entries(national_id="9434765919")][
        ::order
    ]:
        records.imports.store(sheet(row), assessor)
    assert (ids(records), now().status) == (["1"], Status.DIABETES_RANGE)
    assert [each.patient_id for each in records.search("943-476-5919", TODAY)] == ["1"]


def test_someone_who_resembles_a_stored_patient_is_asked_about(records, assessor):
    records.save(visit(), assessor)
    again = visit(patient_id="2", name="Quillfeather, Zebedia M", weight=70)
    assert records.resembling(again).patient_id == "1"
    assert records.resembling(visit(patient_id="2", name="Ana Ruiz")) is records.resembling(visit()) is None
    assert records.imports.store(sheet(again), assessor, unasked=True).waiting == [0]
    records.imports.store(sheet(again), assessor, same_person=[0])
    assert (ids(records), records.patient("2").patient_id, records.waiting.count()) == (["1"], "1", 0)


def test_rows_without_an_id_are_one_patient_by_name_and_date_of_birth(records, assessor):
    for day in ("2026-01-01", "2027-01-01"):
        records.imports.store(sheet(visit(day, patient_id=None)), assessor)
    assert (records.count(), len(records.visits())) == (1, 2)


def test_a_corrected_id_keeps_the_history_and_frees_the_old_one(records, assessor, now):
    records.save(visit(hba1c=6), assessor)
    records.imports.store(sheet(result("7")), assessor)
    records.correct_id("1", " 7 ", TODAY)
    records.save(visit(name="Ana Ruiz", birth_date="1980-01-01"), assessor)
    assert (now("7").status, now("1").status, now("1").name) == ("diabetes_range", "assessed", "Ana Ruiz")
    with pytest.raises(GlycastError, match="belongs to Ana Ruiz"):
        records.correct_id("7", "1", TODAY)


def test_a_merge_keeps_both_histories_and_can_be_undone(records, assessor, now):
    records.save(visit("2026-06-01", hba1c=5.2), assessor)
    records.save(visit("2026-09-01", patient_id="2", fasting_glucose=7.5), assessor)
    before = now("1")
    records.merge("2", "1", TODAY)
    records.imports.store(sheet(result("2", 7.0)), assessor)
    assert (ids(records), now().step) == (["1"], "review_for_diagnosis")
    assert [records.report(each.key).status for each in records.patient("2").assessments][:2] == [
        "assessed",
        "diabetes_range",
    ]
    records.unmerge(*records.patient("1").merged, TODAY)
    assert (ids(records), now("1"), now("2").step) == (["1", "2"], before, "review_for_diagnosis")


def test_only_an_administrator_merges(records, assessor):
    records.imports.store(sheet(visit(), visit(patient_id="2")), assessor)
    records.accounts.add(NURSE)
    records.unlock(NURSE)
    with pytest.raises(GlycastError, match="Only an administrator"):
        records.merge("2", "1", TODAY)


@pytest.mark.file_only
def test_erasure_clears_every_table_of_every_record_of_the_patient(records, assessor):
    records.imports.store(sheet(visit(patient_id="ZQ-1"), visit(patient_id="ZQ-2")), assessor)
    records.imports.store(sheet(visit(patient_id="ZQ-3")), assessor, unasked=True)
    records.follow_up(["ZQ-2"], FollowUp.BOOKED)
    records.merge("ZQ-2", "ZQ-1", TODAY)
    records.correct_id("ZQ-1", "ZQ-9", TODAY)
    with records.store.changing() as sql:
        sql.execute("CREATE TABLE novelty AS SELECT patient FROM identifiers")
    records.erase("ZQ-2")
    with records.store.database.reading() as sql:
        left = {
            table: sql.execute(f"SELECT * FROM {table}").fetchall() for table in sql.tables_with("patient")
        }
    assert ("novelty" in left, any(left.values()), records.log.search("ZQ")) == (True, False, [])


def test_a_row_whose_id_was_rounded_away_makes_no_patient(records, assessor):
    assert records.imports.store(sheet(visit(patient_id="3.20123E+17")), assessor).waiting == [0]


@pytest.mark.parametrize(
    "row",
    [
        visit(patient_id="A07", name="Zebedia Married", hba1c=7.8),
        visit(patient_id="A07", birth_date="1970-02-03", hba1c=7.8),
        visit(patient_id="B9", hba1c=7.8),
        result("a07"),
    ],
)
def test_a_patient_has_no_figure_while_a_row_waits_that_may_be_theirs(records, assessor, now, row):
    records.save(visit("2026-01-10", patient_id="A07", hba1c=5.2), assessor)
    records.imports.store(sheet(row), assessor, unasked=True)
    assert now("A07").status is Status.NEEDS_REVIEW
    assert records.patient("A07").known_today(ADA, TODAY).history.row_waits.all()
    records.waiting.discard(records.waiting.all(ADA, TODAY).keys)
    assert now("A07").status is Status.ASSESSED


def test_a_bare_result_under_a_disputed_id_goes_to_neither_by_itself(records, assessor, now):
    records.save(visit("2026-01-10", hba1c=5.2), assessor)
    records.imports.store(sheet(visit(name="Tom Other", sex="male")), assessor)
    assert now().status is Status.ASSESSED
    records.imports.store(sheet(result("1")), assessor)
    records.save(visit(), assessor)
    bare, tom = records.waiting.all(ADA, TODAY).keys
    given = records.waiting.assign(tom, None, TODAY)
    assert records.waiting.all(ADA, TODAY).keys == [bare]
    records.waiting.assign(bare, given, TODAY)
    assert (now().status, now(given).status) == (Status.ASSESSED, Status.DIABETES_RANGE)


def test_strangers_are_neither_merged_nor_given_each_others_rows(records, assessor):
    records.save(visit(), assessor)
    records.save(visit(patient_id="2", name="Tom Other", sex="male"), assessor)
    records.imports.store(sheet(visit(name="Tim Third", sex="male")), assessor)
    with pytest.raises(GlycastError, match="differ in more than one"):
        records.merge("2", "1", TODAY)
    with pytest.raises(GlycastError, match="differ in more than one"):
        records.waiting.assign(records.waiting.all(ADA, TODAY).keys[0], "1", TODAY)
