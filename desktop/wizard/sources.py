"""Where the wizard's patients come from. Everything here runs off the window's thread."""

from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING, Self

from engine.assessment.evidence.adjusted import adjusted
from engine.clinic import Clinic
from engine.models.links import Question
from engine.models.model import Model
from engine.sheets.importing import Imported, interpret, settled
from engine.sheets.mapping import ColumnMapping
from engine.sheets.read.table import SheetTable
from engine.text.messages import Message, message, passage
from engine.training.evaluation import Predictions
from engine.training.local.check import DataCheck, check
from engine.training.local.groups import grouping_of
from engine.training.local.outcome import Kind, Observed, OutcomeChoice, kind_of, observed_at_visit
from engine.training.local.performance import Performance, performance_of
from engine.training.local.predictors import offered
from engine.training.local.sample import LocalSample, local_sample_of, local_sample_of_sheet, source_in_words
from engine.training.local.shown import predict_shown
from engine.training.local.verdict import Trained
from engine.training.monitoring.drift import laboratory_shift, reasons_to_check
from engine.training.monitoring.laboratory import check_up_population, correct_for_laboratory
from engine.variables.cohort import Cohort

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
    subgroups: tuple[str, ...]
    """The columns that results could be reported by."""

    @classmethod
    def of(cls, table: SheetTable, mapping: ColumnMapping, imported: Imported, today: date) -> Self:
        kinds = {header: kind_of(header, cells, today) for header, cells in table.columns.items()}
        subgroups = tuple(header for header in imported.table.columns if grouping_of(imported, header))
        return cls(table, mapping, kinds, offered(imported, today), subgroups)

    def local_sample(self, choice: OutcomeChoice, current: Model, clinic: Clinic, today: date) -> LocalSample:
        imported = self._imported(choice.reserved, current, today)
        return local_sample_of_sheet(imported, choice, self.mapping, current, clinic, today)

    def population(self, current: Model, today: date) -> tuple[Cohort, Message]:
        cohort = self._imported((), current, today).cohort
        return cohort, source_in_words(cohort)

    def _imported(self, reserved: tuple[str, ...], current: Model, today: date) -> Imported:
        own, inputs = current.manifest.extra_variables, adjusted(current).inputs
        return settled(interpret(self.table, self.mapping, today, reserved, inputs, own))


@dataclass(frozen=True)
class StoredSource:
    """Each stored patient at their first visit, with what their later ones showed."""

    followed: "StoredOutcomes"

    def local_sample(self, choice: OutcomeChoice, current: Model, clinic: Clinic, today: date) -> LocalSample:
        followed, (cohort, source) = self.followed, self.population(current, today)
        if choice.question is not Question.FUTURE:
            observed = observed_at_visit(choice.question, cohort)
        else:
            observed = Observed(
                question=choice.question,
                cohort=cohort,
                target=followed.target,
                described=Message("outcome_is.later_visit"),
                years=followed.years,
                healthy_at=followed.healthy_at,
                at_baseline=followed.at_baseline,
            )
        return local_sample_of(replace(observed, notes=(source,)), current, clinic, today)

    def population(self, current: Model, today: date) -> tuple[Cohort, Message]:
        return self.followed.cohort, message("reading.records", rows=len(self.followed.cohort))

    def check_due(self, current: Model, clinic: Clinic, checked: date | None, today: date) -> Message | None:
        """Why the `future` model should be checked again, if it should."""
        local = self.local_sample(OutcomeChoice(Question.FUTURE, ""), current, clinic, today)
        reasons = [*laboratory_shift(self.followed.cohort, checked, today)]
        reasons += reasons_to_check(local, current, checked, today)
        return message("drift.due", reasons=passage(reasons)) if reasons else None


Source = SheetSource | StoredSource


@dataclass(frozen=True)
class Examined:
    local: LocalSample
    current: Model
    check: DataCheck
    predictions: Predictions
    performance: Performance


def examine(source: Source, choice: OutcomeChoice, current: Model, clinic: Clinic, today: date) -> Examined:
    local = source.local_sample(choice, current, clinic, today)
    predictions = predict_shown(current, local.sample)
    return Examined(
        local, current, check(local, current), predictions, performance_of(current, local, predictions)
    )


def examine_laboratory(
    source: Source, current: Model, clinic: Clinic, today: date
) -> tuple[LocalSample, Trained]:
    found = check_up_population(*source.population(current, today), current, clinic, today)
    return found.local, correct_for_laboratory(found, current)
