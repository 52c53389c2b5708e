"""Stored patients as they stood on an earlier day, judged by today's guideline and models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from engine.arrays import Floats
from engine.assessment.assessment import Assessment, assess
from engine.assessment.rules.dates import first_known
from engine.assessment.rules.guideline_files import guideline_named
from engine.assessment.rules.guidelines import Guideline
from engine.clinic import Clinic
from engine.models.active import ActiveModels
from engine.programme.activities import VERDICTS, Activity, ActivityKind
from engine.programme.results import days_of
from engine.timeline.choosing import Occasions
from engine.timeline.facts import NONE, Facts, Timeline
from engine.timeline.known import known_on
from engine.variables.days import day_number


@dataclass(frozen=True)
class Hindsight:
    timeline: Timeline
    """Whole, and no digest."""
    activities: Mapping[int, Sequence[Activity]]
    clinic: Clinic
    models: ActiveModels
    today: date

    @property
    def guideline(self) -> Guideline:
        return guideline_named(self.clinic.guideline)

    def days(self, facts: Facts) -> Floats:
        """A fact of no known day counts as today's, as it does on the worklist."""
        now = day_number(self.today)
        return np.minimum(np.floor(first_known(days_of(facts), now)), now)

    def confirmed_on(self) -> Floats:
        """The day that a clinician confirmed each patient's diabetes, or NaN."""
        days = np.full(len(self.timeline), np.nan)
        for row in np.flatnonzero(self.timeline.confirmed).tolist():
            verdicts = [each for each in self.activities.get(row, ()) if each.kind in VERDICTS]
            days[row] = min((each.day for each in verdicts if each.kind is ActivityKind.CONFIRMED), default=0)
        return days

    def on(self, days: Floats) -> Assessment:
        """Each patient on their own day, with nothing that was learnt later."""
        known_by = np.where(days >= day_number(self.today), days + 1, days)
        timeline = self.timeline.changed(
            lambda facts: facts.take(facts.dated | (self.days(facts) <= days[facts.patients]))
        )
        timeline = replace(timeline, confirmed=self.confirmed_on() <= known_by)
        asked = Occasions(np.arange(len(days)), days, known_by, np.full(len(days), NONE))
        known = known_on(timeline, asked, self.guideline, self.today)
        return assess(known.cohort, self.clinic, self.models, self.today, known.history)
