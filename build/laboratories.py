"""Work out each population's reference for fasting glucose: python -m build.laboratories [--check]

With --check, correct each large site of Rich Healthcare for its laboratory instead, with the model and the
reference both fitted without that site, and print observed over expected before and after.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from build.cohorts import load
from engine.training.default.model import fit_model
from engine.training.evaluation import observed_over_expected
from engine.training.monitoring.glucose import REFERENCES_FILE, GlucoseReference, comparable
from engine.training.monitoring.laboratory import offset_for, sign_of_selection
from engine.variables.cohort import Column

_COHORTS = {"china": ("rich_healthcare", 7.0), "japan": ("nagala", 6.1), "us": ("nhanes_future", 7.0)}
_LARGE_FROM = 100
"""In cases."""


def write_references() -> None:
    found = {key: GlucoseReference.of(load(name).cohort, below) for key, (name, below) in _COHORTS.items()}
    Path(str(REFERENCES_FILE)).write_bytes(msgspec.json.encode(found) + b"\n")


def check_sites() -> None:
    everyone, ratios = load("rich_healthcare"), []
    for site in np.unique(everyone.site):
        own, others = everyone.take(everyone.site == site), everyone.take(everyone.site != site)
        if own.cases < _LARGE_FROM:
            continue
        reference, fit = GlucoseReference.of(others.cohort, 7.0), fit_model(others, 0, trees=0, effort=0)
        compared, glucose = own.cohort.take(comparable(own.cohort)), own.cohort.columns["fasting_glucose"]
        gap = reference.gap(compared).value
        moved = own.cohort.with_columns([Column.of(glucose.variable, glucose.values - offset_for(gap))])
        before, after = (
            observed_over_expected(own, fit.predict(replace(own, cohort=each))).value
            for each in (own.cohort, moved)
        )
        ratios.append((before, after))
        refused = " (refused as selected)" if sign_of_selection(reference, compared) else ""
        print(
            f"site {site}: {own.cases} cases, gap {gap:+.2f}, {before:.2f} to {after:.2f}{refused}",
            flush=True,
        )
    before, after = np.sqrt(np.mean(np.log(ratios) ** 2, axis=0))
    print(f"root mean square of the logarithm: {before:.2f} to {after:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    (check_sites if parser.parse_args().check else write_references)()
