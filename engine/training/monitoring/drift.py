"""Watching a clinic's stored patients for signs that the `future` model is due a check."""

from collections.abc import Iterator
from datetime import date

from engine.models.model import Model
from engine.text.messages import Message, message
from engine.training.local.performance import misfits
from engine.training.local.sample import LocalSample
from engine.training.local.shown import predict_shown
from engine.training.monitoring.glucose import GlucoseReference, comparable
from engine.variables.cohort import Cohort
from engine.variables.days import DAYS_A_YEAR, day_number

_QUIET_DAYS = 90
"""After a check, little new can have come in."""
_FEWEST_RESULTS = 200
_NOTABLE_SHIFT, _SURELY = 0.15, 3.0
"""A shift of this many mmol/L moves risks by about a quarter."""
_DIABETES_FROM = 7.0


def reasons_to_check(local: LocalSample, current: Model, checked: date | None, today: date) -> list[Message]:
    """`local` is each stored patient's first visit with what followed. `checked` is the last check's day."""
    if local.shortfall or (checked and (today - checked).days < _QUIET_DAYS):
        return []
    if faults := misfits(local.sample, predict_shown(current, local.sample)):
        return [message("drift.misfit", misfit=faults[0].words)]
    if checked is None or (today - checked).days > DAYS_A_YEAR:
        return [message("drift.a_year" if checked else "drift.never", cases=local.cases)]
    return []


def laboratory_shift(first_visits: Cohort, checked: date | None, today: date) -> Iterator[Message]:
    """New patients' fasting glucose since the last check, or in the last year, against earlier ones'.

    Only first visits count, since those who come back are the ones whose glucose was high.
    """
    rows = comparable(first_visits) & first_visits.known("visit_date")
    rows &= (first_visits.values("fasting_glucose") < _DIABETES_FROM) & (
        first_visits.values("known_diabetes") != 1
    )
    since = max(day_number(today) - DAYS_A_YEAR, day_number(checked) if checked else 0)
    is_recent = first_visits.values("visit_date") > since
    earlier, recent = first_visits.take(rows & ~is_recent), first_visits.take(rows & is_recent)
    if min(len(earlier), len(recent)) < _FEWEST_RESULTS:
        return
    reference = GlucoseReference.of(earlier, _DIABETES_FROM)
    shift = reference.gap(recent)
    error = (shift.error**2 + reference.gap(earlier).error ** 2) ** 0.5
    if abs(shift.value) >= max(_NOTABLE_SHIFT, _SURELY * error):
        yield message("drift.higher" if shift.value > 0 else "drift.lower", shift=abs(shift.value))
