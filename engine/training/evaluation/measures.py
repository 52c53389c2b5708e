"""Measures of how well predictions match outcomes, on plain arrays. What cannot be measured is NaN."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.models.card import Measure

NORMAL_95 = NormalDist().inv_cdf(0.975)
_NEAREST_TO_CERTAIN = 1e-12
_HALF_NORMAL_TAIL = NormalDist().inv_cdf(0.9875) - (2 / np.pi) ** 0.5
"""How far past its mean the size of a standard normal error goes, once in 40 times."""


@dataclass(frozen=True)
class Estimate:
    """A figure with each row's pull on it. One less another from the same rows is a paired difference."""

    value: float
    influence: Floats
    """Its squares sum to the variance."""

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.influence - other.influence)

    @property
    def error(self) -> float:
        return float(np.sqrt(self.influence @ self.influence)) if len(self.influence) else np.nan

    @property
    def low(self) -> float:
        return self.value - NORMAL_95 * self.error

    @property
    def high(self) -> float:
        return self.value + NORMAL_95 * self.error

    def by_person(self, person: Integers) -> "Estimate":
        """Allowing for rows of one person being alike."""
        summed = np.bincount(np.unique(person, return_inverse=True)[1], self.influence)
        return Estimate(self.value, summed.astype(np.float64))

    def named(self, key: str, least: float = -np.inf, most: float = np.inf) -> Measure:
        # With no variation at all, as when every case was found, an interval of no width would mislead.
        if not self.error > 0:
            return Measure(key, self.value)
        return Measure(key, self.value, max(self.low, least), min(self.high, most))


def mean(values: Floats | Flags, weight: Floats | None = None) -> Estimate:
    """Rows that are NaN do not count."""
    weights = _weights(values, weight) * ~np.isnan(values)
    rows = np.count_nonzero(weights)
    if rows < 2:
        return _unknown(len(values))
    known = np.where(weights > 0, values, 0.0)
    value = float(np.average(known, weights=weights))
    return Estimate(value, (known - value) * weights / weights.sum() * np.sqrt(rows / (rows - 1)))


# Discrimination


def auc(is_case: Flags, score: Floats, weight: Floats | None = None) -> Estimate:
    """The area under the ROC curve, with the variance of DeLong, DeLong and Clarke-Pearson (1988)."""
    weights = _weights(score, weight)
    cases, others = weights * is_case, weights * ~is_case
    if min(np.count_nonzero(cases), np.count_nonzero(others)) < 2:
        return _unknown(len(score))
    rank = np.unique(score, return_inverse=True)[1]

    def share_below(group: Floats) -> Floats:
        tied = np.bincount(rank, group)
        share: Floats = (np.cumsum(tied) - tied / 2)[rank] / group.sum()
        return share

    among_cases, among_others = mean(share_below(others), cases), mean(1 - share_below(cases), others)
    return Estimate(among_cases.value, among_cases.influence + among_others.influence)


def c_index(is_case: Flags, years: Floats, score: Floats) -> Estimate:
    """Harrell's concordance in n log n, with the variance of a ratio of U-statistics.

    A case is compared with everyone followed for longer, and with non-cases followed for as long.
    """
    turn = 2 * np.unique(years, return_inverse=True)[1] + ~is_case
    order = np.argsort(turn, kind="stable")
    turn, case, rank = turn[order], is_case[order], np.unique(score, return_inverse=True)[1][order]
    first_later = np.searchsorted(turn, turn[case], side="right")
    later = len(turn) - first_later
    if not later.any():
        return _unknown(len(score))
    outranked = _count_below(rank, first_later, np.full_like(later, len(turn)), rank[case])
    value = float(outranked.sum() / later.sum())
    earlier = np.searchsorted(turn[case], turn)
    surplus = (1 - value) * earlier - _count_below(rank[case], np.zeros_like(earlier), earlier, rank)
    surplus[case] += outranked - value * later
    influence = np.empty(len(turn))
    influence[order] = surplus / later.sum()
    return Estimate(value, influence)


def _count_below(ranks: Integers, start: Integers, stop: Integers, limit: Integers) -> Floats:
    """How many of each `ranks[start:stop]` are under its `limit`, ties counting half: a wavelet matrix."""
    count = np.zeros(len(limit))
    for bit in reversed(range(int(max(ranks.max(), limit.max())).bit_length())):
        unset = (ranks >> bit) & 1 == 0
        before = np.concatenate([[0], np.cumsum(unset)])
        above, first, last = (limit >> bit) & 1 == 1, before[start], before[stop]
        count += above * (last - first)
        start = np.where(above, before[-1] + start - first, first)
        stop = np.where(above, before[-1] + stop - last, last)
        ranks = np.concatenate([ranks[unset], ranks[~unset]])
    below: Floats = count + (stop - start) / 2
    return below


# Calibration


def log_losses(is_case: Flags, risk: Floats) -> Floats:
    return negative_log_likelihood(np.where(is_case, risk, 1 - risk))


def negative_log_likelihood(likelihood: Floats) -> Floats:
    """The negative log-likelihood, kept finite."""
    loss: Floats = -np.log(np.maximum(likelihood, _NEAREST_TO_CERTAIN))
    return loss


def log_loss(is_case: Flags, risk: Floats, weight: Floats | None = None) -> Estimate:
    return mean(log_losses(is_case, risk), weight)


def brier(is_case: Flags, risk: Floats, weight: Floats | None = None) -> Estimate:
    return mean((is_case - risk) ** 2, weight)


def ece(is_case: Flags, risk: Floats, weight: Floats | None = None) -> Estimate:
    """Expected calibration error in ten bins of equal width. Chance alone keeps it above zero."""
    bins, gap = _bins(risk), is_case - risk
    return mean(gap * np.sign(np.bincount(bins, gap * _weights(risk, weight)))[bins], weight)


def ece_with_interval(is_case: Flags, risk: Floats, weight: Floats, person: Integers) -> Measure:
    """The interval is for the true error, so it reaches down by all that chance could have added.

    The estimate exceeds the truth by at most the sum of the sizes of the bins' sampling errors.
    """
    found = ece(is_case, risk, weight).by_person(person)
    if not found.error > 0:
        return Measure("ece", found.value)
    shares, bins = weight / weight.sum(), _bins(risk)
    cells, cell = np.unique(10 * person + bins, return_inverse=True)
    seen = np.bincount(cells % 10, np.bincount(cell, shares * (is_case - risk)) ** 2, 10)
    errors = np.sqrt(np.maximum(seen, np.bincount(bins, shares**2 * risk * (1 - risk), 10)))
    spread = float(np.sqrt(errors @ errors))
    by_chance = float(errors.sum() * np.sqrt(2 / np.pi) + _HALF_NORMAL_TAIL * spread)
    return Measure("ece", found.value, max(0.0, found.value - by_chance), found.value + NORMAL_95 * spread)


def _bins(risk: Floats) -> Integers:
    return np.asarray(np.clip((risk * 10).astype(int), 0, 9))


def observed_over_expected(observed: float, expected: float, deviate: float = NORMAL_95) -> Measure:
    """With Byar's interval for a Poisson count, which is a little wide when the outcome is common."""
    if not expected > 0:
        return Measure("observed_expected", np.nan)

    def limit(count: float, side: float) -> float:
        return max(0.0, float(count * (1 - 1 / (9 * count) + side / (3 * count**0.5)) ** 3 / expected))

    low = limit(observed, -deviate) if observed else 0.0
    return Measure("observed_expected", float(observed / expected), low, limit(observed + 1, deviate))


def calibration_slope(is_case: Flags, risk: Floats, weight: Floats | None = None) -> Estimate:
    """The slope of the outcome's log-odds on the predicted ones: under 1 when predictions are too extreme."""
    weights = _weights(risk, weight)
    log_odds = negative_log_likelihood(1 - risk) - negative_log_likelihood(risk)
    cases, others = log_odds[is_case & (weights > 0)], log_odds[~is_case & (weights > 0)]
    if min(len(cases), len(others)) < 2 or cases.min() >= others.max() or cases.max() <= others.min():
        return _unknown(len(risk))
    design, line = np.column_stack([np.ones(len(risk)), log_odds - log_odds.mean()]), np.zeros(2)
    for _ in range(50):
        fitted = (1 + np.tanh(design @ line / 2)) / 2
        information = (design.T * weights * fitted * (1 - fitted)) @ design
        pulls = np.linalg.pinv(information) @ (design.T * weights * (is_case - fitted))
        step = pulls.sum(axis=1)
        line += step
        if np.abs(step).max() < 1e-8:
            return Estimate(float(line[1]), pulls[1])
    return _unknown(len(risk))


# Decisions


@dataclass(frozen=True)
class Confusion:
    found: float
    missed: float
    false_alarms: float
    cleared: float


def confusion(is_case: Flags, flagged: Flags, weight: Floats | None = None) -> Confusion:
    cells = np.bincount(2 * ~is_case + ~flagged, _weights(flagged, weight), minlength=4)
    return Confusion(*cells.tolist())


def classification(is_case: Flags, flagged: Flags, weight: Floats | None = None) -> dict[str, Estimate]:
    """Accuracy, precision, recall, specificity and F1, by key."""
    weights, right = _weights(flagged, weight), is_case == flagged
    return {
        "accuracy": mean(right, weights),
        "precision": mean(right, weights * flagged),
        "recall": mean(right, weights * is_case),
        "specificity": mean(right, weights * ~is_case),
        "f1": mean(right, weights * is_case + weights * flagged),
    }


def net_benefit(is_case: Flags, risk: Floats, thresholds: Floats, weight: Floats | None = None) -> Floats:
    """Cases found a person, less false alarms valued at each threshold's odds (Vickers and Elkin, 2006)."""
    counts = [confusion(is_case, risk >= threshold, weight) for threshold in thresholds]
    found, false_alarms = np.array([(each.found, each.false_alarms) for each in counts]).T
    benefit: Floats = (found - false_alarms * thresholds / (1 - thresholds)) / _weights(risk, weight).sum()
    return benefit


def reclassification(is_case: Flags, change: Floats, weight: Floats | None = None) -> Estimate:
    """How much more `change` favours cases: the IDI of a change in risk, the NRI of its sign."""
    weights = _weights(change, weight)
    return mean(change, weights * is_case) - mean(change, weights * ~is_case)


# Amounts


def mae(actual: Floats, estimate: Floats) -> Estimate:
    return mean(np.abs(actual - estimate))


def mse(actual: Floats, estimate: Floats) -> Estimate:
    return mean((actual - estimate) ** 2)


def rmse(actual: Floats, estimate: Floats) -> Estimate:
    squared = mse(actual, estimate)
    root = float(np.sqrt(squared.value))
    return Estimate(root, squared.influence / (2 * root or 1))


def coverage(actual: Floats, low: Floats, high: Floats) -> Estimate:
    return mean(np.where(np.isnan(low + high), np.nan, (low <= actual) & (actual <= high)))


# Censored times


def kaplan_meier(is_case: Flags, years: Floats, at: Floats) -> Floats:
    """The share still free of the event at each of the times `at`."""
    times, position, leaving = np.unique(years, return_inverse=True, return_counts=True)
    free = np.cumprod(1 - np.bincount(position, is_case) / np.cumsum(leaving[::-1])[::-1])
    return np.concatenate([[1.0], free])[np.searchsorted(times, at, side="right")]


def censoring_weights(is_case: Flags, years: Floats, by: float) -> Floats:
    """Weights under which those whose status at the time `by` is known stand for everyone; 0 for the rest."""
    # Among tied times the cases come first, so they are not at risk of being lost.
    lost_at = np.where(is_case, years, np.nextafter(years, np.inf))
    followed = kaplan_meier(~is_case, lost_at, np.minimum(years, by))
    return np.divide(1, followed, out=np.zeros(len(years)), where=is_case | (years >= by))


def _weights(rows: Floats | Flags, weight: Floats | None) -> Floats:
    return np.ones(len(rows)) if weight is None else weight


def _unknown(rows: int) -> Estimate:
    return Estimate(np.nan, np.full(rows, np.nan))
