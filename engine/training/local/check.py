"""What a study's patients are like, and how much they can support."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, log

import numpy as np

from engine.models.card import CardTable
from engine.models.links import Question
from engine.models.model import Model
from engine.training.evaluation.figures import FEWEST_IN_A_GROUP
from engine.training.evaluation.measures import NORMAL_95
from engine.training.local.sample import LocalSample, within_curve
from engine.variables.catalogue import Variable

_CASES_FOR_A_SLOPE = 200
_SHRINKAGE = 0.9
_SHARE_OF_MOST_R2 = 0.15
"""Riley's cautious assumption for a model that is yet to be fitted."""
_NOTABLE_GAP = 0.3
"""In standard deviations of the model's own population."""


@dataclass(frozen=True)
class DataCheck:
    sentences: tuple[str, ...]
    warnings: tuple[str, ...]
    tables: tuple[CardTable, ...]


def check(study: LocalSample, current: Model) -> DataCheck:
    tables = (flow_table(study), dropped_table(study), _inputs_table(study, current))
    return DataCheck(
        (*_sentences(study), *study.notes),
        study.sample.provenance.limits,
        tuple(each for each in tables if each.rows),
    )


def riley_size(parameters: int, prevalence: float, r_squared: float | None = None) -> int:
    """The patients needed to develop a model of a yes-or-no outcome (Riley et al. 2020, BMJ 368:m441)."""
    most = 1 - (prevalence**prevalence * (1 - prevalence) ** (1 - prevalence)) ** 2
    r2 = r_squared or _SHARE_OF_MOST_R2 * most
    shrunk = (parameters / ((s - 1) * log(1 - r2 / s)) for s in (_SHRINKAGE, r2 / (r2 + 0.05 * most)))
    return ceil(max(*shrunk, (NORMAL_95 / 0.05) ** 2 * prevalence * (1 - prevalence)))


def flow_table(study: LocalSample) -> CardTable:
    rows = (
        ("In the source", study.rows),
        *((f"Left out: {reason}", count) for reason, count in study.left_out.items()),
        ("Used", len(study.sample)),
    )
    return CardTable("Who was counted", ("", "Rows"), rows)


def dropped_table(study: LocalSample) -> CardTable:
    rows = tuple((name, f"{reason[0].upper()}{reason[1:]}.") for name, reason in study.dropped.items())
    return CardTable("Predictors left out", ("Column", "Why"), rows)


def _sentences(study: LocalSample) -> Iterator[str]:
    sample = study.sample
    found = {
        Question.FUTURE: f", of whom {study.cases:,} developed diabetes",
        Question.GLUCOSE: ", each with a fasting glucose",
    }.get(sample.question, f", of whom {study.cases:,} had diabetes")
    yield f"{study.patients:,} patients can be used{found}."
    if study.patients < len(sample):
        yield "Some have several rows. A patient's rows are never split between learning and testing."
    if sample.question is Question.FUTURE and len(sample):
        yield (
            f"{study.outcome_known:.0%} of those who could be followed were retested, "
            f"typically after {np.median(sample.years):.1f} years."
        )
    elif 0 < study.outcome_known < 1:
        yield f"The outcome is known for {study.outcome_known:.0%} of those to whom the question applies."
    if study.shortfall:
        return
    if sample.question is Question.FUTURE:
        later = sample.cases - within_curve(sample, study.years).cases
        beyond = f" {later:,} cases were found later than that, and say little about it." if later else ""
        yield f"Follow-up reaches year {study.years}, and a new model claims nothing past it.{beyond}"
    yield _support(study)


def _support(study: LocalSample) -> str:
    sample = study.sample
    parameters = sum(
        max(1, len(sample.cohort.columns[name].variable.answers) - 1) for name in sample.predictors
    )
    if sample.question is Question.GLUCOSE:
        # Riley's size for an amount: enough to estimate the spread of the errors to within 10%.
        needed = max(234 + parameters, 20 * parameters)
    else:
        needed = riley_size(parameters, sample.cases / len(sample))
    if study.patients >= needed:
        return "That is enough to check the model, to adjust it, and to try fitting a new one."
    adjusting = "adjust it" if study.cases >= _CASES_FOR_A_SLOPE else "adjust its overall level"
    return (
        f"That is enough to check the model and to {adjusting}. "
        f"A sound new model of all {len(sample.predictors)} inputs would take about {needed:,} patients."
    )


def _inputs_table(study: LocalSample, current: Model) -> CardTable:
    cohort, profile = study.sample.cohort, current.manifest.card.profile
    variables = current.variables | {name: cohort.columns[name].variable for name in study.sample.predictors}
    rows, absent = [], []
    for name, variable in variables.items():
        known, theirs = cohort.values(name)[cohort.known(name)], profile.get(name)
        if len(known) < FEWEST_IN_A_GROUP:
            absent += [variable.label] if name in current.inputs else []
            continue
        gap = (known.mean() - theirs.mean) / theirs.deviation if theirs and theirs.deviation else 0.0
        differs = "Higher here" if gap > 0 else "Lower here"
        if variable.kind == "choice" and name != "sex":
            differs = "Differs"
        remark = differs if abs(gap) >= _NOTABLE_GAP else "Alike" if theirs else "Not recorded there"
        rows.append(
            (
                variable.label,
                f"{1 - len(known) / len(cohort):.0%}",
                _mean(variable, float(known.mean())),
                _mean(variable, theirs.mean) if theirs else None,
                remark if name in current.inputs else "Not in the model",
            )
        )
    note = f"The model also reads these, which the patients lack: {', '.join(absent)}." if absent else ""
    columns = ("Input", "Missing", "Average here", "In the model's population", "")
    return CardTable("How these patients differ", columns, tuple(rows), note)


def _mean(variable: Variable, mean: float) -> str | None:
    if len(variable.answers) == 2:
        return f"{mean:.0%} {variable.answers[1]}"
    return None if variable.answers else variable.show(mean)
