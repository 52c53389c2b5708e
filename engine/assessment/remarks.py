"""What is said beside a status or a figure, and to whom. The sheet and the page share it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.arrays import Flags
from engine.assessment.codes import Band, Status
from engine.assessment.figures import CohortFigures
from engine.assessment.rules.criteria import any_of, few_studied
from engine.assessment.rules.triage import ROUTINE_LABS, Triage
from engine.clinic import Population
from engine.models.links import Question
from engine.text.messages import Message, Value, message, verbatim
from engine.variables.catalogue import in_group
from engine.variables.cohort import Column, Fault
from engine.variables.wording import label_of

Kind = Literal["finding", "caveat", "prompt", "action"]
"""For the patient; beside the figure; for the clinician; and for the clinician as part of the next step."""


@dataclass(frozen=True)
class Remark:
    kind: Kind
    key: str
    rows: Flags
    variable: str = ""

    def words(self, result: Message | None = None) -> Message:
        """`result` is one patient's value. Without it, the variable's name stands for the result."""
        key = f"{self.kind}.{self.key}"
        return message(key, result=result or label_of(self.variable)) if self.variable else Message(key)


def remarks_on(assessment: CohortFigures) -> list[Remark]:
    return [remark for remark in _every_remark(assessment) if remark.rows.any()]


def _every_remark(assessment: CohortFigures) -> Iterator[Remark]:
    triage, assessed = assessment.triage, assessment.assessed
    urgent = assessment.statuses == Status.URGENT.code
    in_range = triage.diabetes_range & (urgent | (assessment.statuses == Status.DIABETES_RANGE.code))

    def for_each(kind: Kind, key: str, results: Mapping[str, Flags], among: Flags) -> Iterator[Remark]:
        return (Remark(kind, key, rows & among, name) for name, rows in results.items())

    yield Remark("finding", "symptoms", triage.symptoms)
    yield from for_each("finding", "very_high", triage.very_high, urgent)
    yield from for_each("finding", "very_low", triage.very_low, urgent)
    not_yet_told = {
        name: rows & ~triage.very_high.get(name, np.False_) for name, rows in triage.in_diabetes_range.items()
    }
    yield from for_each("finding", "diabetes_range", not_yet_told, in_range)
    yield Remark("finding", "earlier_result", in_range & (triage.history.unresolved > 0))
    yield Remark("finding", "pregnant", in_range & triage.pregnant)
    yield Remark("finding", "under_18", in_range & triage.under_18)
    yield from for_each("finding", "prediabetes", triage.in_prediabetes_range, assessed)
    yield Remark("finding", "high_random", assessed & triage.high_random_glucose, "random_glucose")
    yield Remark("finding", "unconfirmed", assessed & triage.unconfirmed)

    gestational = assessed & triage.said_yes("gestational_diabetes")
    future = assessment.models[Question.FUTURE]
    yield Remark("caveat", "gestational", gestational & ("gestational_diabetes" not in future.inputs))
    yield Remark("caveat", "unseen_result", assessed & _has_unseen_result(triage, future.inputs))
    yield from for_each("caveat", "few_studied", few_studied(triage.usable), assessed)
    yield Remark("caveat", "other_population", assessed & (future.population is Population.OTHER))

    yield Remark("action", "refer", assessment.prediabetes)
    yield Remark("action", "metformin", assessed & triage.metformin_review)
    high = assessment.bands == Band.HIGH.code
    yield Remark("prompt", "high_despite_test", high & ~triage.prediabetes & ~assessment.test_due_now)
    yield Remark("prompt", "gestational", gestational)
    yield Remark("prompt", "unreliable_hba1c", triage.unreliable_hba1c & (assessed | in_range))
    stale = triage.stale
    yield from for_each(
        "prompt", "stale", {name: stale[name] for name in in_group("glucose") if name in stale}, assessed
    )
    old_labs = [stale[name] for name in ROUTINE_LABS if name in stale]
    if old_labs:
        yield Remark("prompt", "stale_labs", assessed & any_of(old_labs))


def _has_unseen_result(triage: Triage, inputs: tuple[str, ...]) -> Flags:
    """A raised result that the figure does not reflect, because it is old or the model does not take it."""
    seen = np.zeros(len(triage.entered), dtype=bool)
    for name, raised in triage.in_prediabetes_range.items():
        seen |= raised & triage.usable.known(name) & (name in inputs)
    return (triage.prediabetes | triage.unconfirmed | triage.high_random_glucose) & ~seen


def missing_words(name: str) -> Message:
    return Message(f"problem.missing_{name}")


MEDICINE_WORDS = Message("problem.medicine")


def fault_words(column: Column, row: int) -> Message:
    """The column, the cell, the cause and the remedy."""
    variable, fault = column.variable, Fault(column.faults[row])
    unit = variable.units[column.units[row]]
    values: dict[str, Value] = {
        "column": message("problem.column", header=column.header) if column.header else label_of(variable),
        "cell": _shortened(column.said(row)),
    }
    if column.derived is not None and column.derived[row]:
        source = "bmi" if variable.name == "bmi" else "date"
        return message(f"problem.derived_{source}", value=f"{column.typed[row]:.0f}")
    if fault is Fault.IMPOSSIBLE and variable.kind == "number" and variable.possible:
        low, high = (f"{round(end, max(unit.decimals, 1)):g}" for end in variable.possible_in(unit))
        return message("problem.out_of_range", low=low, high=f"{high} {unit.symbol}".strip(), **values)
    if fault is Fault.UNREADABLE:
        return message(
            f"problem.unreadable_{variable.kind}", choices=verbatim(", ".join(variable.answers)), **values
        )
    if fault is Fault.CONFLICT and variable.name in _CHECKED_AGAINST:
        return message("problem.contradicts", other=Message(f"against.{variable.name}"), **values)
    return message(f"problem.{fault.name.lower()}", **values)


_CHECKED_AGAINST = ("bmi", "age", "birth_date", "systolic_bp", "diastolic_bp")
_LONGEST_CELL = 40


def _shortened(cell: str) -> str:
    one_line = " ".join(cell.split())
    return one_line if len(one_line) <= _LONGEST_CELL else one_line[:_LONGEST_CELL] + "…"
