"""Records that a released Glycast wrote must open, whole, in every later one."""

import json
import zipfile
from contextlib import closing
from datetime import date
from pathlib import Path

import msgspec
import pytest

from engine.clinic import Clinic
from engine.models.active import ActiveModels
from engine.records.patients.assessor import Assessor
from engine.records.records import Records
from engine.records.vault import keys, schema
from engine.records.vault.archive import Archive
from engine.records.vault.keys import RECOVERY, Login
from engine.text.messages import Message
from engine.variables.wording import Wording
from tests.engine.records.made_up import ADMINISTRATOR, CHEAP, NURSE, visit
from tests.formats.make_records import contents


@pytest.fixture(params=range(1, len(schema.STEPS) + 1))
def backup(request):
    return Path(__file__).with_name(f"records-{request.param}.glycast-backup")


@pytest.fixture
def expected(backup):
    return json.loads(backup.with_suffix(".json").read_text(encoding="utf-8"))


@pytest.fixture
def records(backup, tmp_path):
    with zipfile.ZipFile(backup) as archive:
        archive.extractall(tmp_path)
    with closing(Records.open(tmp_path, ADMINISTRATOR)) as records:
        yield records


def messages_in(part):
    if isinstance(part, Message):
        yield part
    elif isinstance(part, msgspec.Struct | tuple):
        for each in part if isinstance(part, tuple) else msgspec.structs.astuple(part):
            yield from messages_in(each)


def test_everything_in_the_database_is_read(records, expected):
    assert contents(records) == expected["contents"]
    assert records.accounts.verify(NURSE)


def test_every_report_reprints_with_its_figure_in_both_languages(records):
    for patient_id in records.worklist().cohort.text("patient_id"):
        for saved in records.patient(patient_id).assessments:
            report = records.report(saved.number)
            assert report.status is saved.status
            assert (report.future.figure if report.future else 0) == pytest.approx(saved.risk or 0, rel=1e-4)
            assert all(Wording(language)(each) for each in messages_in(report) for language in ("en", "es"))


def test_the_records_take_new_visits(records):
    assessor = Assessor(Clinic(population="us"), ActiveModels("us"), date(2027, 6, 1))
    saved = records.save(visit(None, patient_id="3", name=None, fasting_glucose=7.3), assessor)
    assert records.report(saved.number).step == "review_for_diagnosis"


def test_the_backup_restores_with_its_recovery_code(backup, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(keys, "COST", CHEAP)
    login = Login(RECOVERY, expected["recovery_code"])
    with closing(Records.restore(tmp_path, Archive(backup), login, ADMINISTRATOR)) as restored:
        assert contents(restored) == expected["contents"]
    assert Archive(backup).clinic.name == "Made-up Clinic"
