"""What became of each patient, from the columns that the user names."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from difflib import get_close_matches
from enum import Enum, StrEnum, auto

import numpy as np

from engine.arrays import Flags, Floats
from engine.assessment.rules.criteria import any_of
from engine.assessment.rules.guideline_files import reference_guideline
from engine.assessment.rules.limits import reaches
from engine.errors import GlycastError
from engine.models.links import Question
from engine.sheets.headers import Meaning, meaning_of, tokens_of
from engine.sheets.importing import Imported
from engine.sheets.mapping import ColumnMapping
from engine.sheets.recognise.answers import read_answer_column
from engine.sheets.recognise.doubts import quoted
from engine.sheets.recognise.measurements import Habits, read_measurement
from engine.text.messages import Message, message, passage
from engine.training.local.times import Times, TimeUnit, holds_dates, read_days, read_times, unit_in
from engine.variables.catalogue import CATALOGUE, SCREENING_TESTS
from engine.variables.cells import Cells
from engine.variables.cohort import Cohort, Column
from engine.variables.units import symbol_of
from engine.variables.wording import label_of
from engine.variables.words import answer_in, key

DIED = ("died", "dead", "death", "deceased", "死亡")
"""As an outcome, it ends the follow-up of someone who was free of diabetes."""

_DIABETES = CATALOGUE["known_diabetes"]
_WORDS = {
    **dict.fromkeys(("case", "event", "incident", "developed", "diabetic", "progressed", "converted"), "yes"),
    **dict.fromkeys(
        ("control", "noncase", "noevent", "censored", "healthy", "normal", "nondiabetic", "nodiabetes"), "no"
    ),
    **dict.fromkeys(DIED, "no"),
}
_PUBLISHED_LEGENDS = {"diabetes012": "(0 = no, 1 = no, 2 = yes)"}
"""In BRFSS, 1 is prediabetes."""
_MOST_UNREADABLE = 0.05
_MOST_CODES = 5


class Sampling(StrEnum):
    EVERYONE = "everyone"
    CASE_CONTROL = "case-control"


@dataclass(frozen=True)
class OutcomeChoice:
    """What is None has not been said. It takes the usual reading, unless the sheet casts doubt on that."""

    question: Question
    column: str
    time: str | None = None
    """The column with the time of the last check."""
    onset: bool | None = None
    """For a case, that time is of the diagnosis."""
    time_unit: TimeUnit | None = None
    own_columns: tuple[str, ...] = ()
    """Further columns that a model may be extended with."""
    sampling: Sampling | None = None
    prevalence: float | None = None
    """For a case-control sample, the share of cases among the people that it was drawn from."""
    subgroups: tuple[str, ...] = ()
    """Columns to report the results by."""

    @property
    def reserved(self) -> tuple[str, ...]:
        return (self.column, self.time) if self.time else (self.column,)

    def among(self, headers: Collection[str]) -> "OutcomeChoice":
        """With each header as the sheet spells it."""
        return replace(
            self,
            column=_header(self.column, headers),
            time=self.time and _header(self.time, headers),
            own_columns=tuple(_header(each, headers) for each in self.own_columns),
            subgroups=tuple(_header(each, headers) for each in self.subgroups),
        )


@dataclass(frozen=True, kw_only=True)
class Observed:
    """Everyone in a sheet or in the records. For `future`, a case's onset lies in (`healthy_at`, `years`]."""

    question: Question
    cohort: Cohort
    target: Floats
    """As in a `Sample`, and NaN where it is not known."""
    described: Message
    """What counts as the outcome, in a sentence."""
    years: Floats | None = None
    healthy_at: Floats | None = None
    at_baseline: Flags | None = None
    """The outcome's own time shows that they had diabetes from the start."""
    unreadable: Flags | None = None
    notes: tuple[Message, ...] = ()
    died: Flags | None = None


class Kind(Enum):
    YES_NO = auto()
    TEST = auto()
    DIAGNOSIS_DATE = auto()
    TIME_TO_DIAGNOSIS = auto()


def kind_of(header: str, cells: Cells, today: date) -> Kind:
    if holds_dates(cells, today):
        return Kind.DIAGNOSIS_DATE
    numbers = {text for text in cells.sample() if re.match(r"[<>≤≥]?\s*\d", text)}
    if numbers - {"0", "1", "2", "0.0", "1.0", "2.0"} and unit_in(header) and not glucose_test_in(header):
        return Kind.TIME_TO_DIAGNOSIS
    return Kind.TEST if len(numbers) > _MOST_CODES else Kind.YES_NO


def glucose_test_in(header: str) -> Meaning | None:
    """The glucose test that any part of a header names, as in "FPG_final" or "HbA1c at follow-up (%)"."""
    words = re.findall(r"[a-z\d]+|[^\W\x00-\x7f]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", header).lower())[
        :12
    ]
    spans = (
        words[at : at + size] for size in range(len(words), 0, -1) for at in range(len(words) - size + 1)
    )
    meanings = filter(None, map(meaning_of, (header, *map(" ".join, spans))))
    tests = [each for each in meanings if each.variable and each.variable.group == "glucose"]
    if not tests:
        return None
    units = (symbol_of(text) for text in re.findall(r"[(\[]([^()\[\]]+)[)\]]", header))
    test = next((each for each in tests if each.name != "glucose"), tests[0])
    return replace(test, unit=test.unit or next(filter(None, units), ""))


def observe(imported: Imported, choice: OutcomeChoice, mapping: ColumnMapping, today: date) -> Observed:
    """`imported` must have been read with the choice's columns reserved."""
    question, header = choice.question, choice.column
    if header == choice.time:
        raise GlycastError("outcome.also_time", header=header)
    if question is Question.FUTURE and not choice.time:
        raise GlycastError("outcome.needs_time")
    if names_death(re.sub(r"[(\[].*", "", header)):
        raise GlycastError("outcome.with_deaths", header=header)
    kind = (
        Kind.TEST if question is Question.GLUCOSE else kind_of(header, imported.table.columns[header], today)
    )
    if kind is Kind.YES_NO:
        observed = _answers(imported, choice, mapping)
    elif kind is Kind.TEST:
        observed = _results(imported, choice, mapping)
    else:
        return _diagnoses(imported, choice, kind, today)
    if question is not Question.FUTURE or not choice.time:
        unused = (message("outcome.time_unused", header=choice.time),) if choice.time else ()
        return replace(observed, notes=observed.notes + unused)
    return _followed(observed, read_times(imported, choice.time, today, choice.time_unit), bool(choice.onset))


def names_death(header: str) -> bool:
    return bool({*DIED, "deaths", "mortality", "vital"} & set(tokens_of(header))) or "死亡" in header


def observed_at_visit(question: Question, cohort: Cohort) -> Observed:
    """For stored visits, whose own entries answer every question but `future`."""
    if question is Question.GLUCOSE:
        target, described = cohort.values("fasting_glucose"), Message("outcome_is.first_glucose")
    elif question is Question.QUESTIONNAIRE:
        target, described = cohort.values("known_diabetes"), Message("outcome_is.first_diagnosis")
    else:
        found = any_of(
            reaches(cohort, test, reference_guideline().diabetes[test]) for test in SCREENING_TESTS
        )
        target = np.where(any_of(map(cohort.known, SCREENING_TESTS)), found, np.nan)
        described = Message("outcome_is.first_tests")
    return Observed(question=question, cohort=cohort, target=target, described=described)


def _header(wanted: str, headers: Collection[str]) -> str:
    alike = [wanted] if wanted in headers else [each for each in headers if key(each) == key(wanted)]
    if len(alike) == 1:
        return alike[0]
    if nearest := alike or get_close_matches(wanted, headers, 3):
        raise GlycastError("outcome.misspelt", header=wanted, nearest=quoted(nearest))
    raise GlycastError("outcome.no_column", header=wanted, columns=quoted(list(headers)[:60]))


def _answers(imported: Imported, choice: OutcomeChoice, mapping: ColumnMapping) -> Observed:
    header = choice.column
    cells = imported.table.columns[header].rewritten(lambda text: _WORDS.get(key(text), text))
    # Any header may carry a legend, such as "Outcome (1 = yes, 2 = no)".
    legend = re.search(r"[(\[].*", header)
    stated = _PUBLISHED_LEGENDS.get(key(header), legend[0] if legend else "")
    said = (mapping.header_for(header), header, f"{_DIABETES.name} {stated}")
    codes = next((each.codes for each in map(meaning_of, said) if each and each.codes), ())
    deaths = {*DIED, *(key(str(code)) for code, label in codes if key(label) in DIED)}
    died = imported.table.columns[header].rewritten(lambda text: "yes" * (key(text) in deaths)).filled
    codes = tuple((code, _WORDS.get(key(label), label)) for code, label in codes)
    reading = read_answer_column(header, Meaning(_DIABETES.name, codes=codes), _DIABETES, cells)
    if not reading.columns:
        raise GlycastError("outcome.coded", header=header, codes=", ".join(sorted(cells.sample())))
    (column,) = reading.columns
    _refuse_unreadable(header, column, cells)
    return Observed(
        question=choice.question,
        cohort=imported.cohort,
        target=column.values,
        described=message("outcome_is.yes_no", header=header),
        unreadable=column.faults != 0,
        died=died,
    )


def _results(imported: Imported, choice: OutcomeChoice, mapping: ColumnMapping) -> Observed:
    header, table = choice.column, imported.table
    meaning = glucose_test_in(mapping.header_for(header)) or glucose_test_in(header)
    if choice.question is Question.GLUCOSE:
        meaning = meaning or Meaning("glucose")
        if meaning.name not in ("glucose", "fasting_glucose"):
            raise GlycastError("outcome.another_test", header=header)
    elif meaning is None or meaning.name == "glucose":
        raise GlycastError("outcome.which_test", header=header)
    elif choice.question is Question.QUESTIONNAIRE:
        raise GlycastError("outcome.needs_diagnosis")
    cells = table.columns[header]
    habits = replace(Habits.of(table.meaning({header: meaning})), mark=imported.decimal_mark)
    test = CATALOGUE["fasting_glucose" if choice.question is Question.GLUCOSE else meaning.name]
    reading = read_measurement(header, meaning, test, cells, habits, Cohort(len(table)))
    if not reading.columns:
        cause = reading.doubts[0].question if reading.doubts else reading.note or ""
        raise GlycastError("outcome.no_results", cause=cause)
    (column,) = reading.columns
    _refuse_unreadable(header, column, cells)
    variable, results = column.variable, Cohort(len(table)).with_columns([column])
    target, described = column.values, message("outcome_is.glucose", header=header)
    if choice.question is not Question.GLUCOSE:
        found = reaches(results, variable.name, reference_guideline().diabetes[variable.name])
        target = np.where(results.known(variable.name), found, np.nan)
        described = message("outcome_is.test", test=label_of(variable), header=header)
    return Observed(
        question=choice.question,
        cohort=imported.cohort,
        target=target,
        described=described,
        unreadable=column.faults != 0,
        notes=(message("outcome.read_as", header=header, test=label_of(variable), unit=reading.unit),),
    )


def _diagnoses(imported: Imported, choice: OutcomeChoice, kind: Kind, today: date) -> Observed:
    """A date or a time for each case, and nothing for anyone else."""
    header, question = choice.column, choice.question
    cells = imported.table.columns[header]
    if kind is Kind.DIAGNOSIS_DATE:
        cells = cells.rewritten(lambda text: "" if answer_in(text, _DIABETES) == "no" else text)
        imported = replace(
            imported, table=replace(imported.table, columns={**imported.table.columns, header: cells})
        )
    observed = Observed(
        question=question,
        cohort=imported.cohort,
        target=np.zeros(len(cells)),
        described=message("outcome_is.diagnosis", header=header),
    )
    if question is Question.QUESTIONNAIRE and kind is Kind.DIAGNOSIS_DATE:
        days, filled = read_days(imported, header, today)
        by_then = filled & ~(days > imported.cohort.values("visit_date"))
        return replace(observed, target=by_then * 1.0, unreadable=filled & np.isnan(days))
    if question is not Question.FUTURE or not choice.time:
        raise GlycastError("outcome.suits_future", header=header)
    diagnosed = read_times(imported, header, today)
    last_check = read_times(imported, choice.time, today, choice.time_unit)
    is_case = ~np.isnan(diagnosed.years)
    if is_case.all():
        raise GlycastError("outcome.time_for_everyone", header=header)
    times = Times(
        np.where(is_case, diagnosed.years, last_check.years),
        diagnosed.unreadable | (last_check.unreadable & ~is_case),
        diagnosed.notes + last_check.notes,
    )
    return _followed(replace(observed, target=is_case * 1.0), times, onset=True)


def _followed(observed: Observed, times: Times, onset: bool) -> Observed:
    years, is_case = times.years, observed.target == 1
    healthy_at = np.zeros(len(years))
    if onset:
        # A diagnosis "at 3 years" was made during the third year. A finer time is taken at its word.
        whole_years = np.mean(years[years > 0] % 1 == 0) > 0.9 if (years > 0).any() else False
        healthy_at = np.where(
            is_case, np.maximum(years - (1 if whole_years else TimeUnit.MONTHS.value), 0), 0
        )
    meaning = Message("outcome_is.at_onset") if onset else Message("outcome_is.before_last_check")
    return replace(
        observed,
        target=np.where(years > 0, observed.target, np.nan),
        described=passage([observed.described, meaning]),
        years=years,
        healthy_at=healthy_at,
        at_baseline=is_case & (years <= 0),
        unreadable=times.unreadable
        if observed.unreadable is None
        else observed.unreadable | times.unreadable,
        notes=observed.notes + times.notes,
    )


def _refuse_unreadable(header: str, column: Column, cells: Cells) -> None:
    """A spelling that is not understood may be the word for a case, so leaving many out would mislead."""
    faulty = np.flatnonzero(column.faults)
    counted = column.values == 1 if column.variable.answers else ~column.blank
    if len(faulty) > max(2, _MOST_UNREADABLE * np.count_nonzero(counted)):
        examples = quoted(text[:30] for text in cells.take(faulty).distinct[:3].tolist())
        fault = "outcome.not_yes_no" if column.variable.answers else "outcome.not_a_result"
        raise GlycastError(
            fault, rows=len(faulty), header=header, test=label_of(column.variable), examples=examples
        )
