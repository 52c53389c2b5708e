"""One fit of the default model, for any of the four questions."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from engine.arrays import Floats, Integers
from engine.models.links import ProbabilityLink, Question
from engine.models.manifest import Calibration, patterns_of
from engine.training.calibration import (
    FreeParameters,
    amount_link,
    curve_link,
    fit_line,
    fit_shape,
    within_shown_years,
)
from engine.training.default.curves import Segments, fit_curves
from engine.training.default.fitting import Copies, Objective, fit_terms, with_inputs_dropped, with_trees
from engine.training.default.scorer import Scorer
from engine.training.evaluation import Predictions
from engine.training.likelihood import Intervals, Shape, log_loss, quantile_loss
from engine.training.sample import Sample
from engine.variables.cohort import Cohort

MOST_TREES = 300
_SATURATIONS = (0.0, 0.3, 0.6)
_FEWEST_KNOWN = 200
_CASES_FOR_A_CURVED_LINK = 5000
_LINK_SCORES = np.array([-8.0, -4, -2.5, -1.5, -0.75, 0, 0.75, 4])
_GLUCOSE_SCALE = 0.25
_KEY_INPUTS = {
    Question.FUTURE: ("fasting_glucose", "hba1c"),
    Question.UNDIAGNOSED: ("waist", "alt", "random_glucose"),
    Question.GLUCOSE: ("waist", "alt"),
    Question.QUESTIONNAIRE: ("hypertension",),
}
_NO_HELP_OVER_TIME = frozenset({"total_cholesterol", "ldl", "urea", "diastolic_bp"})
"""For `future` these add nothing to held-out log loss, and would only crowd a patient's reasons."""
_LEFT_OUT = frozenset(
    {
        # In the survey these follow from a diagnosis, so their effects run backwards.
        *("heavy_drinking", "cholesterol_checked"),
        # These repeat what BMI and the red-cell count and size already say.
        *("height", "weight", "hematocrit", "mch"),
    }
)


@dataclass(frozen=True)
class DefaultFit:
    scorer: Scorer
    key_inputs: tuple[str, ...]
    calibration: Calibration
    saturation: float = 0.0
    upper: Scorer | None = None
    """For `glucose`, the 95th percentile, whose distance from the estimate sets the interval's width."""

    def raw(self, cohort: Cohort) -> Floats:
        return self.scorer.raw(cohort.matrix(self.scorer.inputs))

    def patterns(self, cohort: Cohort) -> Integers:
        return patterns_of(cohort.matrix(self.key_inputs), self.key_inputs, self.key_inputs)

    def score(self, cohort: Cohort) -> Floats:
        return self.calibration.apply(self.raw(cohort), self.patterns(cohort))

    def predict(self, sample: Sample) -> Predictions:
        score = self.score(sample.cohort)
        spread = self.upper.raw(sample.cohort.matrix(self.upper.inputs)) - score if self.upper else None
        return Predictions.of_scores(sample, self.calibration.link, score, spread)


def fit_model(
    sample: Sample, seed: int, weight: Floats | None = None, trees: int = MOST_TREES, effort: float = 1.0
) -> DefaultFit:
    """`weight` is how often each row counts, for a bootstrap refit. Less `effort` copies rows less."""
    sample = replace(within_shown_years(sample), predictors=usable_predictors(sample))
    weight = np.ones(len(sample)) if weight is None else weight
    keys = _key_inputs(sample)
    whole = Copies(np.arange(len(sample)), sample.matrix(), weight)
    copies = with_inputs_dropped(sample, weight, seed, effort)

    def fit(objective: Objective, most_trees: int = trees) -> Scorer:
        scorer = fit_terms(sample, copies, keys, objective)
        return with_trees(scorer, sample, copies, objective, most_trees, seed) if most_trees else scorer

    if sample.question is Question.FUTURE:
        shape, quick = _likeliest_shape(sample, whole)
        offset = _site_artefacts(sample, quick, keys)
        scorer = fit(_curve_objective(sample, shape).offset_by(offset))
        return DefaultFit(scorer, keys, Calibration(link=curve_link(shape, sample)), shape.saturation)

    if sample.question is Question.GLUCOSE:
        scorer, upper = fit(_quantile_objective(sample, 0.5)), fit(_quantile_objective(sample, 0.95), 0)
        estimate = scorer.raw(copies.matrix)
        link = amount_link(sample.target[copies.rows] - estimate, upper.raw(copies.matrix) - estimate)
        return DefaultFit(scorer, keys, Calibration(link=link), upper=upper)

    share = sample.target.mean()
    objective = Objective(lambda rows: log_loss(sample.target[rows]), np.log(share / (1 - share)))
    if not sample.complete.all():
        objective = objective.offset_by(_unseen_cases(sample, objective, weight))
    scorer = fit(objective)
    return DefaultFit(scorer, keys, Calibration(link=_probability_link(sample, scorer, copies, objective)))


def usable_predictors(sample: Sample) -> tuple[str, ...]:
    def varies(name: str) -> bool:
        known = sample.cohort.values(name)[sample.cohort.known(name)]
        return len(known) >= min(_FEWEST_KNOWN, len(sample) // 2) and bool(np.ptp(known) > 0)

    left_out = _LEFT_OUT | _NO_HELP_OVER_TIME if sample.question is Question.FUTURE else _LEFT_OUT
    return tuple(name for name in sample.predictors if name not in left_out and varies(name))


def _key_inputs(sample: Sample) -> tuple[str, ...]:
    """As many of the question's key inputs as enough people, and enough cases, have together."""
    keys: tuple[str, ...] = ()
    have_all = np.ones(len(sample), dtype=bool)
    for name in _KEY_INPUTS[sample.question]:
        have = have_all & sample.cohort.known(name)
        if (
            name in sample.predictors
            and have.mean() >= 0.25
            and sample.is_case[have].sum() >= sample.cases / 4
        ):
            keys, have_all = (*keys, name), have
    return keys


def _curve_objective(sample: Sample, shape: Shape) -> Objective:
    start = np.log(sample.cases / sample.years.sum() * 3)
    return Objective(lambda rows: Intervals(sample.take(rows)).under(shape), start)


def _likeliest_shape(sample: Sample, whole: Copies) -> tuple[Shape, Scorer]:
    """The likeliest saturation, with its exponents and curves, from quick fits to the records as they are."""

    def tried(shape: Shape) -> tuple[float, float, Scorer]:
        objective = _curve_objective(sample, shape)
        quick = fit_terms(sample, whole, (), objective)
        return (
            float(whole.weight @ objective.loss(whole.rows)(quick.raw(whole.matrix)).value),
            shape.saturation,
            quick,
        )

    def shaped(saturation: float, quick: Scorer) -> Shape:
        return fit_shape(sample, quick.raw(whole.matrix), saturation, whole.weight)

    rough = shaped(*tried(Shape.constant(_SATURATIONS[1]))[1:])
    _, saturation, quick = min(
        (tried(replace(rough, saturation=each)) for each in _SATURATIONS), key=lambda each: each[0]
    )
    return shaped(saturation, quick), quick


def _site_artefacts(sample: Sample, quick: Scorer, keys: tuple[str, ...]) -> Floats:
    """What a blank says about the site that left it blank. Held aside, a blank means only unknown."""
    offset = np.zeros(len(sample))
    if len(np.unique(sample.site)) > 1:
        for curve in quick.terms[0].curves:
            if curve.name not in keys:
                offset += curve.missing * ~sample.cohort.known(curve.name)
    centred: Floats = offset - offset.mean()
    return centred


def _quantile_objective(sample: Sample, quantile: float) -> Objective:
    start = float(np.quantile(sample.target, quantile))
    scale = _GLUCOSE_SCALE * (1 if quantile == 0.5 else 2)
    return Objective(lambda rows: quantile_loss(sample.target[rows], quantile), start, scale)


def _probability_link(
    sample: Sample, scorer: Scorer, copies: Copies, objective: Objective
) -> ProbabilityLink:
    """Monotone terms overshoot where many risks meet. With enough cases, a curve takes that back."""
    if sample.cases < _CASES_FOR_A_CURVED_LINK:
        return ProbabilityLink()
    widths = np.diff(_LINK_SCORES)
    bends = np.diff(np.diag(1 / widths), axis=0)
    penalty = block_diag(bends.T @ bends / 0.2**2, 1)
    form = Segments("score", _LINK_SCORES, penalty, np.append(0.2 * widths, -1), np.append(2 * widths, 1))
    scores, loss = [scorer.raw(copies.matrix)], objective.loss(copies.rows)
    level, (curve,) = fit_curves([form], scores, loss, copies.weight, objective.start)
    return ProbabilityLink((tuple(_LINK_SCORES.tolist()), tuple((level + curve.heights).round(4).tolist())))


def _unseen_cases(sample: Sample, objective: Objective, weight: Floats) -> Floats:
    """An intercept for people who had fewer tests. It is held aside, so the score is for those with all."""
    # Only they have a random glucose, whose presence would otherwise take the intercept's place.
    sample = replace(sample, predictors=tuple(name for name in sample.predictors if name != "random_glucose"))
    whole = Copies(np.arange(len(sample)), sample.matrix(), weight)
    score = fit_terms(sample, whole, (), objective).raw(whole.matrix)
    fewer_tests = (~sample.complete).astype(int)
    levels = fit_line(log_loss(sample.target), score, fewer_tests, FreeParameters.LEVEL, weight).intercepts
    step: Floats = fewer_tests * (levels[1] - levels[0])
    return step
