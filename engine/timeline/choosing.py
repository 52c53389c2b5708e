"""Which of a variable's facts stands on a day."""

from dataclasses import dataclass, field, replace

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.assessment.rules.dates import first_known
from engine.timeline.facts import NONE, RANKS, Facts, Mark, at
from engine.variables.days import months_after

_RECENT_MONTHS = 12
_TIMELESS = ("patient_id", "name", "birth_date", "age", "sex", "ethnicity")
"""What a later visit says of these was as true before."""


@dataclass(frozen=True)
class Occasions:
    """Who is asked about, and when. Each array has a value for each row of the answer."""

    patients: Integers
    days: Floats
    """The day that the patient is judged on."""
    known_by: Floats
    """Facts dated after this day are left out."""
    rows: Integers
    """The timeline's row that is being judged, whose own entries are kept, or `NONE`."""
    _earlier: dict[int, Floats] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.patients)

    def months_before(self, months: float) -> Floats:
        if months not in self._earlier:
            self._earlier[int(months)] = months_after(self.days, -int(months))
        return self._earlier[int(months)]


def latest(facts: Facts, asked: Occasions, among: Flags) -> Integers:
    """An undated fact never displaces one that is dated within the last year, and has not run out."""
    dated, undated = (facts.last(asked.patients, by, among) for by in (asked.known_by, None))
    if (undated == NONE).all():
        return dated
    stands = at(facts.days, dated) >= _worth_of_undated(facts, undated, asked)
    return np.where(stands | (undated == NONE), dated, undated)


def standing(facts: Facts, asked: Occasions, last_visit: Floats) -> Integers:
    """The latest, but for a denial that cannot undo a yes, and a stray fault that a year has overtaken."""
    weak = _is_weak(facts)
    found = latest(facts, asked, ~weak)
    if weak.any():
        found = np.where(found == NONE, latest(facts, asked, weak), found)
    if facts.variable.name in _TIMELESS and (found == NONE).any() and np.isfinite(asked.known_by).any():
        ever = replace(asked, known_by=np.full(len(asked), np.inf))
        found = np.where(found == NONE, latest(facts, ever, facts.sound), found)
    if not facts.sound.all() and not facts.variable.decides_status:
        old = at(np.where(facts.sound, np.nan, true_on(facts)), found) < months_after(
            last_visit, -_RECENT_MONTHS
        )
        found = np.where(old, latest(facts, asked, facts.sound), found)
    return found


def own_facts(facts: Facts, asked: Occasions) -> Integers:
    """The position of the fact that each judged row itself holds."""
    if (asked.rows == NONE).all():
        return asked.rows
    # The spare last place is where `NONE` leads.
    places = np.full(max(facts.rows.max(), asked.rows.max()) + 2, NONE)
    places[facts.rows] = np.arange(len(facts))
    return np.where(asked.rows == NONE, NONE, places[asked.rows])


def with_own(facts: Facts, asked: Occasions, found: Integers, own: Integers) -> Integers:
    """A row shows its own entry, unless a newer one is known, or it is a no that something else outweighs."""
    if (own == NONE).all():
        return found
    variable, column = facts.variable, facts.column
    if variable.name == "patient_id":
        return np.where(own == NONE, found, own)
    denies = column.values == 0 if variable.kind == "yes_no" else _is_weak(facts)
    overtaken = at(np.where(facts.dated, facts.days, np.nan), found) > at(facts.days, own, -np.inf)
    overtaken |= at(facts.dated, found, False) & at(np.isnan(facts.days), own, False)
    yields = at(denies, own, False) | (overtaken & at(facts.sound & ~_is_affirmed(facts), own, False))
    return np.where((own == NONE) | (yields & (found != NONE)), found, own)


def true_on(facts: Facts) -> Floats:
    """The day that each fact holds for, as far as anyone has said."""
    return np.where(facts.dated, facts.days, facts.placed)


def recency(facts: Facts, asked: Occasions, found: Integers) -> Floats:
    """A number by which the facts of two variables can be put in order. NaN where there is none."""
    days = np.where(
        at(facts.dated, found, True), at(facts.days, found), _worth_of_undated(facts, found, asked)
    )
    return np.asarray(days + at(facts.ranks, found) / RANKS)


def _worth_of_undated(facts: Facts, found: Integers, asked: Occasions) -> Floats:
    """The first day whose facts outweigh these undated ones."""
    recent = asked.months_before(min(facts.variable.lasts_months or _RECENT_MONTHS, _RECENT_MONTHS))
    return np.minimum(first_known(at(facts.days, found), recent), recent)


def _is_affirmed(facts: Facts) -> Flags:
    return np.asarray((facts.column.values == 1) & (facts.variable.group == "safety"))


def _is_weak(facts: Facts) -> Flags:
    """Such a fact counts only where there is no other. Only staff, in the form, can take back a diagnosis."""
    weak, variable = facts.marked(Mark.IMPLIED), facts.variable
    if variable.lifelong:
        says_so = facts.column.values == variable.answers.index(variable.lifelong)
        typed = (facts.ranks > 0) & facts.sound
        weak |= ~says_so & ~typed & np.isin(facts.patients, facts.patients[says_so])
    return weak
