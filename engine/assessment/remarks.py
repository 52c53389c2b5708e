"""What is said beside a status or a figure, and to whom. The sheet and the page share it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.arrays import Flags
from engine.assessment.codes import Band, Status
from engine.assessment.figures import CohortFigures
from engine.assessment.rules.criteria import any_of, few_studied
from engine.assessment.rules.triage import Triage
from engine.models.links import Question
from engine.text.messages import Message, message
from engine.variables.catalogue import ROUTINE_LABS, in_group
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
    yield from for_each("caveat", "few_studied", few_studied(triage.usable, triage.guideline), assessed)
    yield Remark("caveat", "other_population", assessed & future.is_shown_as_range)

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
