"""Backups, restoring, erasure, and what a bad disk or a bad file does."""

import errno
import json
import os
import zipfile
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from engine.errors import GlycastError
from engine.records.exports import patient_table
from engine.records.patients.follow_up import FollowUp
from engine.records.records import Records
from engine.records.vault import attempts, backups, database, restoring, schema, store
from engine.records.vault.archive import Archive
from engine.records.vault.backups import worth_keeping
from engine.records.vault.errors import Damaged, TooNew, WrongPassword
from engine.records.vault.keys import RECOVERY, Login
from tests.engine.records.made_up import (
    ADMINISTRATOR,
    NAME,
    NURSE,
    files_under,
    latest_visit,
    sheet,
    standings,
    visit,
)


def ids_in(records):
    return sorted(standings(records).cohort.text("patient_id"))


def flip_a_bit(path, share=0.5):
    content = bytearray(path.read_bytes())
    content[int(len(content) * share)] ^= 1
    path.write_bytes(content)


def decrypted(records):
    """Every row of every table."""
    with records.store.database.reading() as sql:
        tables = {
            name for column in ("content", "patient", "subject", "mark") for name in sql.tables_with(column)
        }
        return repr([sql.execute(f"SELECT * FROM {name}").fetchall() for name in tables])


@pytest.fixture
def backup(records, assessor, tmp_path):
    records.save(visit(), assessor)
    records.backups.export(path := tmp_path / "clinic.glycast-backup", assessor.clinic)
    return path


@pytest.mark.parametrize("by_code", [False, True])
def test_a_backup_restores_on_another_machine(records, code, backup, assessor, tmp_path, by_code):
    logins = (Login(RECOVERY, code), NURSE) if by_code else (ADMINISTRATOR,)
    with closing(Records.restore(tmp_path / "elsewhere", Archive(backup), *logins)) as restored:
        key = records.patient("1").assessments[0].key
        assert restored.report(key) == records.report(key)
    with closing(Records.open(tmp_path / "elsewhere", logins[-1])) as reopened:
        assert latest_visit(reopened, "1") == visit()
        assert reopened.may_administer
    assert Archive(backup).clinic == assessor.clinic


def test_a_restore_keeps_todays_accounts_and_log_and_can_be_taken_back(records, backup, assessor):
    records.accounts.add(NURSE)
    records.accounts.renew_recovery_code()
    records.save(visit(patient_id="2"), assessor)
    records.restore_over(Archive(backup), ADMINISTRATOR)
    assert ids_in(records) == ["1"]
    assert records.accounts.verify(NURSE)
    assert [len(records.log.search(each)) for each in ("patient 1:", "patient 2:", "restored")] == [1, 1, 1]
    (set_aside,) = records.backups.all()
    records.restore_over(Archive(set_aside.path), NURSE)
    assert ids_in(records) == ["1", "2"]


@pytest.mark.parametrize("harm", ["bit", "cut", "database", "other file", "password"])
def test_a_bad_backup_changes_nothing(records, backup, assessor, folder, harm):
    records.save(visit(patient_id="2"), assessor)
    if harm == "bit":
        flip_a_bit(backup)
    elif harm == "cut":
        backup.write_bytes(backup.read_bytes()[:-5000])
    elif harm == "database":
        with zipfile.ZipFile(backup) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        with zipfile.ZipFile(backup, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content[:-4096] + bytes(4096) if name == "records.db" else content)
    elif harm == "other file":
        backup.write_text("id,name")
    login = Login(ADMINISTRATOR.name, "a guess") if harm == "password" else ADMINISTRATOR
    with pytest.raises(
        GlycastError, match="password is wrong" if harm == "password" else "clinic.* is damaged"
    ):
        records.restore_over(Archive(backup), login)
    assert ids_in(records) == ["1", "2"]
    assert not list(folder.glob("staged*"))


@pytest.mark.file_only
def test_a_lost_key_file_costs_no_visit_saved_since_the_backup(records, backup, assessor, folder):
    records.save(visit(patient_id="2"), assessor)
    records.close()
    (folder / "keys.json").unlink()
    with closing(Records.restore(folder, Archive(backup), ADMINISTRATOR)) as restored:
        assert ids_in(restored) == ["1", "2"]


def test_a_backup_is_due_after_a_change_and_is_copied_to_the_second_folder(records, assessor, tmp_path):
    assert records.backups.is_due()
    records.backups.set_second_folder(tmp_path)
    (others := tmp_path / "00000000-20200101-000000-000000.glycast-backup").touch()
    made = [records.backups.make(assessor.clinic) for _ in range(5)]
    records.audit("viewed", "patient 1")
    assert not records.backups.is_due(timedelta(0))
    records.save(visit(), assessor)
    assert (records.backups.is_due(timedelta(0)), records.backups.is_due()) == (True, False)
    assert [each.path for each in records.backups.all()] == made[:1:-1]
    assert {path.name for path in tmp_path.iterdir()} == {others.name, *(path.name for path in made[2:])}


def test_rotation_keeps_the_last_hours_days_and_months():
    end = datetime(2027, 1, 20, 12, tzinfo=UTC)
    kept = worth_keeping([end - timedelta(hours=hours) for hours in range(24 * 400)])
    ages = sorted((end - time) / timedelta(days=1) for time in kept)
    assert (len(ages), sum(age < 0.1 for age in ages), sum(age < 7 for age in ages)) == (14, 3, 9)
    assert 120 < ages[-1] < 160


@pytest.mark.file_only
def test_moving_the_records_takes_the_backups_and_leaves_nothing(records, assessor, folder, tmp_path):
    def fail():
        raise GlycastError("verbatim", text="The settings were not saved.")

    records.save(visit(), assessor)
    records.backups.make(assessor.clinic)
    with pytest.raises(GlycastError, match="settings"):
        restoring.move(records.store, tmp_path / "new", fail)
    assert not files_under(tmp_path)
    restoring.move(records.store, tmp_path / "new", lambda: None)
    records.save(visit(patient_id="2"), assessor)
    records.close()
    assert not folder.exists()
    with closing(Records.open(tmp_path / "new", ADMINISTRATOR)) as moved:
        assert (ids_in(moved), len(moved.backups.all())) == (["1", "2"], 1)


def test_erasure_reaches_the_tables_the_log_and_the_backups(records, assessor, folder, tmp_path):
    def patient(**typed):
        return visit(patient_id="ZQ-4471", phone="555-0199", **typed)

    records.backups.set_second_folder(tmp_path)
    records.imports.store(sheet(patient(hba1c=7), source=f"{NAME}.csv"), assessor)
    records.save(patient(name="Zebedia Married"), assessor, same_as="ZQ-4471")
    records.save(visit(patient_id="ZQ-44710", name="Made-up Other"), assessor)
    records.follow_up(["ZQ-4471"], FollowUp.CONFIRMED)
    records.audit("printed", "patient ZQ-4471")
    old = records.backups.make(assessor.clinic)
    records.restore_over(Archive(old), ADMINISTRATOR)

    old_key = records.store.secret.database
    records.erase("ZQ-4471")
    assert records.store.secret.database != old_key
    assert {path.name for path in folder.glob("*.db*")} <= {"records.db"}
    held = decrypted(records).replace("ZQ-44710", "").replace("zq 44710", "").lower()
    assert [
        each for each in ("zebedia", "quillfeather", "zq-4471", "zq 4471", "555-0199") if each in held
    ] == []
    assert [each.subject for each in records.log.search(action="printed")] == ["patient (erased)"]
    assert ids_in(records) == ["ZQ-44710"]

    assert records.backups.is_due()
    fresh = records.backups.make(assessor.clinic)
    assert list(fresh.parent.iterdir()) == [fresh]
    assert [path.name for path in tmp_path.iterdir()] == [fresh.name]


def test_a_patients_export_holds_every_version_and_follow_up(records, assessor):
    saved = records.save(visit(fasting_glucose=("130", "mg/dL")), assessor)
    records.save(visit(fasting_glucose=("103", "mg/dL")), assessor, corrects=saved.key)
    records.follow_up(["1"], FollowUp.CONTACTED)
    table = patient_table(records.patient("1"), assessor.clinic)
    lines = [line[:4] for line in zip(*next(iter(table.parts)), strict=True)]
    assert {
        ("2 January 2027", "Visit, since corrected", "Fasting glucose", "7.2 mmol/L (entered as 130 mg/dL)"),
        ("2 January 2027", "Visit", "Fasting glucose", "5.7 mmol/L (entered as 103 mg/dL)"),
        ("2 January 2027", "Visit", "Date of birth", "2 March 1970"),
    } <= set(lines)
    assert lines[-1][1:3] == ("Follow-up", "Contacted")


@pytest.mark.parametrize("file", ["QUILLFEATHER_labs.csv", "zquillfeather2026.xlsx", "Zebedia.csv"])
def test_erasure_takes_any_part_of_the_name_out_of_file_names(records, assessor, file):
    records.imports.store(sheet(visit(), source=file), assessor)
    records.imports.store(sheet(visit(patient_id="2", name="Made-up Other")), assessor)
    records.audit("imported", f"{file}: 1 rows")
    records.erase("1")
    assert (file in decrypted(records), "export.csv" in decrypted(records)) == (False, True)


def test_a_clock_that_is_set_back_keeps_no_old_backup_and_drops_no_entry(records, assessor, monkeypatch):
    class LastYear(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) - timedelta(days=365)

    records.save(visit(), assessor)
    first = records.backups.make(assessor.clinic)
    for module in (backups, store):
        monkeypatch.setattr(module, "datetime", LastYear)
    records.audit("printed", "patient 1")
    assert records.backups.make(assessor.clinic) == records.backups.all()[0].path
    records.restore_over(Archive(first), ADMINISTRATOR)
    assert len(records.log.search(action="printed")) == 1
    records.erase("1")
    assert [records.backups.make(assessor.clinic)] == [each.path for each in records.backups.all()]


@pytest.mark.file_only
def test_a_backup_restores_over_an_empty_database_file(records, backup, folder):
    records.close()
    os.truncate(folder / "records.db", 0)
    with closing(Records.restore(folder, Archive(backup), ADMINISTRATOR)) as restored:
        assert ids_in(restored) == ["1"]


@pytest.mark.file_only
@pytest.mark.parametrize("later_backup", ["here", "found afterwards"])
def test_a_lost_key_file_and_a_backup_with_an_older_key_lose_nothing(
    records, backup, assessor, folder, tmp_path, later_backup
):
    records.accounts.renew_recovery_code()
    later = records.backups.make(assessor.clinic)
    later = later if later_backup == "here" else later.rename(tmp_path / "stick.zip")
    records.save(visit(patient_id="2"), assessor)
    records.close()
    (folder / "keys.json").unlink()
    with closing(Records.restore(folder, Archive(backup), ADMINISTRATOR)) as restored:
        if later_backup != "here":
            (set_aside,) = restored.backups.all()
            for path in (later, set_aside.path):
                restored.restore_over(Archive(path), ADMINISTRATOR)
        assert ids_in(restored) == ["1", "2"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes.")
def test_no_other_user_can_read_the_records_or_a_backup(records, backup, assessor, folder):
    made = records.backups.make(assessor.clinic)
    files = (folder, backup, made, *folder.glob("*.json"), *folder.glob("*.db*"))
    assert {path.stat().st_mode & 0o077 for path in files} == {0}


def test_wrong_passwords_are_slowed_until_a_right_one(records, folder, monkeypatch):
    monkeypatch.setattr(attempts, "sleep", (waits := []).append)
    records.close()
    for _ in range(9):
        with pytest.raises(WrongPassword):
            Records.open(folder, Login(ADMINISTRATOR.name, "a guess"))
    for _ in range(2):
        Records.open(folder, ADMINISTRATOR).close()
    assert waits == [1, 2, 4, 8, 16, 30, 30]


@pytest.mark.file_only
class TestNothingChanges:
    @pytest.fixture
    def closed(self, records, assessor, folder):
        records.save(visit(), assessor)
        records.close()
        return folder

    def refused(self, folder, error, words, login=ADMINISTRATOR):
        before = files_under(folder)
        with pytest.raises(error, match=words):
            Records.open(folder, login)
        assert files_under(folder) == before

    def test_a_wrong_password(self, closed):
        self.refused(closed, WrongPassword, "password is wrong", Login(ADMINISTRATOR.name, "a guess"))

    def test_what_is_deleted_or_sorted_leaves_no_trace_on_disk(self, records):
        with records.store.database.reading() as sql:
            assert sql.execute("PRAGMA secure_delete").fetchone() == (1,)
            assert sql.execute("PRAGMA temp_store").fetchone() == (2,)

    def test_a_second_instance(self, records, folder):
        self.refused(folder, GlycastError, "open in another Glycast")

    @pytest.mark.parametrize("name", ["keys.json", "records.db"])
    @pytest.mark.parametrize("harm", ["start", "middle", "end", "cut", "empty", "missing"])
    def test_a_damaged_file(self, closed, name, harm):
        path = closed / name
        if harm == "missing":
            path.unlink()
        elif harm in ("cut", "empty"):
            os.truncate(path, path.stat().st_size // 2 if harm == "cut" else 0)
        else:
            flip_a_bit(path, {"start": 0.001, "middle": 0.51, "end": 0.99}[harm])
        self.refused(closed, Damaged, "Restore the records from a backup")

    def test_new_records_over_what_is_left_of_old_ones(self, closed):
        (closed / "keys.json").unlink()
        before = files_under(closed)
        with pytest.raises(GlycastError, match="already holds"):
            Records.create(closed, NURSE)
        assert files_under(closed) == before

    def test_a_newer_schema(self, closed, monkeypatch):
        with monkeypatch.context() as later:
            later.setattr(schema, "STEPS", (*schema.STEPS, "CREATE TABLE novelty (x);"))
            with closing(Records.open(closed, ADMINISTRATOR)) as upgraded:
                assert latest_visit(upgraded, "1") == visit()
        self.refused(closed, TooNew, "newer Glycast")

    def test_a_newer_key_file(self, closed):
        (closed / "keys.json").write_text(json.dumps({"format": 2}))
        self.refused(closed, TooNew, "newer Glycast")

    def test_an_upgrade_that_fails_halfway(self, closed, monkeypatch):
        monkeypatch.setattr(schema, "STEPS", (*schema.STEPS, "DROP TABLE repeats;", "DROP TABLE absent;"))
        before = files_under(closed)
        with pytest.raises(Exception, match="absent"):
            Records.open(closed, ADMINISTRATOR)
        assert before.items() <= files_under(closed).items()

    def test_a_read_only_folder(self, closed, monkeypatch):
        # Permissions do not hold for the root user, as whom tests often run.
        monkeypatch.setattr(os, "access", lambda path, mode: False)
        self.refused(closed, GlycastError, "read-only")

    def test_a_disk_too_full_for_an_import(self, closed, assessor, monkeypatch):
        monkeypatch.setattr(database, "_SETTINGS", database._SETTINGS + "PRAGMA max_page_count = 60;")
        with closing(Records.open(closed, ADMINISTRATOR)) as records:
            with pytest.raises(GlycastError, match="is full"):
                records.imports.store(sheet(*(visit(patient_id=f"N{n}") for n in range(999))), assessor)
            assert (ids_in(records), records.imports.all()) == (["1"], [])

    def test_a_disk_too_full_for_a_backup_or_a_new_key(self, records, assessor, folder, monkeypatch):
        def full(_descriptor):
            raise OSError(errno.ENOSPC, "No space left on device")

        records.accounts.add(NURSE)
        good = records.backups.make(assessor.clinic)
        with monkeypatch.context() as disk:
            disk.setattr(os, "fsync", full)
            for act in (
                lambda: records.backups.make(assessor.clinic),
                lambda: records.accounts.remove(NURSE.name),
            ):
                with pytest.raises(GlycastError, match="No space left"):
                    act()
        assert list(good.parent.iterdir()) == [good]
        records.save(visit(), assessor)
        records.close()
        with closing(Records.open(folder, NURSE)) as reopened:
            assert ids_in(reopened) == ["1"]
