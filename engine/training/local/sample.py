"""From everyone in a sheet to the patients that a model can fairly be judged on and fitted to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.assessment.rules.criteria import any_of, has_prediabetes
from engine.assessment.rules.guideline_files import guideline_named, reference_guideline
from engine.assessment.rules.history import History
from engine.assessment.rules.triage import Triage
from engine.clinic import Clinic
from engine.errors import GlycastError
from engine.models.links import Question
from engine.models.model import Model
from engine.sheets.importing import Imported
from engine.sheets.mapping import ColumnMapping
from engine.text.languages import say
from engine.text.messages import Message, message, passage
from engine.training.calibration import years_followed
from engine.training.evaluation.figures import FEWEST_IN_A_GROUP
from engine.training.evaluation.outcomes import has_onset_dates
from engine.training.evaluation.standard import FEWEST_CASES
from engine.training.local.outcome import Observed, OutcomeChoice, observe
from engine.training.local.predictors import giving_away, may_predict, own_variable
from engine.training.sample import Provenance, Sample
from engine.variables.catalogue import REQUIRED, in_group
from engine.variables.cohort import Cohort, Fault
from engine.variables.derived import with_derived

CASES_NEEDED = 100
_OTHERS_NEEDED = 50
_CASES_NEEDED_WITHIN_CURVE = 30
_MOSTLY_KNOWN = 0.8
_SUSPICIOUS_SHARE = 0.4


@dataclass(frozen=True)
class LocalSample:
    sample: Sample
    """It holds nothing that names a patient."""
    rows: int
    """How many there were before any was left out."""
    left_out: Mapping[str, int]
    """By the key of each reason's phrase."""
    outcome_known: float
    """Among those to whom the question applies, the share who were tested, or tested again."""
    dropped: Mapping[str, Message]
    """The predictors that were left out, each with the reason."""
    notes: tuple[Message, ...]

    @property
    def patients(self) -> int:
        return len(np.unique(self.sample.person))

    @property
    def cases(self) -> int:
        """Each counts once, however many rows they have. For `glucose`, everyone who was measured counts."""
        sample = self.sample
        return (
            self.patients
            if sample.question is Question.GLUCOSE
            else len(np.unique(sample.person[sample.is_case]))
        )

    @property
    def years(self) -> int:
        """The whole years that `future` can be judged to."""
        return (
            years_followed(self.sample) if len(self.sample) and self.sample.question is Question.FUTURE else 0
        )

    @property
    def can_be_measured(self) -> bool:
        """Whether a model's measures can be worked out at all, however wide their intervals."""
        has_both = self.sample.question is Question.GLUCOSE or self.patients - self.cases >= FEWEST_CASES
        return (
            self.patients >= FEWEST_IN_A_GROUP
            and self.cases >= FEWEST_CASES
            and has_both
            and (self.sample.question is not Question.FUTURE or self.years > 0)
        )

    @property
    def shortfall(self) -> Message | None:
        """Why these patients are not enough to judge or to fit a model, if they are not."""
        question, cases = self.sample.question, self.cases
        if cases < CASES_NEEDED:
            key = "shortfall.measured" if question is Question.GLUCOSE else "shortfall.cases"
            return passage(
                [message(key, needed=CASES_NEEDED, found=cases, more=CASES_NEEDED - cases), self._remedy()]
            )
        if question is not Question.GLUCOSE and self.patients - cases < _OTHERS_NEEDED:
            return message("shortfall.others", needed=_OTHERS_NEEDED, found=self.patients - cases)
        if question is Question.FUTURE and self.years < 1:
            return Message("shortfall.whole_year")
        if (
            question is Question.FUTURE
            and (early := within_curve(self.sample, self.years).cases) < _CASES_NEEDED_WITHIN_CURVE
        ):
            return message(
                "shortfall.early_cases", found=early, years=self.years, needed=_CASES_NEEDED_WITHIN_CURVE
            )
        return None

    def _remedy(self) -> Message:
        if self.left_out and sum(self.left_out.values()) > self.rows / 2:
            reason, count = max(self.left_out.items(), key=lambda each: each[1])
            return message("shortfall.left_out", left_out=count, rows=self.rows, reason=Message(reason))
        if self.sample.question is Question.GLUCOSE or not self.cases:
            return Message("shortfall.keep")
        needed = round(self.patients * CASES_NEEDED / self.cases + 50, -2)
        return message("shortfall.at_this_rate", needed=needed)


def local_sample_of_sheet(
    imported: Imported,
    choice: OutcomeChoice,
    mapping: ColumnMapping,
    current: Model,
    clinic: Clinic,
    today: date,
) -> LocalSample:
    observed, dropped = observe(imported, choice, mapping, today), {}
    for header in choice.own_columns:
        try:
            if header in choice.reserved:
                raise GlycastError("no_predictor.part_of_outcome")
            if header in imported.extras:
                own = imported.column(header, own_variable(imported, header, today))
                observed = replace(observed, cohort=observed.cohort.with_columns([own]))
        except GlycastError as reason:
            dropped[header] = reason.words
    local = local_sample_of(observed, current, clinic, today)
    return replace(local, dropped={**dropped, **local.dropped})


def local_sample_of(observed: Observed, current: Model, clinic: Clinic, today: date) -> LocalSample:
    question, cohort = observed.question, with_derived(observed.cohort, today)
    if question is not Question.FUTURE:
        # These results are the outcome, or follow from it. The question is asked of people without them.
        cohort = cohort.without(*in_group("glucose"))
    triage = Triage(cohort, guideline_named(clinic.guideline), today, History.none(len(cohort)))
    kept, left_out = np.ones(len(cohort), dtype=bool), {}

    def leave_out(reasons: Mapping[str, Flags]) -> int:
        for reason, rows in reasons.items():
            if count := int(np.count_nonzero(kept & rows)):
                left_out[reason] = count
                kept[rows] = False
        return int(kept.sum())

    asked = leave_out(_not_asked(observed, triage, current))
    leave_out(_without_outcome(observed))
    usable, target = triage.usable.take(kept), observed.target[kept]
    names = [
        name
        for name, each in usable.columns.items()
        if may_predict(each.variable, question) and usable.known(name).any()
    ]
    leaks = giving_away(usable, names, target, question) if len(target) else {}
    predictors = tuple(name for name in names if name not in leaks)
    # Only numbers go on: no cell's text, row number or file name.
    bare = Cohort(len(usable)).with_columns(replace(usable.columns[name], cells=None) for name in predictors)
    times: dict[str, Floats] = {
        name: each[kept]
        for name, each in (("years", observed.years), ("healthy_at", observed.healthy_at))
        if each is not None
    }
    share = len(target) / max(asked, 1)
    provenance = _provenance(observed, target, clinic, share, today)
    sample = Sample.of(question, bare, predictors, target, provenance, person=_people(cohort)[kept], **times)
    dropped = {usable.columns[name].variable.label: how for name, how in leaks.items()}
    return LocalSample(_first_year_whole(sample), len(cohort), left_out, share, dropped, observed.notes)


def within_curve(sample: Sample, end: int) -> Sample:
    """Follow-up only as far as the curve is shown, since later years would bend it."""
    if sample.question is not Question.FUTURE:
        return sample
    if not has_onset_dates(sample):
        return sample.take(sample.years < end + 1)
    is_case = sample.is_case & (sample.healthy_at < end)
    years = np.where(is_case, sample.years, np.minimum(sample.years, end))
    return replace(sample, target=is_case * 1.0, years=years, healthy_at=sample.healthy_at * is_case)


def _first_year_whole(sample: Sample) -> Sample:
    """Few are retested within months, so when in the first year a case was found says nothing of risk."""
    if not has_onset_dates(sample) or years_followed(sample) < 1:
        return sample
    early = sample.is_case & (sample.years <= 1)
    return replace(sample, years=np.where(early, 1, sample.years), healthy_at=sample.healthy_at * ~early)


def _not_asked(observed: Observed, triage: Triage, current: Model) -> dict[str, Flags]:
    """The rules that come before any model, as far as they bear on this question."""
    question, cohort, nobody = observed.question, triage.entered, np.zeros(len(triage.entered), dtype=bool)
    reasons = {"left_out.not_adult": triage.under_18 | triage.pregnant}
    # The questionnaire's cases are the people who have been diagnosed.
    if question is not Question.QUESTIONNAIRE:
        treated = triage.said_yes("glucose_lowering_medication")
        timed = nobody if observed.at_baseline is None else observed.at_baseline
        reasons["left_out.diabetes"] = triage.known_diabetes | treated | triage.diabetes_range | timed
        reasons["left_out.urgent"] = triage.symptoms | triage.dangerous_glucose
    reasons["left_out.basics"] = any_of(~cohort.known(name) for name in REQUIRED)
    # Any other faulty value is simply unknown. These could hide diabetes at the start.
    doubtful = (
        each.faults != 0 if each.variable.decides_status else each.faults == Fault.SHIFTED
        for each in cohort.columns.values()
    )
    reasons["left_out.needs_review"] = any_of([nobody, *doubtful])
    if question is Question.GLUCOSE:
        reasons["left_out.no_labs"] = ~triage.asked[question]
    if question is Question.QUESTIONNAIRE:
        reasons["left_out.no_general_health"] = ~triage.asked[question]
    if current.manifest.prediabetes_only:
        reasons["left_out.no_prediabetes"] = ~has_prediabetes(triage.usable, reference_guideline())
    return reasons


def _without_outcome(observed: Observed) -> dict[str, Flags]:
    unknown = "left_out.never_retested" if observed.years is not None else "left_out.unknown"
    unreadable = {} if observed.unreadable is None else {"left_out.unreadable": observed.unreadable}
    return unreadable | {unknown: np.isnan(observed.target)}


def _people(cohort: Cohort) -> Integers:
    """The same number for rows with one id or, without an id, with one name and date of birth."""
    ids, names, born = cohort.text("patient_id"), cohort.text("name"), cohort.values("birth_date")
    named = np.where((names != "") & ~np.isnan(born), "\n" + names + born.astype(str).astype(object), "")
    known_as = np.where(ids != "", ids, named)
    numbers = np.unique(known_as.astype(np.dtypes.StringDType()), return_inverse=True)[1]
    people: Integers = np.where(known_as == "", len(cohort) + np.arange(len(cohort)), numbers)
    return people


def _provenance(
    observed: Observed, target: Floats, clinic: Clinic, outcome_known: float, today: date
) -> Provenance:
    limits = []
    if 0 < outcome_known < _MOSTLY_KNOWN:
        limits.append(message("local_limit.seldom_known", share=outcome_known))
    if observed.question is not Question.GLUCOSE and target.sum() > _SUSPICIOUS_SHARE * len(target):
        limits.append(message("local_limit.many_cases", share=float(target.mean())))
    return Provenance(
        population=say(
            message("card_text.population", clinic=clinic.name or Message("card_text.this_clinic"))
        ),
        data=say(message("card_text.data", day=today.isoformat())),
        outcome=say(observed.described),
        limits=tuple(limits),
    )
