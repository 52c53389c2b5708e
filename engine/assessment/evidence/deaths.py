"""The chance of still being alive, from `resources/evidence/death-rates.csv`.

The rates are the United Nations', from World Population Prospects 2019 (CC BY 3.0 IGO).
"""

import csv
from functools import cache
from importlib.resources import files

import numpy as np

from engine.arrays import Floats
from engine.models.links import YEARS
from engine.variables.cohort import Cohort

_AGES = np.arange(131.0)
_HALF_A_BAND = 2.5


def survival(cohort: Cohort, population: str) -> Floats:
    """To the middle of each of `YEARS`, one column a year."""
    women, men = _cumulative_hazards(population)
    ages = cohort.values("age")[:, None] + np.array([0, *np.subtract(YEARS, 0.5)])
    # The men's table is laid after the women's, so that one look-up serves both.
    places = ages + len(_AGES) * (cohort.values("sex") == 1)[:, None]
    hazards = np.interp(places, np.arange(2 * len(_AGES)), np.concatenate([women, men]))
    return np.asarray(np.exp(hazards[:, :1] - hazards[:, 1:]))


@cache
def _cumulative_hazards(population: str) -> list[Floats]:
    lines = (files("resources") / "evidence" / "death-rates.csv").read_text(encoding="utf-8").splitlines()
    rows = [row for row in csv.DictReader(lines) if row["population"] == population]

    def of(sex: str) -> Floats:
        bands = [
            (float(row["age_from"]), float(row["deaths_per_person_year"]))
            for row in rows
            if row["sex"] == sex
        ]
        starts, rates = np.array(bands).T
        yearly = np.exp(np.interp(_AGES - 0.5, starts + _HALF_A_BAND, np.log(rates)))
        return np.cumsum(yearly)

    return [of("female"), of("male")]
