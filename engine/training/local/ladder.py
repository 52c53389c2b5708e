"""Keep, recalibrate or refit: climbing only as far as cross-validated loss justifies."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from engine.models.card import CardTable, term, terms
from engine.models.links import Question
from engine.models.model import Model
from engine.text.messages import Message, message
from engine.training.default.model import fit_model
from engine.training.evaluation import Predictions, cell
from engine.training.local.comparison import Gain, gain_of
from engine.training.local.recalibration import Scored, recalibrate
from engine.training.local.sample import LocalSample, within_curve
from engine.training.local.verdict import Rung
from engine.training.run import Run

FOLDS = 5
REFIT_EFFORT = 0.2
"""A refit is made up to 14 times while someone waits, so it does less than a bundled model's fit."""


class Bar(NamedTuple):
    """The held-out log-likelihood that a step must gain."""

    in_all: float
    """High enough that chance seldom clears it."""
    per_case: float
    """So that a large clinic changes nothing over a trifle: a level out by a tenth is worth 0.005."""


_TO_A_NEW_LEVEL = Bar(2.0, 0.004)
_TO_ANYTHING_ELSE = Bar(3.0, 0.008)
_BETWEEN_ADJUSTMENTS = Bar(1.0, 0.003)
"""Once the model is changing anyway, a needless step costs little."""
_RULE = message(
    "card_note.ladder",
    folds=FOLDS,
    level=_TO_A_NEW_LEVEL.in_all,
    further=_BETWEEN_ADJUSTMENTS.in_all,
    other=_TO_ANYTHING_ELSE.in_all,
)


@dataclass(frozen=True)
class Climb:
    rung: Rung
    held_out: Mapping[Rung, Predictions]
    """Each patient's predictions, from that rung as fitted without them."""
    table: CardTable


def climb(local: LocalSample, current: Model, scored: Scored, run: Run) -> Climb:
    sample = local.sample
    rungs = [each for each in Rung if each is not Rung.BASELINE or sample.question is Question.FUTURE]
    held_out = {rung: Predictions.empty(len(sample)) for rung in rungs}
    held_out[Rung.KEEP] = scored.predict(current.calibration)
    for number, (learning, testing) in enumerate(sample.folds(FOLDS, run.seed)):
        run.progress(number / FOLDS, message("doing.testing_part", number=number + 1, total=FOLDS))
        unseen = scored.take(testing)
        taught = within_curve(sample.take(learning), local.years)
        taught_scores = Scored.of(current, taught)
        for rung in rungs[1:-1]:
            held_out[rung].fill(
                testing, unseen.predict(recalibrate(current, taught_scores, rung, local.years))
            )
        refit = fit_model(taught, run.seed, trees=0, effort=REFIT_EFFORT)
        held_out[Rung.REFIT].fill(testing, refit.predict(unseen.sample))

    reached, rows = Rung.KEEP, []
    for rung in rungs[1:]:
        gain = gain_of(sample, held_out[rung], held_out[reached])
        is_taken = _justifies(reached, rung, gain)
        taken = term("yes" if is_taken else "no")
        rows.append((rung.described, cell(gain.difference, 4), round(gain.log_likelihood, 1), taken))
        reached = rung if is_taken else reached
    columns = terms("step", "change_in_loss", "log_likelihood_gained", "taken")
    title = Message("card.the_steps_that_were_tried")
    return Climb(reached, held_out, CardTable(title, columns, tuple(rows), _RULE))


def _justifies(reached: Rung, rung: Rung, gain: Gain) -> bool:
    bar = _TO_A_NEW_LEVEL if rung is Rung.LEVEL else _TO_ANYTHING_ELSE
    if rung is Rung.REFIT:
        # A refit gives up all that the current model learned elsewhere, such as inputs that this sheet lacks.
        if not gain.difference.high < 0:
            return False
    elif reached is not Rung.KEEP:
        bar = _BETWEEN_ADJUSTMENTS
    return gain.log_likelihood >= bar.in_all and gain.per_case >= bar.per_case
