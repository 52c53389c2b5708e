"""How often the wizard's decisions are right, by simulation: python -m build.simulations [SAMPLES]

The patients are drawn from Rich Healthcare, with their real follow-up times. Their outcomes are drawn from
the figure as it is shown, at a multiple of its hazard. The last row keeps their real outcomes instead.
"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np

from build.cohorts import load
from engine.models.active import bundled
from engine.models.links import with_hazard_ratio
from engine.models.model import Model
from engine.training.evaluation import outcomes_of
from engine.training.local.ladder import climb
from engine.training.local.sample import LocalSample
from engine.training.local.shown import Scored
from engine.training.run import Run

_SCENARIOS = ((1.0, 100), (1.5, 100), (1 / 1.5, 100), (1.0, 25), (2.5, 25), (None, 130))
"""Observed over expected in truth, and the cases in a sample."""


def simulate(samples: int) -> None:
    model = Model(bundled("future"), "china")
    everyone = Scored.of(model, load("rich_healthcare").at_most(100_000, 0))
    risk = outcomes_of(everyone.sample, everyone.predict(model.calibration)).risk
    ratios = np.geomspace(0.3, 5, 100)
    means = [with_hazard_ratio(risk, each).mean() / risk.mean() for each in ratios]
    for level, cases in _SCENARIOS:
        rng, rungs, after = np.random.default_rng(0), Counter[str](), []
        truth = (
            everyone.sample.target
            if level is None
            else with_hazard_ratio(risk, np.interp(level, means, ratios))
        )
        for _ in range(samples):
            rows = rng.choice(len(risk), round(cases / truth.mean()), replace=False)
            drawn = everyone.take(rows)
            drawn = replace(
                drawn, sample=replace(drawn.sample, target=1.0 * (rng.random(len(rows)) < truth[rows]))
            )
            climbed = climb(LocalSample(drawn.sample, len(rows), {}, 1, {}, ()), model, drawn, Run())
            rungs[climbed.rung.value] += 1
            if climbed.rung.value != "keep":
                fresh = everyone.take(slice(20_000))
                outcomes = outcomes_of(fresh.sample, fresh.predict(climbed.calibration))
                after.append(
                    np.average(truth[:20_000], weights=outcomes.calibration_weight)
                    / np.average(outcomes.risk, weights=outcomes.calibration_weight)
                )
        name = "real outcomes" if level is None else f"level {level:.2f}"
        mended = f", then observed/expected {np.median(after):.2f}" if after else ""
        print(
            f"{name}, {cases} cases: {1 - rungs['keep'] / samples:.1%} replaced {dict(rungs)}{mended}",
            flush=True,
        )


if __name__ == "__main__":
    simulate(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
