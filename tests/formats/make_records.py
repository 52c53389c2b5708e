"""Makes the fixture of today's records format, from made-up patients: `python -m tests.formats.make_records`.

Run it once when a format is released. The fixtures of earlier formats are never made again.
"""

import json
import tempfile
from contextlib import closing
from datetime import date
from pathlib import Path

from engine.clinic import Clinic
from engine.models.active import ActiveModels
from engine.records.patients.assessor import Assessor
from engine.records.patients.follow_up import FollowUp
from engine.records.records import Records
from engine.records.vault import keys, schema
from engine.variables.catalogue import Variable
from engine.variables.entries import cohort_of, visit_of
from engine.variables.visit import Entry
from tests.engine.records.made_up import ADMINISTRATOR, CHEAP, NURSE, entries, sheet, standings, visit


def contents(records):
    """What a later version must still read, as plain data."""
    stored = standings(records)
    patients = {}
    for patient_id in stored.cohort.text("patient_id"):
        record = records.patient(patient_id)
        patients[patient_id] = {
            "follow_ups": [[each.outcome.value, each.who] for each in record.closings],
            "versions": [
                {
                    "entries": _plain(visit_of(record.versions, position)),
                    "faults": {
                        name: int(column.faults[position])
                        for name, column in record.versions.columns.items()
                        if column.faults[position]
                    },
                    "saved": [str(each.day), each.who, each.replaced, each.status.value, each.model],
                    "risk": each.risk,
                }
                for position, each in enumerate(record.assessments)
            ],
        }
    return {
        "accounts": {each.name: each.is_administrator for each in records.accounts.all()},
        "imports": [[each.source, each.visits] for each in records.imports.all()],
        "changes": [[each.who, each.subject] for each in records.log.search("patient", action="changed")],
        "patients": patients,
    }


def _plain(typed):
    return {name: [entry.text, entry.unit] for name, entry in typed.items()}


def _fill(records, assessor):
    records.accounts.add(NURSE)
    first = records.save(visit("2025-11-03", fasting_glucose=("180", "mg/dL")), assessor)
    full = {"smoking": "former", "general_health": "good", "family_history": "yes", "alt": "<5", "hdl": 1.2}
    records.save(visit("2025-11-03", fasting_glucose=("108", "mg/dL"), **full), assessor, corrects=first.key)
    records.unlock(NURSE)
    records.save(visit("2026-12-01", patient_id="002", name="测试病人", triglycerides=1.9), assessor)
    village = Variable(name="village", label="Village", group="own", kind="choice", choices=("hill", "lake"))
    rows = [
        entries(patient_id="1", visit_date="2026-05-04", weight=("176", "lb")),
        visit("2026-01-05", patient_id="3", name="Made-up Range", hba1c=("52", "mmol/mol")),
        visit("2026-06-05", patient_id="3", name="Made-up Range", hba1c=5.8),
        visit("2026-10-01", patient_id="4", name="Made-up Cleared", fasting_glucose=7.1),
        visit(patient_id="5", name="Made-up Faulty", waist=999, hdl="ask lab", smoking="pipe dream"),
        entries(age=61, sex="male", bmi=27) | {"village": Entry("lake")},
    ]
    records.imports.store(cohort_of(rows, [village]), assessor)
    records.imports.store(sheet(rows[1], visit(patient_id="6", name="Made-up Known", hba1c=9)), assessor)
    for patient_id, outcome in (("3", "booked"), ("4", "not_confirmed"), ("6", "confirmed")):
        records.follow_up([patient_id], FollowUp(outcome))
    records.unlock(ADMINISTRATOR)


def main():
    keys.COST = CHEAP
    clinic = Clinic(population="us", name="Made-up Clinic")
    stem = Path(__file__).with_name(f"records-{len(schema.STEPS)}")
    with tempfile.TemporaryDirectory() as folder:
        records, code = Records.create(Path(folder), ADMINISTRATOR)
        with closing(records):
            _fill(records, Assessor(clinic, ActiveModels(clinic.population), date(2027, 1, 2)))
            expected = {"recovery_code": code, "contents": contents(records)}
            stem.with_suffix(".json").write_text(json.dumps(expected) + "\n", encoding="utf-8")
            made = records.backups.make(clinic)
        stem.with_suffix(made.suffix).write_bytes(made.read_bytes())


if __name__ == "__main__":
    main()
