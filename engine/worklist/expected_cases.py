"""What a worklist adds up to: the cases to expect, and whom to choose when there is room for only some."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from engine.arrays import Floats, Integers
from engine.assessment.assessment import band_limits
from engine.assessment.evidence.adjusted import NORMAL_90
from engine.models.links import Question, with_hazard_ratio
from engine.worklist.ranking import Worklist


class Aim(StrEnum):
    TEST = "test"
    """Find diabetes now, among people who have had no test and are due one."""
    PREVENT = "prevent"
    """Reach the people most likely to develop it."""


@dataclass(frozen=True)
class Expected:
    """How many cases some people's risks add up to."""

    people: int
    cases: float
    fewest: int
    most: int
    """Where the count falls 9 times in 10, allowing for how far clinics differ."""


@dataclass(frozen=True)
class Shortlist:
    rows: Integers
    """The likeliest first."""
    chosen: Expected
    everyone: Expected
    """All who could have been chosen."""


def candidates(worklist: Worklist, rows: Integers, aim: Aim) -> Integers:
    """Those of the rows who are not set aside, and who have a figure for this aim."""
    rows = worklist.present(rows)
    return rows[~np.isnan(_risks(worklist, aim)[rows])]


def choosable(worklist: Worklist, rows: Integers, aim: Aim) -> Integers:
    """For a test, those who are due one. For prevention, those who have not been referred."""
    wanted = worklist.register.due_within(0) if aim is Aim.TEST else worklist.not_referred
    return candidates(worklist, rows[wanted[rows]], aim)


def expected(worklist: Worklist, rows: Integers, aim: Aim) -> Expected:
    rows = candidates(worklist, rows, aim)
    risks = _risks(worklist, aim)[rows].astype(float)
    factor = np.exp(NORMAL_90 * worklist.assessment.models[Question.FUTURE].clinics_differ)
    low, high = with_hazard_ratio(risks, 1 / factor), with_hazard_ratio(risks, factor)
    cases, chance = float(risks.sum()), NORMAL_90 * np.sqrt(np.sum(risks * (1 - risks)))
    fewest, most = cases - np.hypot(cases - low.sum(), chance), cases + np.hypot(high.sum() - cases, chance)
    return Expected(len(rows), cases, max(round(fewest), 0), min(round(most), len(rows)))


def shortlist(worklist: Worklist, rows: Integers, aim: Aim, places: int) -> Shortlist:
    """The people with the highest risks, since no other choice holds more cases."""
    rows = choosable(worklist, rows, aim)
    chosen = rows[np.argsort(-_risks(worklist, aim)[rows], kind="stable")[:places]]
    return Shortlist(chosen, expected(worklist, chosen, aim), expected(worklist, rows, aim))


def distribution(worklist: Worklist, rows: Integers) -> tuple[Floats, Integers]:
    """The edges of bins of risk, in 100, and the people in each."""
    assessment = worklist.assessment
    in_100 = 100 * assessment.risk[candidates(worklist, rows, Aim.PREVENT)]
    highest = max(in_100.max(initial=0), 100 * band_limits(assessment.clinic, assessment.horizon)[-1])
    step = 1 if highest < 50 else 2.5
    counts, edges = np.histogram(in_100, np.arange(highest // step + 2) * step)
    return edges, counts


def _risks(worklist: Worklist, aim: Aim) -> Floats:
    return worklist.assessment.undiagnosed_risk if aim is Aim.TEST else worklist.assessment.risk
