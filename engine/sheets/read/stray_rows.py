"""Rows under the header that are not patients: blanks, totals, footnotes and the header again."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from engine.arrays import Flags, Integers
from engine.sheets.headers import meaning_of
from engine.text.messages import Message, message
from engine.variables.catalogue import CATALOGUE
from engine.variables.cells import Cells
from engine.variables.words import answer_in, folded

_TOTAL = re.compile(
    r"\W*((grand |sub-? ?)?totals?|totale?s|totaux|sum|summe|gesamt|insgesamt|count|average|avg|mean|median"
    r"|mittelwert|durchschnitt|moyenne|media|promedio|min|max|minimum|maximum|sd|std ?dev"
    r"|(reference|ref\.?|normal) (ranges?|values?|intervals?)|referenzbereich|normbereich)\b"
    r"|\W*(合计|总计|小计|平均|合計|総計|小計|합계|총계|소계|평균|参考值|参考范围|基準値|기준치|참고치)"
)
_MOST_TEXTS_SEARCHED = 2_000


def passed_over(numbers: Integers, most: int = 10) -> Message:
    rows = ", ".join(map(str, numbers[:most]))
    if len(numbers) > most:
        return message("sheet_note.passed_over_many", rows=rows, more=len(numbers) - most)
    return message("sheet_note.passed_over", rows=rows, count=len(numbers))


def repeated_headers(columns: Sequence[Cells], lines: Sequence[Sequence[str]]) -> Flags:
    """The rows that repeat a line of the header, as at the top of each printed page."""
    repeated = np.zeros(len(columns[0]), dtype=bool)
    for line in lines:
        labelled = [(cells, text) for cells, text in zip(columns, line, strict=False) if text][:8]
        matches = sum((cells.distinct == text)[cells.codes].astype(np.int8) for cells, text in labelled)
        repeated |= np.greater(matches, max(len(labelled) / 2, min(len(labelled) - 1, 1)))
    return repeated


def rows_that_are_no_patients(columns: Mapping[str, Cells], repeated: Flags) -> tuple[Flags, Flags]:
    """The empty rows, and those that hold something other than a patient."""
    filled = np.zeros(len(repeated), dtype=np.int16)
    for cells in columns.values():
        filled += cells.filled
    names = {header: meaning.name if (meaning := meaning_of(header)) else "" for header in columns}
    unsexed = (filled > 0) & ~repeated
    for header, cells in columns.items():
        if names[header] in ("sex", "test_name") and len(cells.distinct) < _MOST_TEXTS_SEARCHED:
            known = [_marks_a_patient(text, names[header]) for text in cells.distinct.tolist()]
            unsexed &= ~np.array(known, dtype=bool)[cells.codes]
    # In a long sheet with no column for sex, totals are looked for where they stand: at its end.
    suspects = np.flatnonzero(unsexed)[-_MOST_TEXTS_SEARCHED * 10 :]
    other = repeated.copy()
    for place, (header, cells) in enumerate(columns.items()):
        first_here = cells.filled[suspects]
        # Further right, a few words may continue the patient above, and a footnote starts at the left.
        if place and names[header] in ("", "diagnoses", "medicines", "test_name"):
            suspects = suspects[~first_here | np.array([_is_sum(cells[row]) for row in suspects], dtype=bool)]
            first_here = cells.filled[suspects]
        for row in suspects[first_here]:
            other[row] = _is_total(cells[row], names[header]) or (
                filled[row] <= 2 < len(columns) and _is_remark(cells[row], names[header], filled[row] == 1)
            )
        suspects = suspects[~first_here]
    return filled == 0, other


def _marks_a_patient(text: str, name: str) -> bool:
    if name == "test_name":
        return meaning_of(text) is not None
    return text in ("0", "1", "2") or answer_in(text, CATALOGUE["sex"]) in CATALOGUE["sex"].choices


def _is_sum(text: str) -> bool:
    """Not "total hip replacement"."""
    return bool(text) and _is_total(text, "") and not re.search(r"[^\W\d]", _TOTAL.sub("", folded(text), 1))


def _is_total(text: str, name: str) -> bool:
    total = _TOTAL.match(folded(text))
    if total is None:
        return text.startswith(("---", "==="))  # A rule, as above a total.
    # Max Mustermann is a patient, and so is the one with the id "SD-104".
    rest = folded(text)[total.end() :]
    if re.fullmatch(r"[-_/]\w+", rest):
        return False
    if not name.endswith("name") or total[0].startswith("total"):
        return True
    return total[0] not in ("max", "min") and not re.search(r"[^\W\d]", rest)


def _is_remark(text: str, name: str, alone: bool) -> bool:
    """Whether the first cell of a nearly empty row is a sentence or a rule, not a patient's id or name."""
    if ":" in folded(text) or re.fullmatch(r"[\W_]+", text):
        return True
    words = re.findall(r"[^\W\d]{2,}", text)
    if name.endswith("name"):
        return len(words) > 5 or bool(
            re.search(r"\d|^[*#]|\b(report|confidential|generated|printed)\b", folded(text))
        )
    if name == "patient_id":
        return " " in text and (len(words) > 1 or (alone and bool(re.search("[a-z]{4}", text))))
    return alone and bool(words) and name != "sex"
