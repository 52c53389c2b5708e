"""What drives risk across a cohort: each patient's own reasons, side by side."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.assessment.assessment import Assessment
from engine.assessment.evidence.adjusted import adjusted
from engine.assessment.reasons.effects import effects_of
from engine.models.links import Question
from engine.progress import Progress, unwatched
from engine.variables.catalogue import Variable

MOST_PATIENTS = 20_000
MOST_PATIENTS_BY_SHAP = 60
"""A model that is not explained exactly takes about a second a patient."""
_STEPS = 20


@dataclass(frozen=True)
class CohortReasons:
    """One row a patient, and one column for each input that some of them have, the most important first."""

    variables: tuple[Variable, ...]
    values: Floats
    """NaN where unknown."""
    effects: Floats
    """How far the input moves the patient's figure, as in their own waterfall; 0 where it is unknown."""
    answered: int
    """The patients who have this answer. Past a limit, the rows are a random sample of them."""

    @property
    def importance(self) -> Floats:
        """Each input's mean effect, up or down."""
        return np.asarray(np.abs(self.effects).mean(axis=0))


def answered(assessment: Assessment, rows: Integers, question: Question) -> Integers:
    return rows[~np.isnan(assessment.figures(question)[rows])]


def cohort_reasons(
    assessment: Assessment,
    rows: Integers,
    question: Question,
    progress: Progress = unwatched,
) -> CohortReasons:
    """At least one of the rows must have the answer."""
    model, rows = assessment.models[question], answered(assessment, rows, question)
    most = MOST_PATIENTS if model.explains_exactly else MOST_PATIENTS_BY_SHAP
    sample = rows if len(rows) <= most else np.random.default_rng(0).choice(rows, most, replace=False)
    patients = assessment.take(sample).triage.usable
    parts = []
    for start in range(0, len(sample), most // _STEPS):
        progress(start / len(sample))
        parts.append(effects_of(model, patients.take(slice(start, start + most // _STEPS))).values)
    whole = adjusted(model)
    values = patients.matrix(whole.inputs)
    # That an input was not measured is no finding about the patients.
    effects = np.where(np.isnan(values), 0, np.concatenate(parts))
    order = [
        each for each in np.argsort(-np.abs(effects).mean(axis=0)) if not np.isnan(values[:, each]).all()
    ]
    variables = tuple(whole.variables[whole.inputs[each]] for each in order)
    return CohortReasons(variables, values[:, order], effects[:, order], len(rows))
