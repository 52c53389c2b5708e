"""Text that nobody has tied to a variable, and that may yet decide a status. Its patient needs review."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from engine.arrays import Flags
from engine.sheets.read.sheet_table import SheetTable
from engine.sheets.recognise.resemblance import is_about_nobody
from engine.sheets.terms.findings import PERHAPS, findings_in
from engine.sheets.terms.remarks import raised_results
from engine.sheets.terms.terminology import any_of, terminology
from engine.variables.catalogue import CATALOGUE, in_group
from engine.variables.cells import Cells, column_from
from engine.variables.cohort import Cohort
from engine.variables.words import folded

_OLDEST_MOTHER = 55
_NAMED = ("symptoms", "pregnant", "hemoglobin_disorder")
_RAISED = "raised"
"""A result under the diabetes range, which matters only where the row has none of its own."""


def with_free_text(cohort: Cohort, table: SheetTable, headers: Iterable[str]) -> Cohort:
    for header in headers:
        cells = table.columns[header]
        worded = np.flatnonzero(np.strings.lstrip(cells.distinct, "0123456789.,-+/: ") != "")
        found: dict[str, dict[int, str]] = {}
        for place, text in zip(worded.tolist(), cells.distinct[worded].tolist(), strict=True):
            for name, words in _doubts_in(text) if len(text) > 3 else ():
                found.setdefault(name, {})[place] = words
        if terminology("diagnoses").says("not_now", folded(header)) and header not in table.meanings:
            found.pop("pregnant", None)  # Such as "Obstetric history".
        for name, said in () if is_about_nobody(header) else found.items():
            texts = Cells.of(said.get(place, "") for place in range(len(cells.distinct))).take(cells.codes)
            cohort = _doubting(cohort, name, header, texts)
    return cohort


def _doubts_in(text: str) -> Iterator[tuple[str, str]]:
    """Each variable that a text leaves in doubt, with the words that do so."""
    for words, diabetic in raised_results(text):
        yield "known_diabetes" if diabetic else _RAISED, words
    if _any_named().search(folded(text)):
        findings = findings_in(text)
        yield from ((name, text) for name in _NAMED if findings & {name, PERHAPS + name})


@cache
def _any_named() -> re.Pattern[str]:
    terms = (term for term in terminology("diagnoses").terms if term.finding.removeprefix(PERHAPS) in _NAMED)
    return any_of(tuple(word.lstrip("^") for term in terms for word in term.words))


def _concerned(cohort: Cohort, name: str) -> Flags:
    if name == _RAISED:
        return np.asarray(~np.any([cohort.known(test) for test in in_group("glucose")], axis=0))
    if name == "pregnant":
        return np.asarray(~((cohort.values("sex") == 1) | (cohort.values("age") > _OLDEST_MOTHER)))
    return np.ones(len(cohort), dtype=bool)


def _doubting(cohort: Cohort, name: str, header: str, texts: Cells) -> Cohort:
    column = cohort.column(CATALOGUE["hba1c" if name == _RAISED else name])
    rows = texts.filled & _concerned(cohort, name) & (column.values != 1)
    if not rows.any():
        return cohort
    if not column.faults.any():
        column = replace(column, header=header)
    elif column.header != header:
        texts = texts.rewritten(lambda text: f"{header}: {text}")
    unread = column_from(column.variable, texts, [None] * len(texts.distinct))
    return cohort.with_columns([column.overlaid(rows, unread)])
