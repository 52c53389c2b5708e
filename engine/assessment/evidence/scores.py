"""Published scores, from `resources/scores.toml`. A blank is listed as missing, never taken for "no"."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files

import msgspec
import numpy as np

from engine.arrays import Flags, Floats
from engine.assessment.patient import PublishedScore
from engine.assessment.rules.criteria import answered, any_of
from engine.assessment.rules.limits import is_under, reaches
from engine.assessment.rules.triage import Triage
from engine.text.messages import Chance, Listing, Message, message
from engine.variables.cohort import Cohort
from engine.variables.wording import label_of

Steps = tuple[tuple[float, float], ...]


class PublishedTerm(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    variable: str
    per_unit: float = 0
    steps: Steps = ()
    women: Steps = ()


class Score(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    terms: tuple[PublishedTerm, ...]
    intercept: float = 0
    logit: bool = False
    outcomes: tuple[tuple[int, str, int], ...] = ()
    ages: tuple[int, int] | None = None
    caveats: tuple[str, ...] = ()


SCORES = msgspec.toml.decode((files("resources") / "scores.toml").read_bytes(), type=dict[str, Score])

_LOW_HDL = {"female": {"mmol/L": 1.29, "mg/dL": 50.0}, "male": {"mmol/L": 1.03, "mg/dL": 40.0}}
_IMPAIRED_GLUCOSE = {"mmol/L": 5.6, "mg/dL": 100.0, "g/L": 1.0}
_HIGH_TRIGLYCERIDES = {"mmol/L": 1.7, "mg/dL": 150.0}


@dataclass(frozen=True)
class _Item:
    """A score's question, as 1, 0 or NaN, with the variables that can settle it."""

    values: Floats
    needs: tuple[str, ...]


def score_values(cohort: Cohort) -> dict[str, Floats]:
    """Each score's points or probability for every patient; NaN where an input is missing."""
    items = _items(cohort, np.zeros(len(cohort), dtype=bool))
    return {key: _total(score, cohort, items) for key, score in SCORES.items()}


def published_scores(triage: Triage) -> tuple[PublishedScore, ...]:
    """For a cohort of one."""
    patient = triage.usable
    raised_before = triage.unconfirmed | triage.said_yes("prediabetes_history")
    items = _items(patient, raised_before)
    return tuple(_published(key, score, patient, items) for key, score in SCORES.items())


def _published(key: str, score: Score, patient: Cohort, items: Mapping[str, _Item]) -> PublishedScore:
    value, age = float(_total(score, patient, items)[0]), patient.values("age")[0]
    missing: tuple[str, ...] = ()
    caveats = [Message(f"score_caveat.{each}") for each in score.caveats]
    if score.ages and not score.ages[0] <= age < score.ages[1] + 1:
        caveats.insert(0, message("score_caveat.ages", youngest=score.ages[0], oldest=score.ages[1]))
    if np.isnan(value):
        unsettled = (_item(term, patient, items) for term in score.terms)
        needed = (name for item in unsettled if np.isnan(item.values[0]) for name in item.needs)
        missing, caveats = tuple(name for name in dict.fromkeys(needed) if not patient.known(name)[0]), []
        result = message("score_result.missing", inputs=Listing(tuple(map(label_of, missing))))
    elif score.logit:
        result = message("in_100", count=Chance(value))
    else:
        _, outcome, per_cent = [each for each in score.outcomes if value >= each[0]][-1]
        points = (
            Message("score_result.point") if value == 1 else message("score_result.points", count=int(value))
        )
        result = message(
            f"score_result.{outcome}", points=points, count=per_cent, limit=score.outcomes[-1][0]
        )
    return PublishedScore(
        key=key,
        name=Message(f"score.{key}"),
        question=Message(f"score_question.{key}"),
        value=None if missing else value,
        result=result,
        missing=missing,
        caveats=tuple(caveats),
    )


def _total(score: Score, cohort: Cohort, items: Mapping[str, _Item]) -> Floats:
    total = np.full(len(cohort), float(score.intercept))
    for term in score.terms:
        values = _item(term, cohort, items).values
        total += term.per_unit * values
        if term.women:
            total += np.where(
                answered(cohort, "sex", "male"), _points(term.steps, values), _points(term.women, values)
            )
        elif term.steps:
            total += _points(term.steps, values)
    return 1 / (1 + np.exp(-total)) if score.logit else total


def _points(steps: Steps, values: Floats) -> Floats:
    starts, points = zip(*steps, strict=True)
    reached: Floats = np.array((0, *points))[np.searchsorted(starts, values + 1e-6, side="right")]
    return reached


def _item(term: PublishedTerm, cohort: Cohort, items: Mapping[str, _Item]) -> _Item:
    return items.get(term.variable) or _Item(cohort.values(term.variable), (term.variable,))


def _items(cohort: Cohort, raised_before: Flags) -> dict[str, _Item]:
    """The scores' questions that are not simply one of the catalogue's variables."""
    value, male = cohort.values, answered(cohort, "sex", "male")

    def item(yes: Flags, *needs: str, no: Flags | bool = False) -> _Item:
        """One reason is enough for yes. No takes every input, unless `no` settles it."""
        settled = yes | no | ~any_of(~cohort.known(name) for name in needs)
        return _Item(np.where(settled, yes, np.nan), needs)

    treated, gestational = value("bp_medication") == 1, value("gestational_diabetes") == 1
    fruit, vegetables = value("daily_fruit"), value("daily_vegetables")
    women, men = (is_under(cohort, "hdl", _LOW_HDL[sex]) for sex in ("female", "male"))
    pressure = (value("systolic_bp") > 130) | (value("diastolic_bp") > 85)
    return {
        "past_gestational": item(gestational & ~male, "gestational_diabetes", no=male),
        "told_hypertension": item(treated | (value("hypertension") == 1), "hypertension"),
        "inactive": item(value("active") == 0, "active"),
        "no_daily_produce": item(
            (fruit == 0) & (vegetables == 0),
            "daily_fruit",
            "daily_vegetables",
            no=(fruit == 1) | (vegetables == 1),
        ),
        "high_glucose_found": _Item((raised_before | gestational).astype(np.float64), ()),
        "raised_pressure": item(treated | pressure, "systolic_bp", "diastolic_bp", "bp_medication"),
        "low_hdl": item(np.where(male, men, women), "hdl"),
        "high_triglycerides": item(reaches(cohort, "triglycerides", _HIGH_TRIGLYCERIDES), "triglycerides"),
        "impaired_fasting_glucose": item(
            reaches(cohort, "fasting_glucose", _IMPAIRED_GLUCOSE), "fasting_glucose"
        ),
        "black": item(answered(cohort, "ethnicity", "black"), "ethnicity"),
    }
