"""Made-up patients in records whose passwords are cheap to check."""

import shutil
from datetime import date

import pytest

from engine.assessment.assessment import assess
from engine.clinic import Clinic
from engine.models.active import ActiveModels
from engine.records.patients.assessor import Assessor
from engine.records.records import Records
from engine.records.vault import keys
from engine.records.vault.server.address import Address
from tests.engine.records.made_up import ADMINISTRATOR, CHEAP, standings

_MODELS = ActiveModels("china")


@pytest.fixture(autouse=True)
def cheap_passwords(monkeypatch):
    monkeypatch.setattr(keys, "COST", CHEAP)


@pytest.fixture
def assessor():
    return Assessor(Clinic(population="china"), _MODELS, date(2027, 1, 2))


@pytest.fixture
def folder(home):
    return home / "records"


@pytest.fixture(params=["file", "server"])
def records_kind(request):
    if request.param == "server" and request.node.get_closest_marker("file_only"):
        pytest.skip("It is about the file itself.")
    return request.param


@pytest.fixture
def created(folder, records_kind, request):
    url = request.getfixturevalue("database") if records_kind == "server" else None
    records, code = Records.create(folder, ADMINISTRATOR)
    if url:
        records = records.connected(*Address.parse(url), ADMINISTRATOR)
        shutil.rmtree(folder / "backups")
    yield records, code
    records.close()


@pytest.fixture
def records(created):
    return created[0]


@pytest.fixture
def code(created):
    return created[1]


@pytest.fixture
def now(records, assessor):
    """A stored patient as the worklist sees them."""

    def patient(patient_id="1"):
        stored = standings(records)
        result = assess(stored.cohort, assessor.clinic, assessor.models, assessor.today, stored.history)
        return result.patient(list(stored.cohort.text("patient_id")).index(patient_id))

    return patient
