"""Tables and cohorts laid one under another. Joining a patient's rows is the timeline's work."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.sheets.read.table import SheetTable
from engine.variables.cells import Cells
from engine.variables.cohort import Cohort, Column


def stacked_tables(tables: Sequence[SheetTable]) -> SheetTable:
    """Columns with the same header become one, and a table that lacks a column is blank in it."""
    headers = dict.fromkeys(header for table in tables for header in table.columns)
    return replace(
        tables[0],
        columns={
            header: Cells.stacked([table.columns.get(header) or Cells.blank(len(table)) for table in tables])
            for header in headers
        },
        rows=np.concatenate([table.rows for table in tables]),
        shifted=np.concatenate([table.shifted for table in tables]),
        meanings={header: each for table in reversed(tables) for header, each in table.meanings.items()},
    )


def stacked_cohorts(cohorts: Sequence[Cohort]) -> Cohort:
    variables = {name: each.variable for cohort in cohorts for name, each in cohort.columns.items()}
    rows = [cohort.source_rows for cohort in cohorts if cohort.source_rows is not None]
    return replace(
        cohorts[0],
        size=sum(map(len, cohorts)),
        columns={
            name: _stacked_column([cohort.column(variable) for cohort in cohorts])
            for name, variable in variables.items()
        },
        source=", ".join(dict.fromkeys(cohort.source for cohort in cohorts)),
        source_rows=np.concatenate(rows),
        may_hold_diabetes=all(cohort.may_hold_diabetes for cohort in cohorts),
        unsettled=frozenset().union(*(cohort.unsettled for cohort in cohorts)),
    )


def _stacked_column(columns: Sequence[Column]) -> Column:
    whole = replace(columns[0], header=next((each.header for each in columns if each.header), ""))
    blanks = {"typed": np.nan, "units": 0, "faults": 0, "cells": "", "derived": False, "days": np.nan}
    for field, blank in blanks.items():
        arrays = [getattr(each, field) for each in columns]
        if kinds := [array.dtype for array in arrays if array is not None]:
            parts = [
                np.full(len(each.typed), blank, kinds[0]) if array is None else array
                for each, array in zip(columns, arrays, strict=True)
            ]
            whole = replace(whole, **{field: np.concatenate(parts)})  # type: ignore[arg-type]
    return whole
