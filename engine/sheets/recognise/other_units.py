"""Measurements in a unit or a code that the catalogue lacks, which are rewritten before they are read."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from engine.sheets.headers import CONFIRMED, Meaning
from engine.sheets.recognise.doubts import Doubt, first_values
from engine.sheets.recognise.unit_evidence import BULK, ENOUGH
from engine.text.messages import Message, message
from engine.variables.catalogue import ADULT_FROM, CATALOGUE
from engine.variables.cells import Cells, Numbers
from engine.variables.cohort import Cohort
from engine.variables.days import DAYS_A_YEAR
from engine.variables.derived import body_mass_index
from engine.variables.words import folded

_BRFSS, _FROM_0, _FROM_20 = "BRFSS bands", "bands of 5 from 0", "bands of 5 from 20"
_BRFSS_AGES = (21, 27, 32, 37, 42, 47, 52, 57, 62, 67, 72, 77, 82)
"""The middle of each band: 18 to 24, then five years each, then 80 and over."""
_NOT_A_CODE = float("nan")


def _banded(ages: tuple[int, ...], code: float) -> float:
    return ages[int(code) - 1] if code in range(1, len(ages) + 1) else _NOT_A_CODE


_CONVERSIONS: dict[tuple[str, str], tuple[str, Callable[[float], float]]] = {
    # The Japan Diabetes Society's own equation, and its rounding.
    ("hba1c", "% JDS"): ("%", lambda jds: round(1.02 * jds + 0.25 + 1e-9, 1)),
    ("weight", "oz"): ("lb", lambda ounces: ounces / 16),
    ("weight", "g"): ("kg", lambda grams: grams / 1000),
    ("weight", "斤"): ("kg", lambda jin: jin / 2),
    ("height", "mm"): ("cm", lambda millimetres: millimetres / 10),
    ("waist", "mm"): ("cm", lambda millimetres: millimetres / 10),
    ("height", "decimal feet"): ("in", lambda feet: feet * 12),
    ("age", "days"): ("", lambda days: days // DAYS_A_YEAR),
    ("age", "months"): ("", lambda months: months // 12),
    ("age", _BRFSS): ("", partial(_banded, _BRFSS_AGES)),
    ("age", _FROM_0): ("", partial(_banded, tuple(range(2, 92, 5)))),
    ("age", _FROM_20): ("", partial(_banded, tuple(range(22, 92, 5)))),
}
"""By variable and unit: the catalogue's unit that it is turned into, and how."""
_NUMBER = re.compile(
    r"(?P<sign>[<>≤≥]?)\s*(?P<number>\d{1,3}(?:[ ,]\d{3})+|\d+(?:[.,]\d+)?)\s*(?P<rest>[^\d]*)"
)
_BAND = re.compile(
    r"\[?(\d\d)\s*(?:-|–|~|〜|to|a)\s*(\d{2,3})(\)?)\]?\s*(?:years?|yrs?|y|岁|歳|세|anos|ans|tahun)?|(\d)0(?:代|대|s)"
)
_OPEN_BAND = re.compile(
    r"(?:>=|≥)?\s*(7[5-9]|8\d)\s*(?:\+|and over|or older|or more|[岁歳세]? ?(?:以上|이상))?"
    r"(?<!\d)|(?:>=|≥)\s*(7[5-9]|8\d)"
)
_WIDEST_BAND = 10


def in_catalogue_unit(
    header: str, meaning: Meaning, cells: Cells, so_far: Cohort
) -> tuple[Meaning, Cells, Message | None] | Doubt:
    """The column as the catalogue can read it, with a note of any change, or the question that it raises."""
    name, unit = meaning.name, meaning.unit
    if name == "age" and not unit and re.search(r"(?<![a-z])(days|dias)\b|日龄", folded(meaning.wording)):
        unit = "days"
    if not unit and not meaning.confirmed and name in ("age", "height", "weight"):
        found = _likely_unit(header, meaning, cells, so_far)
        if isinstance(found, Doubt):
            return found
        unit = found
    if (name, unit) in _CONVERSIONS:
        symbol, convert = _CONVERSIONS[name, unit]
        cells = cells.rewritten(partial(_converted, convert))
    elif (name, unit) == ("height", "feet.inches"):
        tens_kept = any(re.fullmatch(r"\d[.,]10", text) for text in cells.sample())
        symbol, cells = "in", cells.rewritten(partial(_feet_and_inches, tens_kept))
    elif name == "age" and any(_BAND.fullmatch(folded(text)) for text in cells.sample()):
        return meaning, cells.rewritten(_middle_of_band), message("sheet_note.age_bands", header=header)
    else:
        return meaning, cells, None
    return (
        replace(meaning, unit=symbol, confirmed=True),
        cells,
        message("sheet_note.converted", header=header, unit=unit),
    )


def _converted(convert: Callable[[float], float], text: str) -> str:
    cell = _NUMBER.fullmatch(folded(text))
    if cell is None or re.match(r"kg|lb|cm|y|mmol", cell["rest"]):
        return text
    digits = cell["number"]
    number = convert(
        float(re.sub("[ ,]", "", digits) if re.search(r"[ ,]\d{3}$", digits) else digits.replace(",", "."))
    )
    return f"{text}?" if np.isnan(number) else f"{cell['sign']}{number:.10g}"


def _feet_and_inches(tens_kept: bool, text: str) -> str:
    """A spreadsheet shortens 5.10 to 5.1, so that may be either unless the column still has a 5.10."""
    cell = re.fullmatch(r"([3-7])(?:[.,](\d\d?))?", text)
    if cell is None:
        return text
    return f"{text}?" if cell[2] == "1" and not tens_kept else f"{cell[1]} ft {cell[2] or 0}"


def _middle_of_band(text: str) -> str:
    if band := _BAND.fullmatch(folded(text)):
        low, high = (
            (int(band[4]) * 10, int(band[4]) * 10 + 9)
            if band[4]
            else (int(band[1]), int(band[2]) - bool(band[3]))
        )
        return (
            str((low + high) // 2)
            if 0 < high - low <= _WIDEST_BAND and not low < ADULT_FROM <= high
            else text
        )
    top = _OPEN_BAND.fullmatch(folded(text))
    return str(int(top[1] or top[2]) + 2) if top else text


def _likely_unit(header: str, meaning: Meaning, cells: Cells, so_far: Cohort) -> str | Doubt:
    """For a column with no unit whose values are possible in none of the catalogue's."""
    name, numbers = meaning.name, Numbers.read(CATALOGUE[meaning.name], cells)
    values = np.where(numbers.bare & (numbers.numbers > 0), numbers.numbers, np.nan)[cells.codes]
    known = values[~np.isnan(values)]
    if len(known) < BULK * max(cells.filled.sum(), 1):
        return ""
    middle = float(np.median(known))
    if name == "height" and 4 <= middle < 7:
        return _asking(header, name, cells, {"feet.inches": "feet_inches", "decimal feet": "decimal_feet"})
    if name == "height":
        return "mm" if 1300 < middle < 2100 else ""
    if name == "weight":
        unit = "oz" if 1200 < middle < 7000 and len(known) > 1 else "g" if 35_000 < middle < 200_000 else ""
        kilograms = CATALOGUE[name].unit("lb").to_held(values / 16)
        gaps = np.abs(body_mass_index(kilograms, so_far.values("height")) / so_far.values("bmi") - 1)
        borne_out = unit != "oz" or bool((gaps < 0.05).sum() > BULK * len(known))
        return unit if borne_out else _asking(header, name, cells, {"oz": "ounces"})
    if middle > 200 and len(known) > 1:
        return _asking(header, name, cells, {"days": "days"} if middle > 1500 else {"months": "months"})
    says_band = re.search(
        r"group|band|code|categ|대|組|组|階級|grupo|faixa|kelompok", folded(meaning.wording)
    )
    if known.max() <= ADULT_FROM and not (known % 1).any() and (says_band or _adults(so_far)):
        bands = {_BRFSS: "age_bands", _FROM_0: "bands_from_0", _FROM_20: "bands_from_20"}
        fitting = {
            unit: label
            for unit, label in bands.items()
            if not np.isnan(_CONVERSIONS[name, unit][1](known.max()))
        }
        return _asking(header, name, cells, {CONFIRMED: "years", **fitting})
    return ""


def _asking(header: str, name: str, cells: Cells, units: dict[str, str]) -> Doubt:
    choices = {f"{name} ({unit})": Message(f"resolution.{label}") for unit, label in units.items()}
    return Doubt.about(
        header, name, message("doubt.written_how", header=header, values=first_values(cells)), choices
    )


def _adults(cohort: Cohort) -> bool:
    bmi = cohort.values("bmi")[cohort.known("bmi")]
    return "general_health" in cohort.columns or (len(bmi) >= ENOUGH and float(np.median(bmi)) >= 23)
