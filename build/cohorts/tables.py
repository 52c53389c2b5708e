"""From a publisher's table to the catalogue's columns."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from engine.errors import GlycastError
from engine.variables.catalogue import CATALOGUE, Variable
from engine.variables.cohort import Cohort, Column


def read_table(name: str) -> pd.DataFrame:
    path = Path(os.environ.get("GLYCAST_COHORTS", "")) / f"{name}.parquet"
    if not path.exists():
        raise GlycastError("training.no_cohort", path=str(path))
    return pd.read_parquet(path)


def cohort_from(values: Mapping[str, ArrayLike], groups: Mapping[str, str] | None = None) -> Cohort:
    """Keys are `name` or `name in unit`. An impossible value, such as a lab result of 0, is no result.

    `groups` gives the lab panel of a variable that is not in the catalogue.
    """
    columns = []
    for key, numbers in values.items():
        name, _, symbol = key.partition(" in ")
        label = name.replace("_", " ").capitalize()
        variable = CATALOGUE.get(name) or Variable(
            name=name, label=label, group=(groups or {}).get(name, "extra")
        )
        column = Column.of(variable, numbers, variable.units.index(variable.unit(symbol)))
        columns.append(Column.of(variable, np.where(column.faults, np.nan, column.typed), column.units))
    return Cohort(len(columns[0].typed)).with_columns(columns)


def all_but(cohort: Cohort, *names: str) -> tuple[str, ...]:
    return tuple(name for name in cohort.columns if name not in names)
