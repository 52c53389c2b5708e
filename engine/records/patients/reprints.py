"""A saved visit's report, with the answer that it was given then, and never today's."""

from typing import NamedTuple

import msgspec
import numpy as np

from engine.assessment.answers import with_explanations, within_words
from engine.assessment.codes import Band
from engine.assessment.inputs import inputs_of
from engine.assessment.patient import Curve, Future, ModelUsed, PatientAssessment
from engine.assessment.rules.guideline_files import guideline_named
from engine.assessment.rules.triage import Triage
from engine.clinic import Clinic, guideline_keys
from engine.errors import GlycastError
from engine.models.active import ActiveModels
from engine.models.links import Question, hazard_of, with_hazard_ratio
from engine.models.saved import SavedModel, read_model
from engine.records.patients.assessor import (
    Assessor,
    Basis,
    Shown,
    evidence_version,
    guideline_version,
    read_basis,
)
from engine.records.patients.identifiers import patients_by_key
from engine.records.patients.index import with_ids
from engine.records.patients.packing import Terms
from engine.records.patients.stored import Merges, Version, Visits, read_versions
from engine.records.vault.database import Sql
from engine.text.messages import Chance, Day, Message, in_100, message
from engine.timeline.known import Known, known_on, occasions_of
from engine.variables.catalogue import CATALOGUE
from engine.variables.days import day_of
from engine.variables.derived import with_derived
from engine.variables.wording import value_of


class _Then(NamedTuple):
    shown: Shown
    basis: Basis
    clinic: Clinic
    known: Known


def saved_report(sql: Sql, key: str) -> PatientAssessment:
    """A typed visit keeps its whole report. An imported one keeps its answer, and its models."""
    row = sql.execute("SELECT report FROM visits WHERE key = ?", (key,)).fetchone()
    if row is None:
        raise GlycastError("records.visit_gone")
    if row[0] is not None:
        return msgspec.json.decode(row[0], type=PatientAssessment)
    then = _as_it_was(sql, *read_versions(sql, "key = ?", key))
    report = _worked_out_again(sql, then)
    if then.known.cohort.known("visit_date")[0] or not then.known.cohort.known("test_date")[0]:
        return report
    # A result that came with no visit was judged on the day of its import.
    days = {"stored": Day(then.basis.day), "day": Day(day_of(then.known.cohort.values("test_date")[0]))}
    return msgspec.structs.replace(report, findings=(message("finding.reprint", **days), *report.findings))


def _worked_out_again(sql: Sql, then: _Then) -> PatientAssessment:
    basis, plain = then.basis, _from_what_was_kept(then)
    versions = (evidence_version(), guideline_version(guideline_named(then.clinic.guideline)))
    if versions != (basis.evidence_version, basis.guideline_version):
        return plain
    # The reasons and the plan can be worked out again, but are given only if they lead to the same answer.
    models = ActiveModels(basis.population).replaced_by(
        stored_model(sql, each) for each in basis.versions.values()
    )
    full = Assessor(then.clinic, models, basis.day).assess(then.known).patient(0)
    return with_explanations(full, models) if _answer(full) == _answer(plain) else plain


def stored_model(sql: Sql, version: str) -> SavedModel:
    return read_model(sql.execute("SELECT archive FROM models WHERE version = ?", (version,)).fetchone()[0])


def _answer(patient: PatientAssessment) -> tuple[object, ...]:
    figure = patient.future and round(patient.future.figure, 5)
    return patient.status, patient.next_step, patient.next_test_due, patient.prediabetes, figure


def _as_it_was(sql: Sql, version: Version) -> _Then:
    shown = version.content.shown
    if shown is None:
        raise GlycastError("records.never_assessed")
    basis, patient = read_basis(sql, shown.basis), Merges(sql).survivor(version.patient)
    guideline = basis.guideline if basis.guideline in guideline_keys() else Clinic().guideline
    clinic = Clinic(
        population=basis.population,
        guideline=guideline,
        raised_from=basis.raised_from,
        high_from=basis.high_from,
    )
    visits = Visits.read(sql, Terms.read(sql), [patient], until=version.counter)
    row = np.array([[each.key for each in visits.versions].index(version.key)])
    asked = occasions_of(visits.entries.take(row), visits.patients[row], row, basis.day)
    known = known_on(visits.timeline(), asked, guideline_named(guideline), basis.day)
    cohort = with_ids(known.cohort, [patients_by_key(sql, [patient])[patient].patient_id])
    return _Then(shown, basis, clinic, Known(cohort, known.history, known.sources))


def _from_what_was_kept(then: _Then) -> PatientAssessment:
    shown, basis, cohort = then.shown, then.basis, with_derived(then.known.cohort, then.basis.day)
    triage = Triage(cohort, guideline_named(then.clinic.guideline), basis.day, then.known.history)
    born, age, sex = (float(cohort.values(name)[0]) for name in ("birth_date", "age", "sex"))
    # Wrapped, it is not taken for today's population, whose second opinions would then be printed beside it.
    said, population = basis.steps[shown.step], message("verbatim", text=basis.population_words or "")
    return PatientAssessment(
        patient_id=cohort.text("patient_id")[0],
        name=cohort.text("name")[0],
        birth_date=day_of(born) if born == born else None,
        visit_date=day_of(triage.visit_day[0]),
        age=int(age) if age == age else None,
        sex=value_of(CATALOGUE["sex"], sex) if sex == sex else None,
        status=shown.status,
        step=said.step,
        headline=said.headline,
        next_step=said.sentence,
        next_test_due=None if shown.due is None else day_of(shown.due),
        prediabetes=shown.prediabetes,
        guideline=message(f"guideline.{basis.guideline}", dated=basis.guideline_dated),
        population=population,
        findings=(),
        referral=Message("referral") if shown.prediabetes else None,
        prompts=(Message("prompt.answer_only"),),
        problems=(),
        future=_future(then, shown.band, population) if shown.band else None,
        inputs=inputs_of(triage, ()),
    )


def _future(then: _Then, band: Band, population: Message) -> Future:
    shown, basis = then.shown, then.basis
    figure, within = shown.risks[-1], within_words(basis.horizon)
    # No model of today has this version, so none lends the figure its reasons.
    version = f"{basis.versions[Question.FUTURE]}+{basis.evidence_version[:8] or '0.1.0'}"
    ends, risk = shown.range or (figure,), (0.0, *shown.risks)
    ratios = hazard_of(np.array(shown.range or ())) / hazard_of(np.array(figure))
    low, high = [tuple(with_hazard_ratio(np.array(risk), each).tolist()) for each in ratios] or ((), ())
    chance, spared = Chance(*ends), Chance(*(1 - in_100(each) / 100 for each in reversed(ends)))
    return Future(
        question=Question.FUTURE,
        title=message("question.future", within=within),
        figure=figure,
        short=message("in_100", count=chance),
        sentence=message("answer_sentence.future", count=chance, within=within),
        explanation=None,
        model=ModelUsed(name=basis.model_name, version=version, population=population, limits=()),
        horizon=basis.horizon,
        within=within,
        band=band,
        will_not=message("future.will_not", count=spared),
        comparison=None,
        percentile=None,
        standing=None,
        curve=Curve(years=tuple(map(float, range(len(risk)))), risk=risk, low=low, high=high),
        range=shown.range,
    )
