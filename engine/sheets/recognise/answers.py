"""Columns of answers, which may be in words or in codes."""

import re
from dataclasses import replace

import numpy as np

from engine.sheets.headers import Meaning
from engine.sheets.recognise.conditions import condition_in, mentions_diabetes
from engine.sheets.recognise.doubts import Doubt, Reading
from engine.sheets.recognise.unit_evidence import BULK, ENOUGH
from engine.text.messages import Listing, message, verbatim
from engine.variables.catalogue import Variable
from engine.variables.cells import Cells, read_answers
from engine.variables.cohort import Fault
from engine.variables.words import answer_in, is_blank, key

_ALSO_CODED = {
    "smoking": [("current", "former", "never"), ("never", "current", "former")],
}
"""Orders in which answers are commonly numbered, besides the catalogue's and its reverse."""
_STRAY_CODES = 0.1
"""The share of codes that may be slips, before the codes as a whole are in doubt."""


def read_answer_column(header: str, meaning: Meaning, variable: Variable, cells: Cells) -> Reading:
    legend = {key(code): label for code, label in meaning.codes}
    about_codes = _doubt_about_codes(header, meaning, variable, cells, legend)
    if doubt := about_codes or _doubt_about_m(header, meaning, variable, cells):
        return Reading(header, doubts=(doubt,))
    if "ever" in legend.get("2", "").split() and {"1", "3"} <= legend.keys():
        legend["2"] = "former"  # "Ever smoker", between current and never.

    def decoded(text: str) -> str:
        code = _code(text)
        if code and legend and code not in legend and set(legend) != {"1"}:
            return f"{text}?"
        return condition_in(legend.get(code or key(text), text), variable)

    column = read_answers(variable, cells.rewritten(decoded))
    if variable.name == "family_history" and any(map(mentions_diabetes, cells.sample())):
        # The column lists the family's illnesses, and the others are no concern here.
        column = replace(column, faults=np.zeros_like(column.faults), cells=None)
    unread = int(np.count_nonzero(column.faults))
    if meaning.loose and not np.isfinite(column.values).any():
        return Reading(header)
    if (
        variable.group not in ("person", "safety")
        and unread >= ENOUGH
        and unread > BULK * np.count_nonzero(~column.blank)
    ):
        note = message("column_left_out.answers", header=header, answers=", ".join(variable.answers))
        return Reading(header, note=note)
    if unread:
        texts = np.where(column.faults == Fault.NONE, "", cells.texts())
        column = replace(column, cells=texts)
    return Reading(header, (column,))


def _code(text: str) -> str:
    code = re.fullmatch(r"0?(\d{1,2})([.,]0+)?", text)
    return code[1] if code else ""


def _codes_in(cells: Cells) -> dict[str, int]:
    """How often each numeric code occurs, if most answers are codes."""
    counts: dict[str, int] = {}
    words = 0
    for text, count in zip(cells.distinct.tolist(), cells.counts.tolist(), strict=True):
        if code := _code(text):
            counts[code] = counts.get(code, 0) + count
        elif not is_blank(text):
            words += count
    return counts if sum(counts.values()) >= words else {}


def _doubt_about_codes(
    header: str, meaning: Meaning, variable: Variable, cells: Cells, legend: dict[str, str]
) -> Doubt | None:
    counts = _codes_in(cells)
    takes_yes = variable.kind == "yes_no" or variable.name == "smoking"
    understood = set(legend) | ({"0", "1"} if takes_yes and set(legend) <= {"1"} else set())
    if takes_yes and not legend and "0" not in counts and "2" in counts:
        understood = set()  # Where no is 2, yes may be 1 or not.
    strays = sum(count for code, count in counts.items() if code not in understood)
    one_slip = strays == 1 and len(counts) > 2
    if not strays or one_slip or strays < _STRAY_CODES * sum(counts.values()) or meaning.loose:
        return None
    codes = sorted(counts, key=int)
    if sum(int(code) > 9 for code in codes) > 3 and variable.group not in ("person", "safety"):
        return None  # Amounts, such as minutes of exercise, which are no answer at all.
    held = Listing(tuple(map(verbatim, codes)))
    question = message("doubt.other_codes" if legend else "doubt.codes", header=header, codes=held)
    choices = {f"{variable.name} ({each})": verbatim(each) for each in legends_for(variable, cells)}
    return Doubt.about(header, variable.name, question, choices)


def legends_for(variable: Variable, cells: Cells) -> list[str]:
    """The likely meanings of a column's codes, if it has any."""
    codes = _codes_in(cells)
    if not codes:
        return []
    first = 0 if "0" in codes else 1
    orders = [variable.answers[::-1], variable.answers, *_ALSO_CODED.get(variable.name, [])]
    if variable.name == "smoking" and max(map(int, codes)) <= first + 1:
        orders += [("yes", "no"), ("no", "yes")]
    if variable.name == "known_diabetes":
        orders.append(("yes", "yes"))  # Its type.
    if variable.kind == "yes_no" and first == 0:
        orders = [("no", "no", "yes"), ("no", "yes", "yes")] if "2" in codes else orders[::-1]
    return [
        ", ".join(f"{code} = {answer}" for code, answer in enumerate(order, first))
        for order in dict.fromkeys(orders)
    ]


def _doubt_about_m(header: str, meaning: Meaning, variable: Variable, cells: Cells) -> Doubt | None:
    """In Spanish, M is "masculino" beside F and "mujer" beside H. Alone, it could be either."""
    if meaning.codes or not re.search("sexo|genero", key(header)):
        return None
    if {key(text) for text in cells.distinct.tolist() if answer_in(text, variable)} != {"m"}:
        return None
    choices = {
        "sex (M = male)": message("resolution.masculino"),
        "sex (M = female)": message("resolution.mujer"),
    }
    return Doubt.about(header, "sex", message("doubt.only_m", header=header), choices)
