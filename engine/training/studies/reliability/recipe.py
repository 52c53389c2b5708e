"""The reliability study: whether LightGBM's probabilities beat logistic regression's, and from what size."""

from dataclasses import replace
from functools import partial

import numpy as np

from engine.errors import GlycastError
from engine.models.card import CardTable, Findings
from engine.training.evaluation import evaluate
from engine.training.onnx.export import ModelDraft
from engine.training.run import Run
from engine.training.sample import Sample
from engine.training.studies.reliability.learning_curves import (
    across_folds,
    at_size,
    sample_size_curve,
    sizes_within,
)
from engine.training.studies.reliability.status_models import (
    LIGHTGBM,
    LOGISTIC,
    YEAR,
    as_status,
    fit_status,
    tuned_for_log_loss,
)
from engine.training.studies.shared.committee import FOLDS, Committee
from engine.training.studies.shared.curves import (
    MISSING_DATA,
    TREE_LIMIT,
    CrossFitted,
    Curves,
    population_limits,
    with_fewer_inputs,
)
from engine.training.studies.shared.description import (
    baseline_table,
    by_outcome,
    distribution_figure,
    settings_table,
    variables_of,
)
from engine.training.studies.shared.screening import outliers, screen

_FEWEST_CASES = 30
_MOST_MISSING = 0.1
_OUTER_SHARE = 0.0005


def fit(sample: Sample, run: Run) -> ModelDraft:
    inputs, screening = screen(sample, _MOST_MISSING)
    sample = replace(sample, predictors=inputs)
    cleaned, flow = _cleaned(sample)
    if min(cleaned.cases, len(cleaned) - cleaned.cases) < _FEWEST_CASES:
        raise GlycastError(
            f'The recipe "reliability" keeps only rows with no blanks, and counts a dated onset only within '
            f"{YEAR} years. It needs {_FEWEST_CASES} cases and {_FEWEST_CASES} others. There are "
            f'{cleaned.cases:,} and {len(cleaned) - cleaned.cases:,}. Use the recipe "default".'
        )
    # One part more than there are folds: it tunes and helps to train, but is never tested on.
    parts = sample.fold_numbers(FOLDS + 1, run.seed)
    tested, folds = sample.take(parts < FOLDS), parts[parts < FOLDS]
    in_part = [np.isin(cleaned.person, sample.person[parts == part]) for part in range(FOLDS + 1)]
    trainings, tests = ([cleaned.take(rows == kept) for rows in in_part[:FOLDS]] for kept in (False, True))
    run.counts.update({"rows after cleaning": len(cleaned), "tuning rows": int(in_part[FOLDS].sum())})

    tuning = partial(tuned_for_log_loss, LIGHTGBM, cleaned.take(in_part[FOLDS]), run.within(0.02, 0.15))
    learners = (run.step("Tuning LightGBM", 0.02, tuning), LOGISTIC)
    models = run.step(
        "Fitting each fold",
        0.15,
        lambda: {each.title: [fit_status(each, rows, run.seed) for rows in trainings] for each in learners},
    )
    sizes, by_size = sizes_within(len(trainings[0])), {}
    stages = np.linspace(0.17, 0.92, len(sizes) + 1)
    for size, start, end in zip(sizes, stages, stages[1:], strict=False):
        work = partial(at_size, size, learners, trainings[0], tests[0], run.within(start, end))
        by_size[size] = run.step(f"Training on {size:,} rows", start, work)

    run.progress(0.92, "Calibrating and validating")
    committee = Committee.of(models[LIGHTGBM.title], sample, inputs, cleaned.matrix())
    shipped, honest = Curves.of(committee, tested, folds), CrossFitted.of(committee, tested, folds)
    groups, variables = by_outcome(cleaned), variables_of(sample, inputs)
    distributions = (distribution_figure(groups, each) for each in variables if each.kind == "number")
    description = Findings(
        tables=(
            screening,
            flow,
            baseline_table("Baseline by outcome", groups, variables),
            settings_table(learners[:1]),
        ),
        figures=tuple(figure for figure in distributions if figure.series),
    )
    findings = (
        evaluate(tested, honest.predict(tested))
        + with_fewer_inputs(honest, tested)
        + description
        + across_folds(models, tests)
        + sample_size_curve(by_size, LIGHTGBM.title, LOGISTIC.title)
    )
    return ModelDraft(
        name=f"LightGBM at {YEAR} years",
        inputs=inputs,
        graph=committee.whole.graph(),
        native=committee.whole.score,
        calibrations=shipped.by_population(sample, run.others),
        key_inputs=shipped.key_inputs,
        method=(
            f"The mean of {FOLDS} LightGBM classifiers, tuned with Optuna and stopped early, of status at "
            f"the last visit with follow-up as a covariate. Their log-odds at {YEAR} years become a curve "
            "under the interval likelihood."
        ),
        missing_data=f"The classifiers learned from rows with no blanks. {MISSING_DATA}",
        validation=(
            f"{FOLDS}-fold cross-validation on the {len(tested):,} people not used for tuning, including "
            "those whom cleaning kept out of training."
        ),
        limits=(TREE_LIMIT, *population_limits(run.others)),
        findings=findings,
    )


def _cleaned(sample: Sample) -> tuple[Sample, CardTable]:
    status = as_status(sample)
    complete = status.take(np.isfinite(status.matrix().sum(axis=1)))
    cleaned = complete.take(~outliers(complete.matrix(), _OUTER_SHARE)) if len(complete) else complete
    stages = {
        "Everyone": sample,
        "With a known status": status,
        "With no blank or impossible value": complete,
        f"With no value in the outer {_OUTER_SHARE:.2%} at either end": cleaned,
    }
    rows = tuple((stage, len(each), each.cases) for stage, each in stages.items())
    return cleaned, CardTable("Cleaning", ("Kept", "Patients", "Cases"), rows)
