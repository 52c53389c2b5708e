"""Columns that show a pregnancy without asking about one. None of them can show that there is none."""

import math
import re
from datetime import date

import numpy as np

from engine.variables.catalogue import CATALOGUE
from engine.variables.cells import Cells, Dates, column_from
from engine.variables.cohort import Column
from engine.variables.days import day_number
from engine.variables.words import answer_in, folded, is_blank, is_no

_PREGNANT = CATALOGUE["pregnant"]
_OVERDUE = 14
"""In days."""
_HCG_FROM = 25
"""In IU/L. Some tumours raise it too, so a number needs review."""


def read_pregnancy(kind: str, cells: Cells, today: date) -> Column:
    texts = cells.distinct.tolist()
    if kind == "delivery_due":
        dates = Dates.read(CATALOGUE["visit_date"], cells, today)
        ahead = np.array([dates.day_first, dates.month_first]) - day_number(today) + _OVERDUE
        answers = [_by_days(*each) for each in ahead.T.tolist()]
    else:
        answers = list(map(_by_weeks if kind == "gestation" else _by_test, texts))
    silent = (is_blank(text) or is_no(text) for text in texts)
    return column_from(
        _PREGNANT, cells, [math.nan if none else each for none, each in zip(silent, answers, strict=True)]
    )


def _by_days(*readings: float) -> float | None:
    """A date that is ahead in only one order of day and month needs review."""
    ahead = {each >= 0 for each in readings if not math.isnan(each)}
    return None if len(ahead) != 1 else 1.0 if True in ahead else math.nan


def _by_weeks(text: str) -> float | None:
    return 1.0 if re.match(r"[1-4]\d(?!\d)|[1-9](?!\d)|first|second|third", folded(text)) else None


def _by_test(text: str) -> float | None:
    if number := re.match(r"([<>]?)\s*(\d+)", text.replace(",", "")):
        return math.nan if number[1] == "<" or (int(number[2]) < _HCG_FROM and text != "1") else None
    if re.match(r"neg|not? |non", folded(text)):
        return math.nan
    return 1.0 if answer_in(text, _PREGNANT) == "yes" or re.match("pos|detected", folded(text)) else None
