"""Fitting `future`'s level to published incidence, in the populations that have no cohort here."""

import dataclasses
from collections import Counter
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from msgspec.structs import replace
from scipy.optimize import approx_fprime, least_squares

from build.cohorts import load
from build.evidence.stand_ins import (
    PublishedGroup,
    adults_with_each_test,
    published_groups,
    resembling,
    stacked,
)
from engine.arrays import Flags, Floats
from engine.assessment.evidence.adjusted import NORMAL_90, Forecast, with_whole_years
from engine.models.active import bundled
from engine.models.adjustment import Adjustment
from engine.models.levels import Incidence
from engine.models.links import YEARS, with_hazard_ratio
from engine.models.manifest import OWN_POPULATION
from engine.models.model import Model
from engine.populations import POPULATIONS
from engine.training.populations import each_pattern, with_reference
from engine.variables.cohort import Cohort

FITTED = ("us", "uk", "korea", "india", "other")
_GROUP_ERROR = 0.3
_TEST_ERROR = 0.25
"""How far a population's mean log risk may depend on which test everyone is given."""
_COMMON = {
    # The mean and standard deviation of each prior.
    "level": (0.0, 1.0),
    "slope": (1.0, 0.2),
    "test_weight": (0.8, 0.2),
    "hba1c_rise": (1.0, 1.5),
    "with_fasting": (0.0, 0.3),
    "hba1c": (0.0, 0.5),
    "old_age": (0.0, 2.0),
    "testing": (0.3, 0.2),
}
_OWN = {"level": 0.8, "slope": 0.15, "test_weight": 0.1, "with_fasting": 0.4, "hba1c": 0.6, "hba1c_rise": 2.5}
"""How far one population may stray from what is common."""
_EXPECTED = {
    "korea level": 0.43,
    "india level": 1.0,
    "uk level": -0.1,
    "korea slope": -0.1,
    "india slope": -0.25,
}
"""What the published ratios of ethnicity suggest without a study: an excess, which shrinks as risk rises."""
_PRIORS = _COMMON | {
    f"{key} {name}": (_EXPECTED.get(f"{key} {name}", 0.0), error)
    for key in FITTED
    for name, error in _OWN.items()
}


@cache
def _groups() -> list[PublishedGroup]:
    """The published groups, then those of `other` lent to `uk`, whose own measured no glucose."""
    lent = (
        each
        for each in published_groups()
        if each.population == "other" and each.stand_ins.known("fasting_glucose").any()
    )
    return [*published_groups(), *(dataclasses.replace(each, population="uk") for each in lent)]


@dataclass(frozen=True)
class IncidenceFit:
    levels: dict[str, Incidence]
    testing: float
    """The log hazard ratio for one step in how hard a study looked."""
    shown: Floats
    """For each published group, the hazard of the figure as it is shown."""
    left_out: Floats
    """The hazard predicted for it, as its study looked, by a fit without that study."""


def fit_incidence() -> IncidenceFit:
    groups = _groups()
    everyone, means = np.ones(len(groups), dtype=bool), np.array([mean for mean, _ in _PRIORS.values()])
    residuals = partial(_residuals, kept=everyone)
    whole = least_squares(residuals, means, lambda at: approx_fprime(at, residuals, 0.01), ftol=1e-4)
    left_out = np.zeros(len(groups))
    for study in dict.fromkeys(group.study for group in groups):
        kept, found = np.array([group.study != study for group in groups]), whole.x
        slopes = whole.jac * np.concatenate([kept, np.ones(len(whole.fun) - len(kept))])[:, None]
        # The predictions are nearly linear in the parameters, so the whole fit's slopes serve throughout.
        for _ in range(4):
            found = found - np.linalg.lstsq(slopes, _residuals(found, kept))[0]
        left_out[~kept] = _hazards(found, as_studied=True)[~kept]
    own = slice(len(published_groups()))
    misses = np.abs(np.log(left_out / [group.hazard for group in groups]))[own]
    spread = round(float(np.quantile(misses, 0.9) / NORMAL_90), 2)
    named = dict(zip(_PRIORS, whole.x, strict=True))
    levels = {key: _described(key, replace(_incidence(key, named), spread=spread)) for key in FITTED}
    return IncidenceFit(levels, named["testing"], _hazards(whole.x, as_studied=False)[own], left_out[own])


def _residuals(parameters: Floats, kept: Flags) -> Floats:
    groups, (means, errors) = _groups(), np.array(list(_PRIORS.values())).T
    sizes = Counter(group.study for group in published_groups())
    # The groups of one study share its errors, so together they count for less than their number.
    spread = np.array([_GROUP_ERROR * sizes[group.study] ** 0.25 for group in groups])
    spread[len(published_groups()) :] *= 2
    misses = np.log(_hazards(parameters, as_studied=True) / [group.hazard for group in groups])
    named, by_test = dict(zip(_PRIORS, parameters, strict=True)), []
    for key in FITTED:
        untested, *tested = _curves(key, named)[-len(_adults(key)) :, -1].reshape(3, -1).mean(axis=1)
        by_test += [np.log(each / untested) / _TEST_ERROR for each in tested]
    return np.concatenate([misses / spread * kept, by_test, (parameters - means) / errors])


def _incidence(key: str, named: dict[str, float]) -> Incidence:
    def of(name: str) -> float:
        return round(float(named[name] + named.get(f"{key} {name}", 0)), 5)

    # The line turns about an HbA1c of 6.2%, among the cases, and must not fall.
    rise = max(of("hba1c_rise"), 0)
    lines = {
        "age": ((60.0, 80.0), (0.0, of("old_age"))),
        "hba1c": ((5.7, 6.5), (round(of("hba1c") - 0.6 * rise, 5), round(of("hba1c") + 0.4 * rise, 5))),
    }
    adjustment = Adjustment(
        test_weight=min(of("test_weight"), 1), with_fasting=of("with_fasting"), lines=lines
    )
    return Incidence(level=of("level"), slope=of("slope"), adjustment=adjustment)


def _model(key: str, incidence: Incidence) -> Model:
    saved = bundled("future")
    base = saved.manifest.calibrations[POPULATIONS[key].calibration]
    own = {OWN_POPULATION: incidence.applied_to(base, saved.manifest.inputs)}
    return Model(saved.with_manifest(calibrations=own), key)


def _adults(key: str) -> Cohort:
    return adults_with_each_test(POPULATIONS[key].usual_bmi)


@cache
def _cohort(key: str) -> Cohort:
    return stacked([*(group.stand_ins for group in _groups() if group.population == key), _adults(key)])


_KNOWN: dict[tuple[str, str], Floats] = {}


def _curves(key: str, named: dict[str, float]) -> Floats:
    """Among survivors. Most steps of the fit change one population only."""
    incidence = _incidence(key, named) if key in FITTED else None
    if (key, repr(incidence)) not in _KNOWN:
        model = _model(key, incidence) if incidence else Model(bundled("future"), key)
        _KNOWN[key, repr(incidence)] = Forecast(model).among_survivors(_cohort(key), YEARS)
    return _KNOWN[key, repr(incidence)]


def _hazards(parameters: Floats, *, as_studied: bool) -> Floats:
    named, hazards, starts = dict(zip(_PRIORS, parameters, strict=True)), [], Counter[str]()
    for group in _groups():
        key, size = group.population, len(group.stand_ins)
        curves = _curves(key, named)[starts[key] : starts[key] + size]
        starts[key] += size
        curves = with_hazard_ratio(curves, np.exp(named["testing"] * group.intensity * as_studied))
        if group.counts_deaths:
            whole = curves[:, with_whole_years(YEARS).astype(int) - 1]
            curves = Forecast(Model(bundled("future"), key)).allowing_for_death(group.stand_ins, whole, YEARS)
        hazards.append(np.interp(group.years, YEARS, -np.log1p(-curves.mean(axis=0))) / group.years)
    return np.array(hazards)


def _described(key: str, incidence: Incidence) -> Incidence:
    """With the percentiles, the averages by age and sex and the typical adult of this population."""
    model, people = _model(key, incidence), resembling(load("nhanes_future"), bmi=POPULATIONS[key].usual_bmi)
    keys = model.manifest.key_inputs

    def usual(cohort: Cohort) -> tuple[float, ...]:
        weight = ~np.isnan(cohort.matrix(model.inputs)) * people.weight[:, None]
        means = (model.contributions(cohort).values * weight).sum(axis=0) / np.maximum(
            weight.sum(axis=0), 1e-9
        )
        return tuple(means.round(3).tolist())

    return replace(
        incidence,
        inputs=model.inputs,
        reference=with_reference(model.calibration, model.raw_score, keys, people).reference,
        usual_contributions=tuple(map(usual, each_pattern(people.cohort, keys))),
    )
