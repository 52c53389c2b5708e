"""Where the wizard's patients come from. Everything here runs off the window's thread."""

from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Self

from engine.clinic import Clinic
from engine.models.links import Question
from engine.models.model import Model
from engine.sheets.importing import Imported, interpret, settled
from engine.sheets.mapping import ColumnMapping
from engine.sheets.read.table import SheetTable
from engine.text.messages import Message
from engine.training.local.check import DataCheck, check
from engine.training.local.outcome import Kind, Observed, OutcomeChoice, kind_of, observed_at_visit
from engine.training.local.performance import Performance, performance_of
from engine.training.local.predictors import offered
from engine.training.local.sample import LocalSample, local_sample_of, local_sample_of_sheet

if TYPE_CHECKING:
    from engine.records.patients.outcomes import StoredOutcomes


@dataclass(frozen=True)
class SheetSource:
    table: SheetTable
    mapping: ColumnMapping
    kinds: dict[str, Kind]
    """Every column, with what it would be as an outcome."""
    own_columns: dict[str, Message | None]
    """The columns that Glycast does not know, each with any reason why it cannot be a predictor."""

    @classmethod
    def of(cls, table: SheetTable, mapping: ColumnMapping, imported: Imported, today: date) -> Self:
        kinds = {header: kind_of(header, cells, today) for header, cells in table.columns.items()}
        return cls(table, mapping, kinds, offered(imported, today))

    def local_sample(self, choice: OutcomeChoice, current: Model, clinic: Clinic, today: date) -> LocalSample:
        own = current.manifest.extra_variables
        imported = settled(interpret(self.table, self.mapping, today, choice.reserved, current.inputs, own))
        return local_sample_of_sheet(imported, choice, self.mapping, current, clinic, today)


@dataclass(frozen=True)
class StoredSource:
    """Each stored patient at their first visit, with what their later ones showed."""

    followed: "StoredOutcomes"

    def local_sample(self, choice: OutcomeChoice, current: Model, clinic: Clinic, today: date) -> LocalSample:
        followed = self.followed
        if choice.question is not Question.FUTURE:
            return local_sample_of(
                observed_at_visit(choice.question, followed.cohort), current, clinic, today
            )
        observed = Observed(
            question=choice.question,
            cohort=followed.cohort,
            target=followed.target,
            described=Message("outcome_is.later_visit"),
            years=followed.years,
            healthy_at=followed.healthy_at,
            at_baseline=followed.at_baseline,
        )
        return local_sample_of(observed, current, clinic, today)


Source = SheetSource | StoredSource


@dataclass(frozen=True)
class Examined:
    local: LocalSample
    current: Model
    check: DataCheck
    performance: Performance | None
    """None where the patients are too few."""


def examine(source: Source, choice: OutcomeChoice, current: Model, clinic: Clinic, today: date) -> Examined:
    local = source.local_sample(choice, current, clinic, today)
    performance = None if local.shortfall else performance_of(current, local)
    return Examined(local, current, check(local, current), performance)
