"""Fits resources/evidence/levels.json, and writes docs/published-cohorts.md: `python -m build.evidence`."""

from pathlib import Path

import msgspec
import numpy as np

from build.evidence.incidence import IncidenceFit, fit_incidence
from build.evidence.prevalence import SURVEYS, fit_prevalence
from build.evidence.stand_ins import published_groups
from engine.arrays import Floats
from engine.assessment.evidence.adjusted import NORMAL_90
from engine.files import replacing
from engine.models.levels import LEVELS_FILE, Levels, Prevalence

PAGE = Path(__file__).parents[2] / "docs" / "published-cohorts.md"

_PAGE = """\
# Published cohorts

[Evidence](evidence.md) explains how each population's level is fitted. `python -m build.evidence` fits it,
and writes this page. The published figures were read in abstracts and tables. The limits that choose each
group's stand-ins among NHANES adults, and the grades of testing, are model-labelled.

## Incidence

"Shown" is the figure that Glycast gives, for people tested about yearly. "Left out" is the prediction of a
fit without that study, for people tested as the study tested them. China and Japan are never fitted to these
studies. The form of the fit was chosen with all of the studies in view.

| Published hazard against | Median factor | Within 2 | Within 3 | Largest factor |
|---|---|---|---|---|
{summary}

One step in testing is worth a hazard ratio of {testing:.2f}. The interval reaches a factor of at least
{factor:.1f} either way. With its width set from the other studies alone, it holds {covered:.0%} of the
groups. The rates below are cases for each 1,000 years.

| Study | Population | People | Testing | Published | Shown | Left out |
|---|---|---|---|---|---|---|
{groups}

## Undiagnosed diabetes

| Population | Source | Among adults with no diagnosis | The model's odds are multiplied by |
|---|---|---|---|
{surveys}
"""


def page(fit: IncidenceFit, prevalence: dict[str, Prevalence]) -> str:
    groups = published_groups()
    published, studies = np.array([each.hazard for each in groups]), np.array([each.study for each in groups])
    misses = np.abs(np.log(published / fit.left_out))
    covered = np.mean(
        [
            miss <= np.quantile(misses[studies != each], 0.9)
            for miss, each in zip(misses, studies, strict=True)
        ]
    )
    rows = (
        f"| {each.study} ({each.source}) | `{each.population}` | `{each.people}` | {each.testing} | "
        f"{1000 * each.hazard:.1f} | {1000 * shown:.1f} | {1000 * left_out:.1f} |"
        for each, shown, left_out in zip(groups, fit.shown, fit.left_out, strict=True)
    )
    surveys = (
        f"| `{key}` | {each.source} | {each.undiagnosed:.1%} | {np.exp(prevalence[key].log_odds):.2f} |"
        for key, each in SURVEYS.items()
    )
    return _PAGE.format(
        summary="\n".join(
            [_summary("left out", published / fit.left_out), _summary("shown", published / fit.shown)]
        ),
        testing=np.exp(fit.testing),
        factor=np.exp(NORMAL_90 * fit.levels["us"].spread),
        covered=covered,
        groups="\n".join(rows),
        surveys="\n".join(surveys),
    )


def _summary(label: str, ratios: Floats) -> str:
    factors = np.maximum(ratios, 1 / ratios)
    within = " | ".join(f"{np.mean(factors < limit):.0%}" for limit in (2, 3))
    return f"| {label} | {np.median(factors):.2f} | {within} | {factors.max():.1f} |"


if __name__ == "__main__":
    incidence, prevalence = fit_incidence(), fit_prevalence()
    with replacing(Path(str(LEVELS_FILE))) as partial:
        partial.write_bytes(msgspec.json.encode(Levels(incidence.levels, prevalence)) + b"\n")
    with replacing(PAGE) as partial:
        partial.write_text(page(incidence, prevalence), encoding="utf-8")
