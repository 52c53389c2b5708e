"""Finding the header among a sheet's first rows, and making one header of several rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile, zip_longest
from statistics import mode

from engine.sheets.headers import is_aside, meaning_of, vocabulary
from engine.sheets.mapping import ColumnMapping
from engine.sheets.occasions import is_earlier, is_occasion
from engine.variables.catalogue import CATALOGUE
from engine.variables.words import answer_in, is_blank, key

Row = Sequence[str]

ROWS_SEARCHED = 100
_PATIENCE = 15
"""The search ends this many rows after a header that none of them betters."""
_PARTS_OF_A_TEST = ("test_value", "unit", "visit_date", "test_name")
"""Headers that say nothing until the label above them names the test."""


@dataclass(frozen=True)
class HeaderLayout:
    headers: tuple[str, ...]
    lines: tuple[Row, ...]
    """The rows that the headers were made from."""
    first_row: int
    """The position of the first row under them."""
    recognised: int
    regular: bool = True
    """The rows under the header are cut into several cells too, as under the right separator."""
    heading: tuple[str, ...] = ()


def find_layout(rows: Sequence[Row], mapping: ColumnMapping) -> HeaderLayout | None:
    """The header is the row that names most variables or, if none does, the first of the widest."""
    if not any(key(text) for row in rows for text in row):
        return None
    scores: list[int] = []
    for place, row in enumerate(rows):
        score = _recognised(row, mapping)
        # "Female", "Smoker" and "Diabetes" are headers, and also what a patient's cells say.
        scores.append(0 if score > max(scores, default=0) and _is_like_those_under(rows, place) else score)
        if max(scores[:-_PATIENCE], default=0) >= max(3, *scores):
            break
    widths = [sum(map(bool, row)) for row in rows]
    best = scores.index(max(scores))
    if (scores[best] < 2 and widths[best] * 2 < max(widths)) or not scores[best]:
        best = widths.index(max(widths))
    if (not max(scores) and not _stands_over_values(rows, best)) or (
        max(scores) < 2 and any(_is_value(text) and not _is_year(text) for text in rows[best])
    ):
        # The widest row is a patient's: there is no header, and none is made of anyone's data.
        first = next(place for place, width in enumerate(widths) if width > 1 or place == best)
        return HeaderLayout(("",) * max(map(len, rows)), (), first, 0)
    above, row = rows[best - 1] if best else (), rows[best]
    lines, last = [row], best
    if any(above[1:]) and all(is_occasion(text) for text in above if _is_value(text)):
        lines.insert(0, above)
    for below in takewhile(lambda line: _continues_header(line, row), rows[best + 1 : best + 3]):
        lines, last = [*lines, below], last + 1
    headers = list(lines[0])
    for line in lines[1:]:
        headers = _stacked(headers, line, labels_above=line is row)
    under = [len(each) > 1 for each in rows[last + 1 :] if any(each)]
    regular = sum(under) * 2 >= len(under) > 0 or not best
    heading = tuple(max(each, key=len) for each in rows[:best] if sum(map(bool, each)) == 1 and each[0])
    return HeaderLayout(
        tuple(headers), tuple(lines), last + 1, _recognised(headers, mapping), regular, heading
    )


def _is_value(text: str) -> bool:
    return bool(re.fullmatch(r"[-+<>]?[\d.,]+%?|\d+[-/]\d+[-/]\d+.*|\d+/\d+", text))


def _is_year(text: str) -> bool:
    return text.isdecimal() and text.startswith("20") and is_occasion(text)


def _kind(text: str) -> str:
    if _is_value(text):
        return "value"
    return "sex" if _is_a_patients_sex("sex", text) else "" if is_blank(text) else "word"


def _kinds(rows: Sequence[Row], place: int) -> Iterator[tuple[str, str]]:
    """For each cell of a row, its kind and that of most cells under it."""
    for text, *under in zip_longest(*rows[place : place + 8], fillvalue=""):
        kinds = list(filter(None, map(_kind, under)))
        yield "word" if _is_year(text) else _kind(text), mode(kinds) if kinds else ""


def _stands_over_values(rows: Sequence[Row], place: int) -> bool:
    kinds = list(_kinds(rows, place))
    return ("word", "value") in kinds or ("word", "sex") in kinds or not any(under for _, under in kinds)


def _are_ids(texts: Row) -> bool:
    """Whether cells differ only in their digits, as P07 and P08 do."""
    shapes = {re.sub(r"\d+", "0", text) for text in texts}
    return len(shapes) == 1 < len(set(texts)) and not _is_value(texts[0]) and not meaning_of(texts[0])


def _is_like_those_under(rows: Sequence[Row], place: int) -> bool:
    kinds = list(_kinds(rows, place))
    alike = kinds.count(("value", "value")) + kinds.count(("sex", "sex"))
    alike += any(map(_are_ids, zip_longest(*rows[place : place + 3], fillvalue="")))
    return alike > kinds.count(("word", "value")) + kinds.count(("word", "sex")) + kinds.count(
        ("sex", "value")
    )


def _recognised(row: Row, mapping: ColumnMapping) -> int:
    filled = [text for text in row if text]
    if sum(map(_is_value, filled)) * 2 > len(filled):
        return 0
    meanings = (meaning_of(mapping.header_for(text)) for text in filled if not _is_value(text))
    return len({meaning.name for meaning in meanings if meaning})


def _continues_header(below: Row, header: Row) -> bool:
    # A limit such as "<5.2" may be a normal range or a result, and so tells nothing.
    filled = [text for text in below if not is_blank(text) and not text.startswith(("<", ">"))]
    if len(filled) > 1 and not below[0] and all(map(is_occasion, filled)) and any(map(_is_test, header)):
        return "" in header
    if not filled or list(below) == list(header) or any(map(_is_value, filled)):
        return False
    if any(map(_is_a_patients_own, header, below)):
        return False
    labels = [top for top in header if _is_test(top)]
    # A lone "M" or "Y" is a patient's answer sooner than metres or years.
    fitting = sum(
        (
            len(text) > 1
            and (is_aside(text) or bool(meaning_of(text)) or any(_narrows(top, text) for top in labels))
        )
        or text == "%"
        for text in filled
    )
    return fitting * 2 > len(filled) or fitting >= 3


def _is_a_patients_own(header: str, text: str) -> bool:
    """Whether a cell answers its header. "Diabetes" and "Active" are headers too, but not under these."""
    meaning, own = meaning_of(header), meaning_of(text)
    if meaning is None or is_blank(text) or is_aside(text) or _narrows(header, text):
        return _is_a_patients_sex(header, text)
    if meaning.is_list:
        return own is not None and own.variable is not None
    if meaning.name in ("patient_id", "name"):
        return own is None and (meaning.name == "name" or any(map(str.isdigit, text)))
    return _is_a_patients_sex(header, text)


def _is_a_patients_sex(header: str, text: str) -> bool:
    meaning, sex = meaning_of(header), CATALOGUE["sex"]
    return meaning is not None and meaning.name == "sex" and answer_in(text, sex) in sex.choices


def _stacked(upper: Row, lower: Row, labels_above: bool) -> list[str]:
    headers, group = [], ""
    other_subjects = set(map(key, vocabulary().other_subjects))
    for top, bottom in zip_longest(upper, lower, fillvalue=""):
        # A label merged over several columns stands in the first of them only.
        group = top or group
        own = meaning_of(bottom)
        if not bottom or (not labels_above and is_blank(bottom)):
            headers.append(top)
        elif is_occasion(group) and (own or not labels_above):
            headers.append(f"{bottom} {group}")
        elif (is_occasion(bottom) or is_earlier(bottom)) and _is_test(group):
            headers.append(f"{group} {bottom}")
        elif group and not own and is_aside(bottom):
            headers.append(f"{group} ({bottom.strip('()[]')})")
        elif key(group) in other_subjects or (
            group and own and own.name in _PARTS_OF_A_TEST and _is_test(group)
        ):
            headers.append(f"{group} {bottom}")
        elif top and meaning_of(top) and not own and not meaning_of(f"{top} {bottom}") and not labels_above:
            headers.append(top)
        elif group and _narrows(group, bottom):
            headers.append(f"{group} {bottom}")
        else:
            headers.append(bottom if own or labels_above else f"{top} {bottom}".strip())
    return headers


def _is_test(label: str) -> bool:
    meaning = meaning_of(label)
    return bool(meaning and meaning.variable and meaning.variable.kind not in ("text", "date"))


def _narrows(group: str, header: str) -> bool:
    """Whether a label tells more than the header alone, as "Fasting" does above "Glucose"."""
    together = meaning_of(f"{group} {header}")
    return together is not None and together != meaning_of(header)
