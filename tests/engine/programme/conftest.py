from datetime import date

import pytest
from msgspec.structs import replace

from engine.programme.activities import Activity, ActivityKind
from engine.records.patients.assessor import Assessor
from engine.records.programme import StoredRegister
from engine.variables.days import day_number
from tests.engine.records.conftest import assessor, cheap_passwords, created, folder, records  # noqa: F401
from tests.engine.records.made_up import sheet, visit


def day(text):
    return int(day_number(date.fromisoformat(text)))


class MadeUpClinic:
    def __init__(self, stored, judge):
        self.records, self.assessor = stored, judge

    def on(self, today):
        return Assessor(self.assessor.clinic, self.assessor.models, date.fromisoformat(today))

    def store(self, when, patient=1, **typed):
        who = {
            "patient_id": patient,
            "name": f"Made-up {'ABCDEFGHIJKLMNOP'[patient] * 4}",
            "birth_date": f"{1950 + patient}-03-02",
        }
        self.records.imports.store(sheet(visit(when, **who | typed)), self.assessor)

    def register(self, today="2027-01-02"):
        return StoredRegister.read(self.records, self.on(today)).register

    def log(self, kind, when="2027-01-02", until=None, patient=1, **more):
        register = self.register()
        row = list(register.assessment.cohort.text("patient_id")).index(str(patient))
        activity = Activity(
            ActivityKind(kind), day(when), until and day(until), seen=int(register.fingerprints[row])
        )
        return self.records.add_activities([(str(patient), replace(activity, **more))])[0][1]

    def is_listed(self, today="2027-01-02"):
        return bool(self.register(today).due_within(7)[0])


@pytest.fixture
def clinic(records, assessor):  # noqa: F811
    return MadeUpClinic(records, assessor)
