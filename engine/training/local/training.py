"""From a study to a verdict and a saved model. The wizard and `glycast train` both come here."""

from dataclasses import replace as with_fields
from datetime import date

from msgspec.structs import replace

from engine.assessment.answers import model_used
from engine.assessment.rules.criteria import has_prediabetes
from engine.assessment.rules.guideline_files import reference_guideline
from engine.errors import GlycastError
from engine.models.card import LOCALLY, NOT_BETTER, Findings, ModelCard
from engine.models.links import Question
from engine.models.manifest import OWN_POPULATION, Calibration
from engine.models.model import Model
from engine.models.saved import SavedModel
from engine.populations import POPULATIONS
from engine.training.default.drafting import draft_model
from engine.training.evaluation import evaluate, predict
from engine.training.local.check import dropped_table, flow_table
from engine.training.local.comparison import compare, gain_of, in_words
from engine.training.local.ladder import FOLDS, REFIT_EFFORT, climb
from engine.training.local.performance import beats_chance, discrimination, is_backwards, performance_of
from engine.training.local.recalibration import Scored, recalibrate
from engine.training.local.sample import LocalSample, within_curve
from engine.training.local.verdict import Rung, Trained, TrainingMethod, Verdict
from engine.training.onnx.export import export, profile
from engine.training.populations import with_reference
from engine.training.recipes import recipe_named
from engine.training.run import Run
from engine.variables.wording import Wording

_CROSS_VALIDATED = f"Each patient was judged by a model fitted without them ({FOLDS}-fold cross-validation)."
_SET_ASIDE = "A fifth of the patients were set aside before training, and both models were judged on them."
_UNCHANGED = "Judged on the clinic's patients, with nothing fitted to them."
_INHERITED = "From the original study: "


def train(study: LocalSample, current: Model, method: TrainingMethod | None, run: Run) -> Trained:
    if study.shortfall:
        raise GlycastError(study.shortfall)
    if is_backwards(discrimination(study.sample, predict(current, study.sample))):
        return _kept(
            study, current, Verdict.UNRELATED, "It runs backwards: check that its yes and no are not swapped."
        )
    return _by_ladder(study, current, run) if method is None else _by_recipe(study, current, method, run)


def _by_ladder(study: LocalSample, current: Model, run: Run) -> Trained:
    sample = study.sample
    climbed = climb(study, current, Scored.of(current, sample), run.within(0, 0.75))
    rung, steps = climbed.rung, Findings(tables=(climbed.table,))
    old, new = climbed.held_out[Rung.KEEP], climbed.held_out[rung]
    # On noise, a model that ignores its inputs has the lowest loss. That does not make it better.
    if not beats_chance(discrimination(sample, new if rung is Rung.REFIT else old)):
        return _unrelated(study, current)
    if rung is Rung.KEEP:
        reason = "No adjustment or refit did clearly better on patients that it had not seen."
        return _kept(study, current, Verdict.KEEP, reason, steps)

    run.progress(0.75, "Fitting to all the patients")
    comparison = compare(sample, old, new, _CROSS_VALIDATED) + steps
    findings, taught = evaluate(sample, new) + comparison, within_curve(sample, study.years)
    if rung is Rung.REFIT:
        final = with_fields(run.within(0.75, 1), effort=REFIT_EFFORT)
        model = export(draft_model(taught, final, 0, _CROSS_VALIDATED, findings), taught, "default", final)
        model = model.with_manifest(prediabetes_only=current.manifest.prediabetes_only)
    else:
        calibration = recalibrate(current, Scored.of(current, taught), rung, study.years)
        if sample.question is Question.FUTURE:
            calibration = with_reference(calibration, current.raw_score, current.manifest.key_inputs, sample)
        model = _adjusted(study, current, calibration, rung, _CROSS_VALIDATED, findings)
    reasons = (
        f"What did best on patients that it had not seen: {rung.described.lower()}.",
        *in_words(sample, old, new),
    )
    return Trained(Verdict.BETTER, reasons, _as_local(model, study), True, comparison)


def _by_recipe(study: LocalSample, current: Model, method: TrainingMethod, run: Run) -> Trained:
    recipe = recipe_named(method.recipe, study.sample.question)
    effort = min(1.0, (method.minutes or recipe.full_minutes) / recipe.full_minutes)
    learning, unseen = study.sample.split(run.seed)
    model = recipe.train(within_curve(learning, study.years), with_fields(run.within(0, 0.97), effort=effort))
    run.progress(0.97, "Comparing the two models")
    if model.manifest.prediabetes_only:
        unseen = unseen.take(has_prediabetes(unseen.cohort, reference_guideline()))
    old, new = predict(current, unseen), predict(Model(model), unseen)
    rankings = (discrimination(unseen, new), discrimination(study.sample, predict(current, study.sample)))
    if not any(map(beats_chance, rankings)):
        return _unrelated(study, current)

    is_better = gain_of(unseen, new, old).difference.high < 0 and discrimination(unseen, new).low > 0.5
    comparison, card = compare(unseen, old, new, _SET_ASIDE), model.manifest.card
    limits = card.limits if is_better else (*card.limits, NOT_BETTER)
    only_prediabetes = model.manifest.prediabetes_only or current.manifest.prediabetes_only
    model = model.with_manifest(
        card=replace(card, limits=limits, findings=card.findings + comparison),
        prediabetes_only=only_prediabetes,
    )
    result = "did better than" if is_better else "did not do clearly better than"
    reasons = [f"“{recipe.title}” {result} the current model on the patients set aside."]
    if only_prediabetes:
        reasons.append("It is only for people with prediabetes, so it cannot take the current model's place.")
    reasons += in_words(unseen, old, new)
    verdict = Verdict.BETTER if is_better and not only_prediabetes else Verdict.KEEP
    return Trained(verdict, tuple(reasons), _as_local(model, study), True, comparison)


def _unrelated(study: LocalSample, current: Model) -> Trained:
    reason = (
        "No model picked out the cases better than chance. Check that the outcome is the right column, "
        "and that it was not sorted apart from the rest of the sheet."
    )
    return _kept(study, current, Verdict.UNRELATED, reason)


def _kept(
    study: LocalSample, current: Model, verdict: Verdict, reason: str, steps: Findings | None = None
) -> Trained:
    performance, steps = performance_of(current, study), steps or Findings()
    model = _adjusted(
        study, current, current.calibration, Rung.KEEP, _UNCHANGED, performance.findings + steps
    )
    reasons = (reason, *performance.sentences)
    return Trained(verdict, reasons, _as_local(model, study, is_new=False), False, steps)


def _adjusted(
    study: LocalSample,
    current: Model,
    calibration: Calibration,
    rung: Rung,
    validation: str,
    findings: Findings,
) -> SavedModel:
    """The current model's files, under one calibration and with a card for this clinic."""
    old, provenance = current.manifest.card, study.sample.provenance
    is_kept = rung is Rung.KEEP
    origin = f"“{current.manifest.name}” ({current.saved.version})"
    origin += f", set to the population “{current.population}”" if current.population else ""
    # One calibration cannot show the range of three. For `other` it is the one as fitted.
    as_fitted = (
        POPULATIONS[current.population].calibration
        if current.population and current.is_shown_as_range
        else current.population
    )
    made_for = f"{Wording()(model_used(Model(current.saved, as_fitted)).population)}."
    inherited = [
        each if is_kept or each.startswith(_INHERITED) else f"{_INHERITED}{each}"
        for each in old.limits
        if not each.startswith(LOCALLY)
    ]
    importance = tuple(each for each in old.findings.figures if each.title == "Importance")
    card = ModelCard(
        purpose=old.purpose,
        # A model that was only checked still has the level of the people that it was made for.
        population=made_for if is_kept else provenance.population,
        data=f"{old.data} Then: {provenance.data}",
        outcome=provenance.outcome,
        method=f"{rung.described}, starting from {origin}. That model: {old.method}",
        missing_data=old.missing_data,
        validation=validation,
        limits=(*provenance.limits, *inherited),
        patients=study.patients,
        cases=0 if study.sample.question is Question.GLUCOSE else study.cases,
        profile=old.profile if is_kept else profile(study.sample, current.inputs),
        findings=findings + Findings(figures=importance),
    )
    return current.saved.with_manifest(
        calibrations={OWN_POPULATION: calibration}, card=card, recipe=rung.value
    )


def _as_local(model: SavedModel, study: LocalSample, is_new: bool = True) -> SavedModel:
    card, sample = model.manifest.card, study.sample
    limits = card.limits
    if sample.question is Question.FUTURE and study.years < 5:
        extent = "so the curve ends there" if is_new else "so later years were not checked"
        limits += (f"{LOCALLY}patients were followed only to year {study.years}, {extent}.",)
    tables = tuple(each for each in (flow_table(study), dropped_table(study)) if each.rows)
    card = replace(card, limits=limits, findings=card.findings + Findings(tables=tables))
    today = date.today().isoformat()
    return model.with_manifest(name=f"Local model of {today}", local=True, created=today, card=card)
