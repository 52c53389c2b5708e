"""The table that describes a sample's patients."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.arrays import Floats
from engine.models.card import CardTable
from engine.text.messages import Message, message
from engine.training.evaluation.figures import FEWEST_IN_A_GROUP
from engine.training.sample import Sample
from engine.variables.catalogue import Variable

_MOST_SKEW = 1.0
_FEWEST_EXPECTED = 5


def variables_of(sample: Sample, names: Sequence[str]) -> list[Variable]:
    return [sample.cohort.columns[name].variable for name in names]


def by_outcome(sample: Sample) -> dict[str, Sample]:
    return {"No diabetes": sample.take(~sample.is_case), "Diabetes": sample.take(sample.is_case)}


def p_value(p: float) -> str | None:
    return None if np.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def baseline_table(title: Message, groups: Mapping[str, Sample], variables: Sequence[Variable]) -> CardTable:
    """Each variable in each group, with a test of their difference when there are two groups."""
    tested = len(groups) == 2
    blank = (None, None) if tested else ()
    rows: list[tuple[str | int | None, ...]] = [
        ("Patients", *(len(group) for group in groups.values()), *blank),
        ("Cases", *(group.cases for group in groups.values()), *blank),
    ]
    for variable in variables:
        known = [group.cohort.values(variable.name) for group in groups.values()]
        known = [values[~np.isnan(values)] for values in known]
        skewed = variable.kind == "number" and _is_skewed(np.concatenate(known))
        test = _test(variable, known, skewed) if tested else ()
        if variable.kind == "number":
            rows.append((with_unit(variable), *(_spread(variable, each, skewed) for each in known), *test))
            continue
        for code in range(1, max(2, len(variable.choices))):
            shares = (_share(each == code) for each in known)
            rows.append(
                (f"{variable.label}: {variable.show(code)}", *shares, *(test if code == 1 else blank))
            )
    note = message("card_note.baseline", fewest=FEWEST_IN_A_GROUP)
    return CardTable(title, ("Variable", *groups, *(("P", "Test") if tested else ())), tuple(rows), note)


def with_unit(variable: Variable) -> str:
    symbol = variable.unit().symbol
    return (
        f"{variable.label} ({symbol})"
        if symbol and not variable.label.endswith((f"{symbol})", f"{symbol}]"))
        else variable.label
    )


def _is_skewed(values: Floats) -> bool:
    if len(np.unique(values)) < 2:
        return False
    return bool(abs(np.mean((values - values.mean()) ** 3)) > _MOST_SKEW * values.std() ** 3)


def _spread(variable: Variable, values: Floats, skewed: bool) -> str | None:
    if len(values) < FEWEST_IN_A_GROUP:
        return None
    figures = np.percentile(values, [50, 25, 75]) if skewed else (values.mean(), values.std(ddof=1))
    shown = (f"{figure:.{min(variable.unit().decimals + 1, 2)}f}" for figure in figures)
    return ("{} ({}, {})" if skewed else "{} ± {}").format(*shown)


def _share(matches: Floats) -> str | None:
    return f"{matches.sum():,} ({matches.mean():.1%})" if len(matches) >= FEWEST_IN_A_GROUP else None


def _test(variable: Variable, known: Sequence[Floats], skewed: bool) -> tuple[str | None, ...]:
    from scipy import stats

    levels = np.unique(np.concatenate(known))
    if min(map(len, known)) < FEWEST_IN_A_GROUP or len(levels) < 2:
        return None, None
    if variable.kind == "number":
        name, test = ("Rank sum", stats.mannwhitneyu) if skewed else ("t", stats.ttest_ind)
        return p_value(test(*known).pvalue), name
    counts = [(values[:, None] == levels).sum(axis=0) for values in known]
    result = stats.chi2_contingency(counts)
    if len(levels) == 2 and result.expected_freq.min() < _FEWEST_EXPECTED:
        return p_value(stats.fisher_exact(counts).pvalue), "Fisher"
    return p_value(result.pvalue), "Chi-square"
