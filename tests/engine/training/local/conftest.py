from datetime import date

import pytest

from build.made_up_clinics import MadeUpClinic, sheet_columns, write_columns
from engine.clinic import Clinic
from engine.models.links import Question
from engine.sheets.importing import import_file
from engine.sheets.mapping import ColumnMapping
from engine.training.local.outcome import OutcomeChoice, Sampling
from engine.training.local.sample import local_sample_of, local_sample_of_sheet
from engine.training.local.training import train
from engine.training.run import Run

TODAY = date(2027, 1, 2)


@pytest.fixture(scope="session")
def local_sample_at():
    """The local sample of a made-up clinic's patients."""

    def make(clinic, size, seed=0):
        return local_sample_of(clinic.patients(size, seed)[0], clinic.model, Clinic(), TODAY)

    return make


@pytest.fixture
def local_sample_with(tmp_path):
    """The local sample of a sheet of sound made-up patients, with these further columns."""

    def make(columns, outcome="outcome", time=None, question=Question.FUTURE, **more):
        clinic = MadeUpClinic(question)
        size = len(next(iter(columns.values())))
        cohort = MadeUpClinic().patients(size)[0].cohort
        sheet = write_columns(tmp_path / "made-up.csv", sheet_columns(cohort) | columns)
        choice = OutcomeChoice(question, outcome, time, **({"sampling": Sampling.EVERYONE} | more))
        imported = import_file(sheet, reserved=choice.reserved, today=TODAY)
        return local_sample_of_sheet(imported, choice, ColumnMapping(), clinic.model, Clinic(), TODAY)

    return make


@pytest.fixture(scope="session")
def recalibrated(local_sample_at):
    """The result for a clinic with far more diabetes than the model expects, followed for three years."""
    clinic = MadeUpClinic(shift=1.0, followed=(1, 3.2))
    return train(local_sample_at(clinic, 1500), clinic.model, None, Run())
