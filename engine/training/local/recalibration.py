"""A model's calibration, adjusted to a clinic's outcomes. Its graph is left as it is."""

from dataclasses import replace as with_fields

import numpy as np
from msgspec.structs import replace
from scipy.optimize import brentq, minimize

from engine.arrays import Floats
from engine.models.adjustment import GLUCOSE_TESTS
from engine.models.links import AmountLink, CurveLink, Link, with_hazard_ratio
from engine.models.manifest import Calibration
from engine.models.model import Model
from engine.training.calibration import FreeParameters, fit_line
from engine.training.evaluation.measures import log_losses, negative_log_likelihood
from engine.training.evaluation.outcomes import observed_and_expected
from engine.training.likelihood import quantile_loss
from engine.training.local.shown import Scored, evidence_ratio
from engine.training.local.verdict import Rung
from engine.training.sample import Sample
from engine.variables.catalogue import in_group

# Prior standard deviations, which keep to the current model wherever a clinic's cases say little.
_LEVEL, _SLOPE, _PATTERN, _STEEPNESS, _CURVATURE, _EVENNESS = 0.5, 0.5, 0.4, 0.7, 0.3, 0.7
_SCORE_STEP, _LOG_TIME_STEP, _EVIDENCE_STEP = 0.15, 0.08, 0.25
_FREEDOM = 3
"""The level's prior is Student's t, so that a level which is far out is not held back."""
_SHIFTS_TRIED = (1, 2, 4, 8)
_SMALLEST_RISE = 1e-3
_NARROWEST = 0.05
_ENOUGH_CASES = 15


def recalibrate(current: Model, scored: Scored, rung: Rung, last_year: int) -> Calibration:
    """The current calibration with a new line on top of it, and for `future` a curve to `last_year`."""
    old, sample = current.calibration, scored.sample
    score, count = scored.score(old), 2 ** len(current.manifest.key_inputs)
    link: Link
    if isinstance(old.link, AmountLink):
        free = FreeParameters.LEVEL_AND_SLOPE if rung is Rung.SLOPE else FreeParameters.LEVEL
        target = sample.target - scored.evidence
        line = fit_line(quantile_loss(target, 0.5), score, np.zeros_like(scored.patterns), free)
        shifts, slope = line.intercepts, float(line.slopes[0])
        link = resized(old.link, target - shifts - slope * score, scored.spread)
    elif rung is Rung.LEVEL:
        shifts, slope, link = _fit_level(old.link, scored, score, last_year)
    else:
        shifts, slope, link = _fit_risk(old.link, scored, score, count, rung, last_year)
    error = (sample.cases + _LEVEL**-2) ** -0.5 if isinstance(link, CurveLink) else 0.0
    return replace(with_line(old, shifts, slope, count), link=link, level_error=error)


def with_line(old: Calibration, shifts: Floats | float, slope: float, count: int) -> Calibration:
    """Its score times `slope`, plus `shifts` for each of the `count` patterns of key inputs."""
    every = np.arange(count)
    return replace(
        old,
        intercepts=tuple((shifts + slope * old.apply(np.zeros(count), every)).tolist()),
        slopes=tuple((slope * old.slope(every)).tolist()),
        added=old.added and tuple(curve.times(slope) for curve in old.added),
        reference=None,
        assumed=False,
    )


def for_the_untested(current: Model, scored: Scored, new: Calibration, last_year: int) -> Calibration:
    """A new level may be a laboratory's doing. For those without its tests, it is fitted with them hidden."""
    sample = scored.sample
    bits = {
        name: 1 << place for place, name in enumerate(current.manifest.key_inputs) if name in GLUCOSE_TESTS
    }
    every = sum(bits.values())
    usual = sum(
        bit for name, bit in bits.items() if sample.is_case[sample.cohort.known(name)].sum() >= _ENOUGH_CASES
    )
    if not usual or sample.is_case[scored.patterns & every == 0].sum() >= _ENOUGH_CASES:
        return new
    without = sample.cohort.without(*in_group("glucose"))
    hidden = Scored.of(current, with_fields(sample, cohort=without)).until(last_year)
    (shift,), _, _ = _fit_level(new.link, hidden, hidden.score(new), last_year)
    patterns = np.arange(len(new.intercepts))
    # With another test, the level goes no further than back to where it was.
    back = float(np.mean(hidden.score(current.calibration) - hidden.score(new)))
    shifts = np.where(patterns & every == 0, shift, np.clip(shift, min(back, 0), max(back, 0)))
    shifts *= patterns & usual == 0
    return replace(new, intercepts=tuple((new.intercepts + shifts).tolist()))


def error_if_kept(current: Model, observed: float, expected: float) -> float:
    """How far the clinic's true level may lie from a kept one: the gap that was seen counts as error too."""
    before = float(np.hypot(current.clinics_differ, current.calibration.level_error)) or _LEVEL
    if not observed:
        return before
    variance = 1 / (observed + before**-2)
    return float(np.hypot(np.log(observed / expected) * observed * variance, variance**0.5))


def risk_losses(link: Link, outcome: Sample, score: Floats, evidence: Floats, horizon: int) -> Floats:
    """Each row's negative log-likelihood."""
    is_case = outcome.is_case
    if not isinstance(link, CurveLink):
        return log_losses(is_case, link.figure(score + evidence))
    ratio = np.broadcast_to(evidence_ratio(link, score, evidence, horizon), len(score))
    by_end = with_hazard_ratio(link.risk(score, np.minimum(outcome.years, link.years[-1])), ratio)
    by_start = with_hazard_ratio(link.risk(score[is_case], outcome.healthy_at[is_case]), ratio[is_case])
    likelihood = 1 - by_end
    likelihood[is_case] = by_end[is_case] - by_start
    return negative_log_likelihood(likelihood)


def resized(link: AmountLink, errors: Floats, spread: Floats) -> AmountLink:
    """Each side is stretched until it misses one result in twenty, and stays widest where it was."""

    def side(widths: tuple[float, ...], misses: Floats) -> tuple[float, ...]:
        floored = np.maximum(widths, _NARROWEST)
        factor = np.quantile(misses / np.interp(spread, link.spreads, floored), 0.95, method="weibull")
        return tuple((floored * max(factor, 0)).tolist())

    return replace(link, below=side(link.below, -errors), above=side(link.above, errors))


def _fit_level(link: Link, scored: Scored, score: Floats, last_year: int) -> tuple[Floats, float, Link]:
    """The shift that closes the gap between observed and expected cases, less what few cases hold back."""
    if isinstance(link, CurveLink):
        link = _as_shown(_CurveShape(link, scored.sample, last_year, 0).link(np.zeros(0)))
    weight, score, cells = _grouped(scored, score)
    bare = with_fields(cells, raw=score)

    def gap(shift: float) -> float:
        predictions = bare.predict(Calibration(link=link, intercepts=(shift,)))
        observed, expected = (
            float(weight @ each) for each in observed_and_expected(bare.sample, predictions)
        )
        return float(np.log(max(observed, 0.5) / expected))

    whole = gap(0)
    pull = (_FREEDOM + 1) / (_FREEDOM * _LEVEL**2 + whole**2)
    left = whole * pull / (pull + scored.sample.cases)
    # Risk saturates, so the shift may be several times the gap. Far out, no risk can be told from 0 or 1.
    ends = np.copysign(_SHIFTS_TRIED, whole).tolist()
    end = next((each for each in ends if (gap(each) - left) * whole <= 0), None)
    shift = ends[-1] if end is None else brentq(lambda each: gap(each) - left, 0, end, xtol=1e-3)
    return np.array([shift]), 1.0, link


def _as_shown(link: CurveLink) -> CurveLink:
    """Without the year past the last, which only the fit reads."""
    return replace(link, years=link.years[:-1], log_hazard=tuple(row[:-1] for row in link.log_hazard))


def _fit_risk(
    link: Link, scored: Scored, score: Floats, count: int, rung: Rung, last_year: int
) -> tuple[Floats, float, Link]:
    """What to add for each pattern, what to multiply by, and the link, by penalised likelihood."""
    sample = scored.sample
    centre = float(score[sample.is_case].mean())
    shape = _CurveShape(link, sample, last_year, centre) if isinstance(link, CurveLink) else None
    shaping = shape.size if shape else 0
    weight, score, cells = _grouped(scored, score)
    present = np.unique(cells.patterns)
    # A level for each pattern says nothing where all have the same one.
    present = present if len(present) > 1 else present[:0]
    line = 1 + len(present) if rung is Rung.SLOPE else 0

    def unpacked(parameters: Floats) -> tuple[Floats, float, Link]:
        slope, by_pattern = float(np.exp(parameters[1])) if line else 1.0, np.zeros(count)
        if line:
            by_pattern[present] = parameters[2 : 1 + line]
        shifts = parameters[0] + by_pattern + centre * (1 - slope)
        return shifts, slope, shape.link(parameters[1 + line :]) if shape else link

    def total(parameters: Floats) -> float:
        shifts, slope, new = unpacked(parameters)
        scales = np.array([_SLOPE, *[_PATTERN] * count])[:line]
        penalty = np.sum((parameters[1 : 1 + line] / scales) ** 2) + _CurveShape.penalty(
            parameters[1 + line :]
        )
        penalty += (_FREEDOM + 1) * np.log1p((parameters[0] / _LEVEL) ** 2 / _FREEDOM)
        losses = risk_losses(
            new, cells.sample, shifts[cells.patterns] + slope * score, cells.evidence, last_year
        )
        return float(weight @ losses + penalty / 2) / sample.cases

    bounds = [(-12, 12)] + [(-3, 3)] * (line + shaping)
    found = minimize(total, np.zeros(len(bounds)), bounds=bounds, options={"ftol": 1e-6, "eps": 1e-6})
    shifts, slope, new = unpacked(found.x)
    return shifts, slope, _as_shown(new) if isinstance(new, CurveLink) else new


def _grouped(scored: Scored, score: Floats) -> tuple[Floats, Floats, Scored]:
    """Rows that are nearly alike as one weighted row, so that a fit costs the same for any number of them."""
    sample = scored.sample
    years, healthy_at = np.nan_to_num(sample.years, nan=1), sample.healthy_at
    steps = [score / _SCORE_STEP, np.log(years) / _LOG_TIME_STEP, np.log1p(healthy_at) / _LOG_TIME_STEP]
    steps += [scored.evidence / _EVIDENCE_STEP, scored.patterns * 1.0, sample.target]
    places = [(each - each.min()).round().astype(int) for each in steps]
    cells = np.ravel_multi_index(places, [each.max() + 1 for each in places])
    _, first, group = np.unique(cells, return_index=True, return_inverse=True)
    weight = np.bincount(group).astype(float)
    score, years, healthy_at, evidence = (
        np.bincount(group, each) / weight for each in (score, years, healthy_at, scored.evidence)
    )
    alike = scored.take(first)
    outcome = with_fields(alike.sample, years=years, healthy_at=healthy_at)
    return weight, score, with_fields(alike, sample=outcome, evidence=evidence)


class _CurveShape:
    """A new baseline hazard. Each year's rise in the table is scaled, so a curve can never come to fall.

    The table runs a year past the last, along the same trend, to take in the visits just after it.
    """

    def __init__(self, link: CurveLink, sample: Sample, last_year: int, centre: float) -> None:
        self._link, self._years = link, np.array([0.5, *range(1, last_year + 2)])
        times, known = np.log(self._years), np.log(link.years)
        table = np.array(link.log_hazard)
        trend = (table[:, -1] - table[:, -2]) / (known[-1] - known[-2])
        first = (table[:, 1] - table[:, 0]) / (known[1] - known[0])
        self._table = (
            np.array([np.interp(times, known, row) for row in table])
            + np.outer(trend, np.maximum(times - known[-1], 0))
            + np.outer(first, np.minimum(times - known[0], 0))
        )
        self._rises = np.log(np.maximum(np.diff(self._table, axis=1), _SMALLEST_RISE))
        self._usual = self._rises[np.abs(np.array(link.scores) - centre).argmin()]
        self._anchor = int(np.abs(self._years - np.median(sample.years)).argmin())
        self._first_seen = round(float(np.quantile(sample.years[sample.is_case], 0.01)), 1)
        self.size = last_year + 1

    def link(self, parameters: Floats) -> CurveLink:
        """The first evens out the shape across levels of risk. The rest scale each year's rise, as logs."""
        table, observed_from = self._table, self._link.observed_from
        if len(parameters):
            scales = np.append(parameters[1:], parameters[-1])
            rises = np.exp(self._rises + parameters[0] * (self._usual - self._rises) + scales)
            climbed = np.cumsum(np.pad(rises, ((0, 0), (1, 0))), axis=1)
            table = table[:, [self._anchor]] + climbed - climbed[:, [self._anchor]]
            observed_from = self._first_seen
        table = np.maximum.accumulate(table, axis=0)
        return CurveLink(
            self._link.scores, tuple(self._years.tolist()), tuple(map(tuple, table.tolist())), observed_from
        )

    @staticmethod
    def penalty(parameters: Floats) -> float:
        if not len(parameters):
            return 0.0
        scales = parameters[1:]
        return float(
            (parameters[0] / _EVENNESS) ** 2
            + (scales.mean() / _STEEPNESS) ** 2
            + np.sum((np.diff(scales) / _CURVATURE) ** 2)
        )
