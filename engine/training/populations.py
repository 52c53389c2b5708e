"""Setting a `future` model to each population's level of risk."""

from collections.abc import Callable, Mapping

import msgspec
import numpy as np

from engine.arrays import Floats
from engine.models.links import CurveLink
from engine.models.manifest import OWN_POPULATION, Calibration, Reference, patterns_of
from engine.training.calibration import (
    CalibrationLine,
    curve_link,
    fit_curve,
    shift_to_mean,
    within_shown_years,
)
from engine.training.default.curves import Segments, fit_curves
from engine.training.likelihood import log_loss
from engine.training.sample import Sample
from engine.variables.catalogue import CATALOGUE, REQUIRED
from engine.variables.cohort import Cohort

US_MEAN_RISK = 0.055
"""An assumption: the middle of the plausible 4 to 7% for US adults over 5 years."""
COHORT_OF: dict[str, str] = {"japan": "nagala", "us": "nhanes_future"}

Raw = Callable[[Cohort], Floats]


def for_populations(
    raw: Raw,
    keys: tuple[str, ...],
    fitted: Calibration,
    sample: Sample,
    others: Mapping[str, Sample],
    saturation: float = 0.0,
    us_mean: float = US_MEAN_RISK,
) -> dict[str, Calibration]:
    """The three populations, given the public cohorts for them. Otherwise the model carries its own."""
    own = with_reference(fitted, raw, keys, sample)
    if not set(COHORT_OF.values()) <= others.keys():
        return {OWN_POPULATION: own}
    japan, us = (others[COHORT_OF[each]] for each in ("japan", "us"))
    return {
        "china": own,
        "japan": with_reference(recalibrated(raw, keys, japan, saturation), raw, keys, japan),
        "us": with_reference(_scaled(raw, keys, fitted, us, us_mean), raw, keys, us),
    }


def recalibrated(raw: Raw, keys: tuple[str, ...], sample: Sample, saturation: float) -> Calibration:
    """A new level, slope and shape for each pattern of key tests, from a cohort that had them all."""
    cohorts = each_pattern(sample.cohort, keys)
    patterns = np.repeat(np.arange(len(cohorts)), len(sample))
    repeated = sample.take(np.tile(np.arange(len(sample)), len(cohorts)))
    scores = np.concatenate([raw(cohort) for cohort in cohorts])
    line, shape = fit_curve(repeated, scores, patterns, saturation)
    return msgspec.structs.replace(
        line.calibration(curve_link(shape, sample)), level_error=within_shown_years(sample).cases ** -0.5
    )


def each_pattern(cohort: Cohort, keys: tuple[str, ...]) -> list[Cohort]:
    """The cohort as it would be with each pattern of the key inputs."""
    return [
        cohort.without(*(name for bit, name in enumerate(keys) if not pattern >> bit & 1))
        for pattern in range(2 ** len(keys))
    ]


def _scaled(raw: Raw, keys: tuple[str, ...], fitted: Calibration, survey: Sample, mean: float) -> Calibration:
    """Scale every hazard by one factor, then shift each pattern's score for what its tests' assays add.

    A shift alone would pile the population's risk onto its sickest few. The survey counts twice, with and
    without its optional inputs, so that the mean holds for full records and bare ones.
    """
    assert isinstance(fitted.link, CurveLink)
    optional = [name for name in survey.cohort.columns if name not in (*REQUIRED, *keys)]
    weight, link = np.tile(survey.weight, 2), fitted.link
    scores = [
        fitted.apply(np.concatenate([raw(cohort), raw(cohort.without(*optional))]), np.array(pattern))
        for pattern, cohort in enumerate(each_pattern(survey.cohort, keys))
    ]
    untested = np.log(-np.log1p(-link.figure(scores[0])))
    log_factor = shift_to_mean(lambda log_hazard: -np.expm1(-np.exp(log_hazard)), untested, mean, weight)
    table = tuple(tuple(round(entry + log_factor, 5) for entry in row) for row in link.log_hazard)
    link = msgspec.structs.replace(link, log_hazard=table)
    patterns = np.arange(len(scores))
    shifts = [shift_to_mean(link.figure, score, mean, weight) for score in scores]
    line = CalibrationLine(fitted.apply(np.zeros(len(scores)), patterns) + shifts, fitted.slope(patterns))
    return msgspec.structs.replace(line.calibration(link), assumed=True)


def with_reference(calibration: Calibration, raw: Raw, keys: tuple[str, ...], people: Sample) -> Calibration:
    """Add the percentiles of these people's scores, and their mean risk by age and sex."""
    cohort, weight = people.cohort, people.weight / people.weight.mean()
    score = calibration.score(raw(cohort), patterns_of(cohort.matrix(keys), keys, keys), cohort)
    percentiles = np.percentile(score, np.arange(1, 100), weights=weight, method="inverted_cdf")
    age, risk = cohort.values("age"), calibration.link.figure(score)
    form = Segments.of(CATALOGUE["age"], age)
    grid = np.linspace(-16, 10, 521)

    def by_age(sex: int) -> tuple[float, ...]:
        rows = cohort.values("sex") == sex
        level, (curve,) = fit_curves([form], [age], log_loss(risk), weight * (rows | ~rows.any()), -3)
        mean_risk = 1 / (1 + np.exp(-level - curve.heights))
        return tuple(np.interp(mean_risk, calibration.link.figure(grid), grid).round(3).tolist())

    reference = Reference(
        tuple(percentiles.round(2).tolist()), tuple(form.knots.tolist()), (by_age(0), by_age(1))
    )
    return msgspec.structs.replace(calibration, reference=reference)
