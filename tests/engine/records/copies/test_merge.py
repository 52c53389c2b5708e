"""A clinic and its van part, each works on, and each merges the other's backup."""

from contextlib import closing

import pytest

from engine.errors import GlycastError
from engine.records.copies.review import Dispute, PatientPair
from engine.records.patients.follow_up import FollowUp
from engine.records.programme import StoredRegister
from engine.records.records import Records
from engine.records.vault.archive import Archive
from tests.engine.records.made_up import (
    ADMINISTRATOR,
    NAME,
    TODAY,
    entries,
    latest_visit,
    sheet,
    standings,
    visit,
)

ANA, TOM = (
    {"name": "Ana Made-up", "birth_date": "1961-01-05"},
    {"name": "Tom Other", "birth_date": "1950-07-08"},
)


def state(records):
    stored = standings(records)
    return {
        "patients": {
            each: (
                "".join(closing.outcome for closing in record.closings[-1:]),
                [saved.key for saved in record.assessments],
                record.other_ids,
                latest_visit(records, each),
            )
            for each in stored.cohort.text("patient_id")
            for record in [records.patient(each)]
        },
        "imports": sorted((each.key, each.visits) for each in records.imports.all()),
        "waiting": records.waiting.count(),
        "review": records.review.all(),
        "documents": records.documents.all(""),
    }


@pytest.fixture
def van(records, assessor, tmp_path):
    records.save(visit(hba1c=6.0), assessor)
    records.imports.store(sheet(visit(patient_id="2", **TOM), source="Other_labs.csv"), assessor)
    with closing(
        Records.restore(tmp_path / "van", Archive(records.backups.make(assessor.clinic)), ADMINISTRATOR)
    ) as van:
        yield van


@pytest.fixture
def meet(records, van, assessor, tmp_path):
    """Merges both ways, twice, and checks that all of it comes to the same. Returns the visits by id."""

    def merged():
        for name, copy in (("clinic", records), ("van", van)):
            copy.backups.export(tmp_path / f"{name}.zip", assessor.clinic)
        found = []
        for again in (False, True):
            for copy, name in ((records, "van"), (van, "clinic")):
                outcome = copy.merge_backup(Archive(tmp_path / f"{name}.zip"), ADMINISTRATOR, TODAY)
                assert not (again and (outcome.visits or outcome.patients or outcome.events))
                found.append(state(copy))
        assert found[1:] == found[:1] * 3
        return {each: len(records.patient(each).visits) for each in found[0]["patients"]}

    return merged


def test_each_gains_the_others_work_and_a_waiting_result_finds_its_patient(records, van, meet, assessor):
    records.imports.store(sheet(entries(patient_id="7", visit_date="2026-12-01", hba1c=6.1)), assessor)
    records.follow_up(["2"], FollowUp.BOOKED)
    van.save(visit(patient_id="7", **ANA), assessor)
    van.save(visit("2026-06-01", fasting_glucose=5.9), assessor)
    van.documents.set("letter/a", "Dear")
    assert meet() == {"1": 2, "2": 1, "7": 2}
    assert (records.documents.get("letter/a"), state(van)["patients"]["2"][0]) == ("Dear", "booked")
    assert len(records.log.search("patient 7: new visit")) == 1
    assert [each.patient_id for each in records.search("ana", TODAY)] == ["7"]


def test_a_call_made_without_the_vans_result_does_not_close_it(records, van, meet, assessor):
    van.save(visit(hba1c=8.5), assessor)
    for _ in range(3):
        records.follow_up(["1"], FollowUp.DECLINED)
    meet()
    assert StoredRegister.read(records, assessor).register.due_within(0)[0]


@pytest.mark.parametrize("where", ["clinic", "van"])
def test_an_erased_patient_stays_erased_under_any_key(records, van, meet, assessor, where):
    eraser, other = (records, van) if where == "clinic" else (van, records)
    for copy in (eraser, other):
        copy.save(visit(patient_id="7", **ANA), assessor)
    other.save(visit(patient_id="2", hba1c=7, **TOM), assessor)
    for patient_id in ("2", "7"):
        eraser.erase(patient_id)
    assert meet() == {"1": 1}
    for copy in (records, van):
        assert copy.log.search("other_labs") == []
        assert not {each.subject for each in copy.log.search()} & {
            "patient 2: new visit",
            "patient 7: new visit",
        }
        assert copy.backups.is_due()


def test_one_sheet_imported_on_both_is_kept_once_with_its_correction(records, van, meet, assessor):
    for copy in (records, van):
        copy.imports.store(sheet(visit(patient_id="7", hba1c=9.6, **ANA), visit(patient_id="8")), assessor)
    van.save(visit(patient_id="7", hba1c=5.6, **ANA), assessor, corrects=van.patient("7").latest(TODAY))
    records.save(visit("2026-01-01", patient_id="7", **ANA), assessor)
    assert meet() == {"1": 1, "2": 1, "7": 2, "8": 1}
    assert latest_visit(records, "7")["hba1c"].text == "5.6"


def test_a_person_registered_on_both_is_offered_for_merging(records, van, meet, assessor):
    records.save(visit(patient_id="7", **ANA), assessor)
    van.save(visit(patient_id="V1", hba1c=6, **ANA), assessor)
    meet()
    (pair,) = records.review.all()
    assert (type(pair), [each.patient_id for each in pair.patients]) == (PatientPair, ["7", "V1"])
    records.merge("V1", "7", TODAY)
    van.merge("7", "V1", TODAY)
    assert (sorted(meet().values()), van.review.all()) == ([1, 1, 2], [])


def test_two_people_who_were_given_one_id_are_kept_apart(records, van, meet, assessor):
    records.save(visit(patient_id="7", **ANA), assessor)
    van.save(visit(patient_id="7", name="Eve Third"), assessor)
    assert [each[:2] for each in meet()] == ["1", "2", "7-", "7-"]
    assert records.find("7") is None
    records.review.keep_apart(*records.review.all())
    meet()
    assert van.review.all() == []


def test_two_corrections_are_combined_and_a_disputed_value_gives_no_figure(records, van, meet, assessor, now):
    key = records.patient("1").latest(TODAY)
    records.save(visit(hba1c=5.5, weight=90), assessor, corrects=key)
    van.save(visit(hba1c=6.3, height=170), assessor, corrects=key)
    meet()
    assert [latest_visit(records, "1")[name].text for name in ("weight", "height")] == ["90", "170"]
    assert (now().status, now().future) == ("needs_review", None)
    (dispute,) = records.review.all()
    assert (type(dispute), {each.entry.text for each in dispute.corrections}) == (Dispute, {"5.5", "6.3"})
    records.settle(dispute, dispute.corrections[0].entry, assessor)
    meet()
    assert (now().status, van.review.all()) == ("assessed", [])


def test_what_was_undone_or_corrected_on_one_is_so_on_both(records, van, meet, assessor):
    records.imports.undo(records.imports.all()[0].key, TODAY)
    records.correct_id("1", "100", TODAY)
    van.save(visit("2026-06-01", patient_id="2", **TOM), assessor)
    van.save(visit("2026-06-01"), assessor)
    assert meet() == {"100": 2, "2": 1}
    assert (van.find("1"), van.patient("100").identity.name) == (None, NAME)


def test_another_clinics_backup_is_refused(records, assessor, tmp_path):
    with closing(Records.create(tmp_path / "other", ADMINISTRATOR)[0]) as other:
        backup = Archive(other.backups.make(assessor.clinic))
    with pytest.raises(GlycastError, match="not a copy"):
        records.merge_backup(backup, ADMINISTRATOR, TODAY)
