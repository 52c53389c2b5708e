"""The design of a clinic's study: who was sampled, the index visit, what the time means, and deaths."""

import re
from dataclasses import replace
from datetime import date

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.errors import GlycastError
from engine.models.card import Measure
from engine.models.links import Question
from engine.sheets.headers import tokens_of
from engine.sheets.importing import Imported
from engine.text.messages import Message, message
from engine.training.evaluation import measures
from engine.training.evaluation.outcomes import has_onset_dates
from engine.training.local.outcome import DIED, Observed, OutcomeChoice, names_death
from engine.training.local.times import holds_dates
from engine.training.sample import Sample
from engine.variables.catalogue import CATALOGUE
from engine.variables.cohort import Cohort
from engine.variables.days import DAYS_A_YEAR
from engine.variables.words import answer_in, key

_SAYS_ONSET = re.compile(
    r"\b(event|onset|diagnos\w*|dx|survival|surv|tte|censor\w*|incidence"
    r"|(to|until|till) (t2d\w*|dm|diabetes))\b|发病|确诊"
)
_SAYS_SURVIVAL = re.compile(r"\b(event|censor\w*)\b")
_SAYS_MATCHED = re.compile(
    r"\b(match\w*|pair|stratum|controls?|(sampl\w*|survey|design) w(eigh)?t|ipw)\b|对照"
)
_LEAST_RISE, _USUAL_RISE = 0.4, 0.8
"""As a power of the time. At a last check, the share of cases rises about in proportion to it, or faster."""
_MOST_CONTROLS = 20
_SUSPICIOUS_SHARE = 0.4
_TOO_MANY, _FAR_TOO_MANY = 1.2, 3.0
"""As observed over expected. Whole clinics have lain between 0.5 and 1.6."""
_MOST_ROWS = 2_000_000
_MOST_DISAGREEING = 0.05
_FEWEST_CASES = 10


def people_of(cohort: Cohort) -> Integers:
    """The same number for rows with one id or, without an id, with one name and date of birth."""
    ids, names, born = cohort.text("patient_id"), cohort.text("name"), cohort.values("birth_date")
    named = np.where((names != "") & ~np.isnan(born), "\n" + names + born.astype(str).astype(object), "")
    known_as = np.where(ids != "", ids, named)
    numbers = np.unique(known_as.astype(np.dtypes.StringDType()), return_inverse=True)[1]
    return np.unique(np.where(known_as == "", -1 - np.arange(len(cohort)), numbers), return_inverse=True)[1]


def at_index_visits(observed: Observed, people: Integers) -> tuple[Observed, dict[str, Flags]]:
    """Each patient's whole outcome on the row of their first visit, and why the other rows are left out.

    Cases are often seen more, so counting every row would raise every risk.
    """
    rows, target = np.arange(len(people)), observed.target
    repeated = np.bincount(people)[people] > 1
    if not repeated.any():
        return observed, {}
    days, age = (np.nan_to_num(observed.cohort.values(name), nan=np.inf) for name in ("visit_date", "age"))
    years = np.zeros(len(rows)) if observed.years is None else observed.years
    earliest = _first_by(people, days, age)
    if observed.years is not None and np.mean(years[earliest][repeated] == 0) > 0.5:
        return _over_all_visits(observed, people, earliest, np.zeros(len(rows))), _later(earliest)

    unknown = np.isnan(target) if observed.at_baseline is None else np.isnan(target) & ~observed.at_baseline
    index = _first_by(people, unknown, days, -np.nan_to_num(years), age)
    cases = _any_of(people, target == 1) & (index == rows)
    disagree = cases & _any_of(people, target == 0) & (observed.question is not Question.GLUCOSE)
    undated = disagree & _any_of(people, np.isinf(days))
    few = max(2, _MOST_DISAGREEING * cases.sum())
    if undated.sum() > few:
        raise GlycastError("design.rows_disagree", patients=int(undated.sum()))
    if observed.years is not None and disagree.sum() > few:
        dated = observed.cohort.values("visit_date")
        observed = _over_all_visits(observed, people, index, (dated - dated[index]) / DAYS_A_YEAR)
        return observed, _later(index) | {"left_out.rows_disagree": undated}
    return observed, _later(index) | {"left_out.rows_disagree": undated}


def with_deaths(observed: Observed, imported: Imported, choice: OutcomeChoice, today: date) -> Observed:
    """Adds those whom a column of its own says have died."""
    died = np.zeros(len(observed.cohort), dtype=bool) if observed.died is None else observed.died
    for header, cells in imported.table.columns.items():
        if names_death(header) and header not in choice.reserved:
            says_yes = cells.rewritten(lambda text: "yes" * _says_died(text))
            died = died | (cells if holds_dates(cells, today) else says_yes).filled
    return replace(observed, died=died)


def settle_time(sample: Sample, choice: OutcomeChoice) -> None:
    """Raises where nobody has said what the time means, and it may well be of diagnosis."""
    if choice.onset is not None or not choice.time or sample.question is not Question.FUTURE:
        return
    if has_onset_dates(sample):
        return
    if _SAYS_ONSET.search(" ".join(tokens_of(choice.time))):
        raise GlycastError("design.time_header", header=choice.time)
    if not 0 < sample.cases < len(sample) or not np.ptp(sample.years):
        return
    times, share = np.log(sample.years) - np.log(sample.years).mean(), sample.target.mean()
    rise = measures.mean(times * (sample.target - share) / times.var() / share / (1 - share))
    if sample.cases >= _FEWEST_CASES and rise.value < _LEAST_RISE and rise.high < _USUAL_RISE:
        raise GlycastError("design.time_data", header=choice.time)
    # An outcome in the words of survival analysis goes with a time of onset, unless the data say otherwise.
    if _SAYS_SURVIVAL.search(" ".join(tokens_of(choice.column))) and not rise.low > _LEAST_RISE:
        raise GlycastError("design.time_header", header=choice.time)


def settle_sampling(
    sample: Sample, observed: Observed, imported: Imported, choice: OutcomeChoice, level: Measure
) -> None:
    """Raises where nobody has said who was sampled, and the cases look picked. `level` is the model's."""
    if choice.sampling or sample.question is Question.GLUCOSE or sample.cases < _FEWEST_CASES:
        return
    counts = [(np.sum(each == 1), np.sum(each == 0)) for each in (observed.target, sample.target)]
    whole_ratio = any(0 < others <= _MOST_CONTROLS * cases and not others % cases for cases, others in counts)
    words = (*imported.extras, *imported.table.columns[choice.column].sample())
    matched = any(_SAYS_MATCHED.search(" ".join(tokens_of(each))) for each in words)
    share = float(sample.target.mean())
    if (level.low or 0) > (
        _TOO_MANY if whole_ratio or matched or share > _SUSPICIOUS_SHARE else _FAR_TOO_MANY
    ):
        raise GlycastError("design.sampling", share=share, times=level.value)


def rows_at_prevalence(is_case: Flags, prevalence: float) -> Integers:
    """Each case once, and the controls repeated to stand for all the people that they were drawn from.

    A control's rows are one person, so no interval narrows and no fold splits them.
    """
    cases, controls = int(is_case.sum()), int((~is_case).sum())
    if not cases or not controls:
        return np.arange(len(is_case))
    if prevalence > cases / len(is_case):
        raise GlycastError("design.prevalence_too_high", prevalence=prevalence, share=cases / len(is_case))
    if cases / prevalence > _MOST_ROWS:
        raise GlycastError("design.prevalence_too_low", prevalence=prevalence, most=_MOST_ROWS)
    repeats = np.ones(len(is_case), dtype=int)
    repeats[~is_case] = np.diff(np.linspace(0, cases / prevalence - cases, controls + 1).round())
    return np.repeat(np.arange(len(is_case)), repeats)


def deaths_in_words(observed: Observed, kept: Flags) -> Message:
    if observed.died is None or not observed.died.any():
        return Message("reading.no_deaths")
    return message("reading.deaths", deaths=int(np.sum(observed.died & kept & (observed.target == 0))))


def _says_died(text: str) -> bool:
    return key(text) in DIED or answer_in(text, CATALOGUE["symptoms"]) == "yes"


def _first_by(people: Integers, *keys: Floats | Flags) -> Integers:
    """For each row, its patient's first row in the order of these keys, and then of the sheet."""
    order = np.lexsort((*reversed(keys), people))
    first: Integers = order[np.unique(people[order], return_index=True)[1]][people]
    return first


def _any_of(people: Integers, rows: Flags) -> Flags:
    found: Flags = np.bincount(people, rows)[people] > 0
    return found


def _later(index: Integers) -> dict[str, Flags]:
    return {"left_out.later_visit": index != np.arange(len(index))}


def _over_all_visits(observed: Observed, people: Integers, index: Integers, start: Floats) -> Observed:
    """For a sheet whose rows each tell part of the follow-up, which begins `start` years after the index."""
    assert observed.years is not None and observed.healthy_at is not None and observed.at_baseline is not None
    end, target = start + observed.years, observed.target

    def extreme(pick: np.ufunc, rows: Flags) -> Floats:
        found = np.full(people.max() + 1, np.nan)
        pick.at(found, people[rows], end[rows])
        return found[people]

    is_case, at_baseline = _any_of(people, target == 1), observed.at_baseline[index]
    if (is_case & ~at_baseline).any():
        onset = extreme(np.fmin, target == 1)
        healthy = extreme(np.fmax, (target == 0) & ~(end >= onset))
        years, healthy_at = np.where(is_case, onset, healthy), np.nan_to_num(healthy) * is_case
    else:
        # No case was ever free of diabetes, so the column repeats how the follow-up ended.
        last = _first_by(people, -np.nan_to_num(end))
        years, healthy_at, at_baseline = end[last], observed.healthy_at[last], at_baseline & ~is_case
    return replace(
        observed,
        target=np.where(years > 0, is_case, np.nan),
        years=years,
        healthy_at=healthy_at,
        at_baseline=at_baseline,
        notes=(*observed.notes, Message("reading.joined_visits")),
    )
