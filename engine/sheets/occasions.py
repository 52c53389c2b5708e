"""The part of a header that says when, as in "HbA1c 2025", "Weight (visit 2)" or "Repeat glucose"."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date

from engine.variables.dates import read_date
from engine.variables.days import day_of

_YEAR = r"(?:19[89]|20\d)\d"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATED = re.compile(
    rf"(?<![\d.])(?:{_YEAR}-\d\d(?:-\d\d)?|\d\d?[./]\d\d?[./]{_YEAR}|(?<![a-z]){_MONTH}[-. ]*{_YEAR}|{_YEAR})"
    r"(?![\d-])(?:年度?|년도?)?",
    re.IGNORECASE,
)
_COUNTED = re.compile(
    r"(?<![a-z\d])(?:(?:visit|visita|v|wave|round|reading|no\.?|#)[ _]?)?(?P<number>[1-9])(?:st|nd|rd|th)?"
    r"(?![a-z\d.])(?![ _]?(?:h|min|小时|時間))(?:回目|차|次)?(?: (?:reading|visit))?"
    r"|(?<=[a-z]{2}|1c)(?P<joined>[1-9])$"
    r"|(?<![a-z])(?P<word>first|second|third|repeat(?:ed)?|retest|recheck|confirmatory|previous|prior|prev)(?![a-z])"
    r"|(?P<cjk>复查|再検査?|재검|前回|上次)",
    re.IGNORECASE,
)
_NUMBERS = {"first": 1, "second": 2, "third": 3}
EARLIER, LATER = -1, 10


@dataclass(frozen=True, order=True)
class Occasion:
    """They sort as they happened, as far as the headers tell."""

    day: str = ""
    """In ISO form. A year or a month is taken at its middle."""
    number: int = 0


def occasion_in(header: str) -> tuple[str, Occasion] | None:
    """The header without its occasion, and the occasion."""
    text = unicodedata.normalize("NFKC", header)
    if found := _DATED.search(text):
        occasion = Occasion(_middle(found[0].rstrip("年度년도")))
        if not occasion.day:
            return None
    elif found := _COUNTED.search(text):
        said = (found["number"] or found["joined"] or found["word"] or found["cjk"]).lower()
        earlier = said in ("previous", "prior", "prev", "前回", "上次")
        occasion = Occasion(
            number=int(said) if said.isdecimal() else _NUMBERS.get(said, EARLIER if earlier else LATER)
        )
    else:
        return None
    rest = f"{text[: found.start()].removesuffix('第')} {text[found.end() :]}"
    return " ".join(re.sub(r"\(\s*\)|\[\s*\]|_", " ", rest).split()).strip(" -:.,"), occasion


def is_occasion(text: str) -> bool:
    """Whether a label says only when, as one that stands over several columns does."""
    found = occasion_in(text) if 1 < len(text) < 30 else None
    return found is not None and not found[0] and found[1].number != EARLIER


def is_earlier(text: str) -> bool:
    """Whether a label says only "previous"."""
    return occasion_in(text[:30]) == ("", Occasion(number=EARLIER))


def _middle(said: str) -> str:
    if said.isdecimal():
        return f"{said}-07-01"
    whole = f"15 {said}" if said[0].isalpha() else f"{said}-15" if len(said) == len("2026-01") else said
    days = {day for day in read_date(whole, date.max) if day == day}
    return day_of(days.pop()).isoformat() if len(days) == 1 else ""
