"""The settings, models and date that a saved figure came from, kept so that it can be printed again."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import msgspec

from engine.assessment.assessment import Assessment, assess
from engine.clinic import Clinic
from engine.models.active import ActiveModels
from engine.models.links import Question
from engine.models.saved import read_model
from engine.records.patients.recall import Recalled
from engine.records.vault.database import Sql


class Basis(msgspec.Struct, frozen=True, kw_only=True):
    day: date
    population: str | None
    guideline: str
    raised_from: float
    high_from: float
    model_name: str
    horizon: int
    versions: dict[Question, str]


@dataclass(frozen=True)
class Assessor:
    clinic: Clinic
    models: ActiveModels
    today: date

    @classmethod
    def as_it_was(cls, sql: Sql, basis: Basis) -> Self:
        """For an imported visit, whose models are in the database."""
        archives = (
            sql.execute("SELECT archive FROM models WHERE version = ?", (version,)).fetchone()[0]
            for version in basis.versions.values()
        )
        clinic = Clinic(
            population=basis.population,
            guideline=basis.guideline,
            raised_from=basis.raised_from,
            high_from=basis.high_from,
        )
        return cls(clinic, ActiveModels(basis.population).replaced_by(map(read_model, archives)), basis.day)

    def assess(self, visits: Recalled) -> Assessment:
        return assess(visits.cohort, self.clinic, self.models, self.today, visits.history)

    def keep(self, sql: Sql) -> int:
        """The number of this basis, which is stored once."""
        clinic, future = self.clinic, self.models[Question.FUTURE]
        basis = Basis(
            day=self.today,
            population=clinic.population,
            guideline=clinic.guideline,
            raised_from=clinic.raised_from,
            high_from=clinic.high_from,
            model_name=future.manifest.name,
            horizon=int(future.curve_link.horizon),
            versions={question: self.models[question].saved.version for question in Question},
        )
        encoded = msgspec.json.encode(basis)
        sql.execute("INSERT OR IGNORE INTO bases (basis) VALUES (?)", (encoded,))
        return int(sql.execute("SELECT number FROM bases WHERE basis = ?", (encoded,)).fetchone()[0])

    def keep_models(self, sql: Sql) -> None:
        for saved in (self.models[question].saved for question in Question):
            if not sql.execute("SELECT 1 FROM models WHERE version = ?", (saved.version,)).fetchone():
                sql.execute("INSERT INTO models VALUES (?, ?)", (saved.version, saved.to_bytes()))
