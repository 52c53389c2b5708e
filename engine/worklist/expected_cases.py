"""What a worklist adds up to: the cases to expect, and whom to choose when there is room for only some."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from engine.arrays import Floats, Integers
from engine.assessment.assessment import band_limits
from engine.worklist.ranking import Worklist

_NORMAL_95 = 1.96


class Aim(StrEnum):
    TEST = "test"
    """Find diabetes now, among people with no recent test."""
    PREVENT = "prevent"
    """Reach the people most likely to develop it."""


@dataclass(frozen=True)
class Expected:
    """How many cases some people's risks add up to."""

    people: int
    cases: float
    fewest: int
    most: int
    """Where the count falls 19 times in 20 if the risks are right, widened by any that are ranges."""
    ranged: bool
    """Whether most of the risks are shown as ranges, so that `cases` should not be shown alone."""


@dataclass(frozen=True)
class Shortlist:
    rows: Integers
    """The likeliest first."""
    chosen: Expected
    everyone: Expected
    """All who could have been chosen."""


def candidates(worklist: Worklist, rows: Integers, aim: Aim) -> Integers:
    """Those of the rows who can be called, and who have a figure for this aim."""
    rows = worklist.to_call(rows)
    return rows[~np.isnan(_risks(worklist, aim)[rows])]


def expected(worklist: Worklist, rows: Integers, aim: Aim) -> Expected:
    rows = candidates(worklist, rows, aim)
    low = high = risks = _risks(worklist, aim)[rows].astype(float)
    if aim is Aim.PREVENT:
        lowest, highest = worklist.assessment.risk_range
        low, high = np.fmin(lowest[rows], risks), np.fmax(highest[rows], risks)
    fewest, most = round(low.sum() - _margin(low)), round(high.sum() + _margin(high))
    ranged = 2 * int(np.sum(low < high)) > len(rows)
    return Expected(len(rows), float(risks.sum()), max(fewest, 0), min(most, len(rows)), ranged)


def shortlist(worklist: Worklist, rows: Integers, aim: Aim, places: int) -> Shortlist:
    """The people with the highest risks, since no other choice holds more cases."""
    rows = candidates(worklist, rows, aim)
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


def _margin(risks: Floats) -> float:
    return _NORMAL_95 * float(np.sqrt(np.sum(risks * (1 - risks))))
