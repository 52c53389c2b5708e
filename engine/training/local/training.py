"""From a clinic's patients to a verdict and a saved model. The wizard and `glycast train` both come here."""

from dataclasses import replace as with_fields
from datetime import date

from msgspec.structs import replace

from engine.assessment.answers import model_used
from engine.assessment.rules.criteria import has_prediabetes
from engine.assessment.rules.guideline_files import reference_guideline
from engine.errors import GlycastError
from engine.models.card import NOT_BETTER, Findings, ModelCard, is_local_limit, key_of
from engine.models.links import Question
from engine.models.manifest import OWN_POPULATION, Calibration
from engine.models.model import Model
from engine.models.saved import SavedModel
from engine.text.languages import say
from engine.text.messages import Message, message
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

_CROSS_VALIDATED = message("card_text.cross_validated", folds=FOLDS)
_SET_ASIDE = Message("card_text.set_aside")
_UNCHANGED = Message("card_text.unchanged")


def train(local: LocalSample, current: Model, method: TrainingMethod | None, run: Run) -> Trained:
    if local.shortfall:
        raise GlycastError(local.shortfall)
    if is_backwards(discrimination(local.sample, predict(current, local.sample))):
        return _kept(local, current, Verdict.UNRELATED, Message("training.backwards"))
    return _by_ladder(local, current, run) if method is None else _by_recipe(local, current, method, run)


def _by_ladder(local: LocalSample, current: Model, run: Run) -> Trained:
    sample = local.sample
    climbed = climb(local, current, Scored.of(current, sample), run.within(0, 0.75))
    rung, steps = climbed.rung, Findings(tables=(climbed.table,))
    old, new = climbed.held_out[Rung.KEEP], climbed.held_out[rung]
    # On noise, a model that ignores its inputs has the lowest loss. That does not make it better.
    if not beats_chance(discrimination(sample, new if rung is Rung.REFIT else old)):
        return _unrelated(local, current)
    if rung is Rung.KEEP:
        reason = Message("training.nothing_better")
        return _kept(local, current, Verdict.KEEP, reason, steps)

    run.progress(0.75, Message("doing.fitting_all_patients"))
    comparison = compare(sample, old, new, _CROSS_VALIDATED) + steps
    findings, taught = evaluate(sample, new) + comparison, within_curve(sample, local.years)
    if rung is Rung.REFIT:
        final = with_fields(run.within(0.75, 1), effort=REFIT_EFFORT)
        model = export(
            draft_model(taught, final, 0, say(_CROSS_VALIDATED), findings), taught, "default", final
        )
        model = model.with_manifest(prediabetes_only=current.manifest.prediabetes_only)
    else:
        calibration = recalibrate(current, Scored.of(current, taught), rung, local.years)
        if sample.question is Question.FUTURE:
            calibration = with_reference(calibration, current.raw_score, current.manifest.key_inputs, sample)
        model = _adjusted(local, current, calibration, rung, _CROSS_VALIDATED, findings)
    reasons = (Message(f"did_best.{rung}"), *in_words(sample, old, new))
    return Trained(Verdict.BETTER, reasons, _as_local(model, local), True, comparison)


def _by_recipe(local: LocalSample, current: Model, method: TrainingMethod, run: Run) -> Trained:
    recipe = recipe_named(method.recipe, local.sample.question)
    effort = min(1.0, (method.minutes or recipe.full_minutes) / recipe.full_minutes)
    learning, unseen = local.sample.split(run.seed)
    model = recipe.train(within_curve(learning, local.years), with_fields(run.within(0, 0.97), effort=effort))
    run.progress(0.97, Message("doing.comparing_two_models"))
    if model.manifest.prediabetes_only:
        unseen = unseen.take(has_prediabetes(unseen.cohort, reference_guideline()))
    old, new = predict(current, unseen), predict(Model(model), unseen)
    rankings = (discrimination(unseen, new), discrimination(local.sample, predict(current, local.sample)))
    if not any(map(beats_chance, rankings)):
        return _unrelated(local, current)

    is_better = gain_of(unseen, new, old).difference.high < 0 and discrimination(unseen, new).low > 0.5
    comparison, card = compare(unseen, old, new, _SET_ASIDE), model.manifest.card
    limits = card.limits if is_better else (*card.limits, NOT_BETTER)
    only_prediabetes = model.manifest.prediabetes_only or current.manifest.prediabetes_only
    model = model.with_manifest(
        card=replace(card, limits=limits, findings=card.findings + comparison),
        prediabetes_only=only_prediabetes,
    )
    reasons = [
        message("training.recipe_better" if is_better else "training.recipe_not_better", recipe=recipe.title)
    ]
    if only_prediabetes:
        reasons.append(Message("training.only_prediabetes"))
    reasons += in_words(unseen, old, new)
    verdict = Verdict.BETTER if is_better and not only_prediabetes else Verdict.KEEP
    return Trained(verdict, tuple(reasons), _as_local(model, local), True, comparison)


def _unrelated(local: LocalSample, current: Model) -> Trained:
    reason = Message("training.unrelated")
    return _kept(local, current, Verdict.UNRELATED, reason)


def _kept(
    local: LocalSample, current: Model, verdict: Verdict, reason: Message, steps: Findings | None = None
) -> Trained:
    performance, steps = performance_of(current, local), steps or Findings()
    model = _adjusted(
        local, current, current.calibration, Rung.KEEP, _UNCHANGED, performance.findings + steps
    )
    reasons = (reason, *performance.sentences)
    return Trained(verdict, reasons, _as_local(model, local, is_new=False), False, steps)


def _adjusted(
    local: LocalSample,
    current: Model,
    calibration: Calibration,
    rung: Rung,
    validation: Message,
    findings: Findings,
) -> SavedModel:
    """The current model's files, under one calibration and with a card for this clinic."""
    old, provenance = current.manifest.card, local.sample.provenance
    is_kept = rung is Rung.KEEP
    origin = message("card_text.origin", name=current.manifest.name, version=current.saved.version)
    if current.population:
        origin = message("card_text.origin_set_to", origin=origin, population=current.population)
    made_for = f"{Wording()(model_used(current).population)}."
    inherited = [
        each if is_kept or key_of(each) == "inherited" else message("card_note.inherited", limit=each)
        for each in old.limits
        if not is_local_limit(each)
    ]
    card = ModelCard(
        purpose=old.purpose,
        # A model that was only checked still has the level of the people that it was made for.
        population=made_for if is_kept else provenance.population,
        data=say(message("card_text.data_then", first=old.data, then=provenance.data)),
        outcome=provenance.outcome,
        method=say(message("card_text.method", step=rung.described, origin=origin, method=old.method)),
        missing_data=old.missing_data,
        validation=say(validation),
        limits=(*provenance.limits, *inherited),
        patients=local.patients,
        cases=0 if local.sample.question is Question.GLUCOSE else local.cases,
        profile=old.profile if is_kept else profile(local.sample, current.inputs),
        findings=findings + Findings(figures=old.findings.figures_of("importance")),
    )
    return current.saved.with_manifest(
        calibrations={OWN_POPULATION: calibration}, card=card, recipe=rung.value
    )


def _as_local(model: SavedModel, local: LocalSample, is_new: bool = True) -> SavedModel:
    card, sample = model.manifest.card, local.sample
    limits = card.limits
    if sample.question is Question.FUTURE and local.years < 5:
        limits += (
            message("local_limit.curve_ends" if is_new else "local_limit.later_unchecked", year=local.years),
        )
    tables = tuple(each for each in (flow_table(local), dropped_table(local)) if each.rows)
    card = replace(card, limits=limits, findings=card.findings + Findings(tables=tables))
    today = date.today().isoformat()
    name = say(message("card_text.name", day=today))
    return model.with_manifest(name=name, local=True, created=today, card=card)
